package io.urutau.sink.clickhouse;

import io.urutau.error.ErrorCode;

/** The errors that the ClickHouse sink reports. */
final class ClickHouseCodes {
  static final ErrorCode UNAVAILABLE =
      ErrorCode.retry(
          400,
          "ClickHouse at {server} is unavailable: {reason}",
          "The server is down, unreachable, or short of memory or disk, or it has too many unmerged parts.",
          "check that the server is up, and that the host and port in sink.uri are right; if it has too many parts, lengthen commitInterval");

  static final ErrorCode DENIED =
      ErrorCode.stop(
          401,
          "ClickHouse refused {server}: {reason}",
          "The password is wrong, or the account is read-only or lacks a grant.",
          "check the login in sink.uri, and give the account the grants that docs/clickhouse.md lists");

  static final ErrorCode REFUSED =
      ErrorCode.stop(
          402,
          "ClickHouse at {server} refused a statement: {reason}",
          "A setting, an engine or a view of the table forbids the statement.",
          "see the server's log for the statement, and docs/clickhouse.md for what a table must allow");

  static final ErrorCode NATIVE_PORT =
      ErrorCode.stop(
          403,
          "{server} is the port of ClickHouse's native protocol",
          "Urutau uses ClickHouse's HTTP interface, which listens on another port.",
          "put the server's http_port (8123 by default) in sink.uri, or its https_port (8443 by default) with secure=true");

  static final ErrorCode TLS_FAILED =
      ErrorCode.stop(
          404,
          "cannot set up TLS with ClickHouse at {server}: {reason}",
          "The port does not serve HTTPS, or the certificate is expired, is for another name or comes from an unknown authority.",
          "check the port and the parameters secure and sslrootcert in sink.uri");

  static final ErrorCode INCOMPATIBLE_TABLE =
      ErrorCode.stop(
              405,
              "{table} cannot take the source's rows: {reason}",
              "Someone else created or altered the table, and its columns or its engine are not the ones that Urutau needs.",
              "change it as docs/clickhouse.md shows, or drop it so that Urutau creates it")
          .ofTable();

  static final ErrorCode EXTERNALLY_MODIFIED =
      ErrorCode.stop(
              406,
              "someone else changed {table}: {change}",
              "Someone altered or dropped a column that Urutau writes, or the staging table of a copy in progress.",
              "undo that change, or run `urutau resync {table}`")
          .ofTable();

  static final ErrorCode UNSUPPORTED_SERVER =
      ErrorCode.stop(
          407,
          "{server} is {what}, and Urutau needs one server of version 24.8 or newer",
          "Older versions lack settings that Urutau's statements need. In a cluster, the servers may disagree on which tables exist.",
          "upgrade it, or mirror into Iceberg and read that from ClickHouse");

  static final ErrorCode NULL_ELEMENT =
      ErrorCode.stop(
              408,
              "column {column} of {table} has a list or a map with null in place of a {type}",
              "In ClickHouse an array, a map or a tuple cannot be null. Urutau marks such a null in an extra column, but an element of an array or a map has no place for that mark.",
              "replicate the column as text with the cast \"{column}: json\", then run: urutau resync {table}")
          .ofRow();

  static final ErrorCode SETTING_OVERRULED =
      ErrorCode.stop(
          409,
          "ClickHouse at {server} does not accept a setting that Urutau's statements need: {reason}",
          "The account's profile has a constraint on that setting, or a proxy drops the parameters of the URL. Without the setting, rows could be lost or duplicated.",
          "let the account change that setting, and connect to the server itself or have the proxy pass all parameters on");

  static final ErrorCode NO_DEDUPLICATION =
      ErrorCode.stop(
          410,
          "{table} accepted two inserts with the same deduplication token, so it cannot keep two runs from both committing",
          "The table was altered or restored without its setting non_replicated_deduplication_window.",
          "run in ClickHouse: ALTER TABLE {table} MODIFY SETTING non_replicated_deduplication_window = 1000");

  static final ErrorCode TOKEN_IGNORED =
      ErrorCode.stop(
          411,
          "ClickHouse ignored the deduplication token of an INSERT … SELECT into {table}, so it cannot keep two runs from both committing",
          "The table's settings are right, so the server is at fault. Versions 25.12.1 to 25.12.3 are known to ignore the token.",
          "upgrade the server to the newest patch release of its version");

  static final ErrorCode NO_EXCHANGE =
      ErrorCode.stop(
          412,
          "ClickHouse cannot exchange two tables in the database {database}, which is how Urutau publishes a copy: {reason}",
          "EXCHANGE TABLES needs a database with the engine Atomic, on a file system that can swap two names at once. NFS and some shared folders of virtual machines cannot.",
          "set sink.namespace to a database with the engine Atomic, and keep the server's data on a local file system such as ext4 or XFS");

  static final ErrorCode YEAR_OUT_OF_RANGE =
      ErrorCode.stop(
              413,
              "column {column} of {table} has a {type} outside the years 1900 to 2299, which this ClickHouse would show as another",
              "ClickHouse knows other years only from version 26.7 on. An infinite date counts too, since it becomes a date in the year 1 or 9999.",
              "upgrade ClickHouse to 26.7 or newer, or replicate the column as text with the cast \"{column}: string\" and run: urutau resync {table}")
          .ofRow();

  private ClickHouseCodes() {}
}
