package io.urutau.source.kafka.message;

import io.urutau.error.ErrorCode;

/** The error codes for Kafka messages, their schemas and the schema registry. */
public final class MessageCodes {
  public static final ErrorCode UNDECODABLE =
      ErrorCode.stop(
              510,
              "the message at {place} cannot be decoded: {reason}",
              "The message is not in source.format, lacks a field that the table needs, or names a schema that the registry does not have.",
              "check source.format, the table's columns and source.schemaRegistry; or set source.onDecodeError to deadLetter, which moves such messages to a table of their own, or to skip")
          .ofRow();

  public static final ErrorCode SKIPPED =
      ErrorCode.warn(
              511,
              "messages of {topic} that cannot be decoded are being skipped",
              "source.onDecodeError is skip or deadLetter. The fields of this event give the location of one such message, and the reason.",
              "fix the producer of those messages; urutau_kafka_records_skipped_total counts them")
          .ofRow();

  public static final ErrorCode NO_SCHEMA =
      ErrorCode.stop(
              512,
              "the columns of {topic} are not known, because {reason}",
              "A table takes its columns from the spec, or from the schemas that its messages contain or refer to.",
              "declare the table's columns in the spec, or start the pipeline once the topic has a message with a schema")
          .ofTable();

  static final ErrorCode BAD_COLUMN =
      ErrorCode.stop(
              513,
              "{topic} cannot be read as the spec asks: {reason}",
              "The spec names a column that the messages lack, has a filter that compares a column with a value of another type, or has changed a column's type.",
              "correct the table's entry in the spec. A column's type can only be widened; any other change needs a new column name, or urutau resync")
          .ofTable();

  static final ErrorCode REGISTRY_UNAVAILABLE =
      ErrorCode.retry(
              514,
              "the schema registry at {registry} is unavailable: {reason}",
              "The registry is down or unreachable. No message is skipped because of this.",
              "check that the registry is up, and that source.schemaRegistry is right")
          .ofTable();

  static final ErrorCode REGISTRY_REFUSED =
      ErrorCode.stop(
              515,
              "the schema registry at {registry} cannot be used: {reason}",
              "The login or a certificate is wrong, or the URL does not lead to a registry with Confluent's API.",
              "check source.schemaRegistry and source.schemaRegistryAuth")
          .ofTable();

  public static final ErrorCode TLS_FILE =
      ErrorCode.stop(
          516,
          "cannot use {file} as {role}: {reason}",
          "The file is missing on this machine, or is not PEM. A key must be unencrypted PKCS #8.",
          "put the file on every machine that runs the job; convert a key with: openssl pkcs8 -topk8 -nocrypt");

  public static final ErrorCode OTHER_KEY =
      ErrorCode.stop(
              517,
              "the primaryKey {key} is not the key of its topic, and the message at {place} does not say which row it replaces or deletes",
              "If a table's key is not the messages' key, each update and delete must have the whole old row. Tombstones and flattened updates never have it, and Postgres sends it only with REPLICA IDENTITY FULL.",
              "set primaryKey to the columns of the messages' key. If the target already exists, then run urutau resync for it")
          .ofRow();

  public static final ErrorCode INFINITE_KEY =
      ErrorCode.stop(
              518,
              "a row of {topic} has infinity in its key column {column}",
              "The lake cannot store an infinite date. Other columns get the nearest finite date instead, but in a key that date could be another row's key.",
              "cast {column} to string, or declare it as a string, and run: urutau resync {topic}")
          .ofRow();

  static final ErrorCode NULL_REPLACED =
      ErrorCode.warn(
              519,
              "{column} of {topic} holds its default in some messages, where the source may have null",
              "By default, Kafka Connect writes a column's default in place of null. This column is nullable, and no message so far has shown that nulls are kept.",
              "set the connector's value.converter.replace.null.with.default to false (for Avro, value.converter.ignore.default.for.nullables to true), and have Debezium take a new snapshot. If that is set already, ignore this warning")
          .ofTable();

  static final ErrorCode OLD_ROW_MISSING =
      ErrorCode.warn(
              520,
              "deletes in {topic} have only their key, so the rows that record them lack the source's values in their other columns",
              "With Postgres's default replica identity, Debezium fills the rest of a deleted row with nulls, zeros, empty text and defaults.",
              "to record whole rows, run ALTER TABLE ... REPLICA IDENTITY FULL on the source table")
          .ofTable();

  public static final ErrorCode NUMBER_TOO_WIDE =
      ErrorCode.stop(
              523,
              "column {column} of {topic} is a {type}, and cannot be widened to hold {value} (at {place})",
              "The lake cannot give a decimal more places, so the column must be replaced by a wider one. Urutau never replaces a key column, a partition column or a column with a cast. If the topic cannot be read again from its start, a replacement also needs an Iceberg target that has only the pipeline's columns, and a pipeline without enrich.",
              "widen the cast of {column} if it has one, and run urutau resync {topic}, which rebuilds the table from the messages that the topic still has. To keep older rows, copy the target first. Or, if the column is not in the key, set onBadValue: \"null\"")
          .ofRow();

  private MessageCodes() {}
}
