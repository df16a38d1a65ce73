package io.urutau.source.kafka.message;

import io.urutau.event.Code;

/** Conditions of messages and their schemas. */
public final class MessageCodes {
  public static final Code UNDECODABLE =
      Code.stop(
          510,
          "the message at {place} does not decode: {reason}",
          "The message is not in source.format, lacks what the table needs of it, or names a schema that the registry does not have.",
          "check source.format, the table's columns and source.schemaRegistry; or set source.onDecodeError to skip, which leaves such messages out");

  public static final Code SKIPPED =
      Code.warn(
          511,
          "messages of {topic} that do not decode are left out",
          "source.onDecodeError is skip. The event's fields have the place of one, and why.",
          "see to their producer; urutau_kafka_records_skipped_total counts them");

  public static final Code NO_SCHEMA =
      Code.stop(
          512,
          "the columns of {topic} are not known, because {reason}",
          "A table takes its columns from the spec, or from the schemas that its messages carry or name.",
          "declare them under the table's columns, or start once the topic has a message with a schema");

  static final Code BAD_COLUMN =
      Code.stop(
          513,
          "{topic} cannot be read as the spec asks: {reason}",
          "The spec names a column that the messages lack, compares one with a value of another type, or has changed a column's type.",
          "correct the table's entry; a type can only be widened in place, and any other change needs a new column name or urutau resync");

  static final Code REGISTRY_UNAVAILABLE =
      Code.retry(
          514,
          "the schema registry at {registry} is unavailable: {reason}",
          "The registry is down or unreachable. No message is skipped for that.",
          "check that it is up, and source.schemaRegistry");

  static final Code REGISTRY_REFUSED =
      Code.stop(
          515,
          "the schema registry at {registry} cannot be used: {reason}",
          "The login or a certificate is wrong, or the URL is not that of Confluent's API.",
          "check source.schemaRegistry and source.schemaRegistryAuth");

  public static final Code TLS_FILE =
      Code.stop(
          516,
          "cannot use {file} as {role}: {reason}",
          "The file is missing on this machine, or is not PEM. A key must be unencrypted PKCS #8.",
          "put the file on every machine of the job; convert a key with: openssl pkcs8 -topk8 -nocrypt");

  private MessageCodes() {}
}
