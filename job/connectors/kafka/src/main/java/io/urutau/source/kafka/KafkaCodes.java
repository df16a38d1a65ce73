package io.urutau.source.kafka;

import io.urutau.error.ErrorCode;

/** The error codes for Kafka's brokers, topics and offsets. */
final class KafkaCodes {
  static final ErrorCode UNREACHABLE =
      ErrorCode.retry(
          500,
          "Kafka at {brokers} is unavailable: {reason}",
          "The brokers are down or unreachable. Or the spec's TLS and SASL settings are not the ones that the port expects.",
          "check that the brokers are up and that the addresses they advertise can be reached; then check source.uri and source.kafka");

  static final ErrorCode LOGIN_REFUSED =
      ErrorCode.stop(
          501,
          "cannot log in to Kafka at {brokers}: {reason}",
          "The password or the mechanism is wrong. Or a certificate has expired, is for another host name, or comes from an unknown authority.",
          "check source.kafka.sasl and source.kafka.tls");

  static final ErrorCode DENIED =
      ErrorCode.stop(
              502,
              "Kafka at {brokers} refused a request: {reason}",
              "The account lacks a permission on a topic.",
              "grant the account Describe and Read on the topic")
          .ofTable();

  static final ErrorCode NO_TOPIC =
      ErrorCode.stop(
              503,
              "Kafka at {brokers} has no topic {topic}",
              "The topic's name is misspelt, its producer has not created it yet, or it was deleted.",
              "correct the table's source, create the topic, or remove the table from the spec")
          .ofTable();

  static final ErrorCode MESSAGES_LOST =
      ErrorCode.stop(
              504,
              "partition {partition} of {topic} must be read from offset {offset}, but it now has {range}",
              "Retention or an administrator removed messages before they were read. Or the partition was truncated after a broker lost its data.",
              "to go on without those messages, run: urutau resync --keep-rows {topic}. A longer retention.ms keeps this from happening again")
          .ofTable();

  static final ErrorCode OTHER_TOPIC =
      ErrorCode.stop(
              505,
              "{topic} is not the same topic that its target was filled from",
              "The topic was deleted and created again, or source.uri points to another cluster. The stored offsets mean nothing in this topic.",
              "check source.uri. To read this topic from its start, run urutau resync {topic}; add --keep-rows to keep the target's rows")
          .ofTable();

  static final ErrorCode UNORDERED_TRUNCATE =
      ErrorCode.stop(
              506,
              "the message at {place} is a TRUNCATE, and the topic has several partitions",
              "Kafka keeps no order between partitions, so it is unknown which messages of the other partitions came before the TRUNCATE.",
              "set source.onTruncate to ignore, and remove the old rows by hand; or give the topic one partition")
          .ofRow();

  static final ErrorCode CORRUPT =
      ErrorCode.stop(
              507,
              "a batch of messages from Kafka at {brokers} cannot be read: {reason}",
              "A batch of messages is damaged on the broker.",
              "see the broker's log, and make an undamaged replica the partition's leader")
          .ofTable();

  static final ErrorCode DELETES_COMPACTED =
      ErrorCode.stop(
              508,
              "compaction may have removed deletes from {topic}: it has had unread messages for longer than its delete.retention.ms of {retention}, and offset {offset} of partition {partition} is gone",
              "A compacted topic keeps a delete only for delete.retention.ms, so the target may still have rows that were deleted. If the account lacks DescribeConfigs on the topic, Urutau assumes that it is compacted, with Kafka's default of one day.",
              "to empty the target and read the topic again, run: urutau resync {topic}. Add --keep-rows to go on with the target's current rows instead. A longer delete.retention.ms keeps this from happening again")
          .ofTable();

  static final ErrorCode SETTINGS_HIDDEN =
      ErrorCode.warn(
              509,
              "the settings of {topic} cannot be read, so Urutau assumes that it keeps deletes for one day",
              "The account lacks DescribeConfigs. If the topic is compacted with a shorter delete.retention.ms, Urutau may not notice deletes that are removed while the pipeline is stopped.",
              "grant the account DescribeConfigs on the topic")
          .ofTable();

  static final ErrorCode UPDATES_COMPACTED =
      ErrorCode.stop(
              521,
              "the primaryKey of {topic} is not its messages' key, and compaction has removed offset {offset} of partition {partition} before it was read",
              "Compaction keeps only the last message of each message key. The removed message may have changed a row's primaryKey, and the target would then keep the row under its old key.",
              "run urutau resync {topic}; add --keep-rows if no row's primaryKey can change. To keep this from happening again, first set primaryKey to the columns of the messages' key, or raise the topic's min.compaction.lag.ms")
          .ofTable();

  static final ErrorCode MADE_UP_KEY =
      ErrorCode.stop(
              522,
              "the delete at {place} has a key that Debezium made up, so deleted rows of {topic} may stay in the target",
              "The connector's message.key.columns names columns that are not in the table's replica identity. Postgres does not send their old values. So a delete has zeros or empty text for them, and an update does not say which row it replaces.",
              "remove message.key.columns, or run ALTER TABLE ... REPLICA IDENTITY FULL on the source table if that is not set yet. Then have Debezium take a new snapshot into an empty topic, and run: urutau resync {topic}")
          .ofRow();

  static final ErrorCode REQUEST_REFUSED =
      ErrorCode.stop(
          750,
          "Kafka at {brokers} cannot be used: {reason}",
          "The brokers are older than version 2.1, or they refuse the account as a whole.",
          "upgrade the brokers, or see their authorizer's log for the permission that is missing");

  static final ErrorCode NO_LEADER =
      ErrorCode.retry(
              751,
              "partition {partition} of {topic} has no leader",
              "All brokers that have an up-to-date replica of the partition are down. The other topics are still read.",
              "start one of those brokers")
          .ofTable();

  private KafkaCodes() {}
}
