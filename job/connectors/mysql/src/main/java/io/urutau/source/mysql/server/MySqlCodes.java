package io.urutau.source.mysql.server;

import io.urutau.error.ErrorCode;

/** The errors and warnings of the MySQL source. */
public final class MySqlCodes {
  private static final String COPY_AGAIN =
      "run `urutau resync --all` to copy the tables again (append tables lose their history)";

  public static final ErrorCode UNREACHABLE =
      ErrorCode.retry(
          200,
          "cannot reach MySQL at {address}: {reason}",
          "The server is down, restarting or behind a firewall, the network has failed, or the address is wrong.",
          "check that the server is running, and that the host and port in source.uri are right");

  public static final ErrorCode LOGIN_REFUSED =
      ErrorCode.login(
          201,
          "MySQL at {address} refused the login of {user}: {reason}",
          "The password is wrong, the account may not connect from this host, or it requires TLS.",
          "check the user, the password and the TLS parameters in source.uri, and source.passwordFile if it is set");

  public static final ErrorCode TLS_FAILED =
      ErrorCode.stop(
          202,
          "cannot set up TLS with MySQL at {address}: {reason}",
          "The server offers no TLS, or its certificate is expired, is for another name or comes from an unknown authority.",
          "check the server's certificate, and tls, ssl-ca and ssl-server-name in source.uri");

  public static final ErrorCode TLS_FILE =
      ErrorCode.stop(
          203,
          "cannot use the file {file} as {parameter}: {reason}",
          "The file is missing on this machine, or is in another format.",
          "give a PEM file that every Flink process can read; a key must be unencrypted PKCS #8,"
              + " as `openssl pkcs8 -topk8 -nocrypt` writes it");

  public static final ErrorCode MISSING_GRANT =
      ErrorCode.stop(
          204,
          "the MySQL account {user} lacks a privilege: {reason}",
          "A grant was never given, or has been revoked.",
          "as an administrator, GRANT {grant} TO the account");

  public static final ErrorCode WRONG_SETTING =
      ErrorCode.stop(
          205,
          "the MySQL server has {setting}={value}",
          "Urutau needs a binlog that has every change as whole rows, with a GTID for each transaction. This setting prevents that.",
          "{statement}, or set it in the server's configuration or parameter group");

  public static final ErrorCode UNSUPPORTED_SERVER =
      ErrorCode.stop(
          206,
          "the server's version is {version}, which is not supported",
          "MySQL before 8.0 and MariaDB write their binlog in a different format.",
          "use MySQL 8.0 or later");

  public static final ErrorCode SERVER_ID_TAKEN =
      ErrorCode.stop(
          207,
          "source.serverId {id} is the server_id of the MySQL server itself",
          "MySQL does not send a replica the events that have the replica's own server id, so the pipeline would miss this server's changes.",
          "choose a serverId that no server or replica uses");

  public static final ErrorCode DATABASE_FILTERED =
      ErrorCode.stop(
              208,
              "the server leaves the database {database} out of its binlog",
              "A binlog filter keeps the database's changes out of the log.",
              "change binlog-do-db and binlog-ignore-db so that it is logged")
          .ofTable();

  public static final ErrorCode QUERY_FAILED =
      ErrorCode.retry(
          209,
          "MySQL at {address} answered with error {number}: {reason}",
          "The server refused a statement, as it does when it is overloaded or shutting down.",
          "wait for the retry; if the error persists, look in the server's error log");

  public static final ErrorCode UNRELATED_REPLICA =
      ErrorCode.stop(
          210,
          "the server at {address} in source.snapshotUri has none of the transactions of source.uri",
          "That server is not a replica of the source, so rows copied from it would not match the source's binlog.",
          "point source.snapshotUri at the source itself, or at a server that replicates from it with GTIDs");

  public static final ErrorCode SHORT_RETENTION =
      ErrorCode.warn(
          211,
          "the server has binlog_expire_logs_seconds={seconds}, so after a longer outage the pipeline stops until every table is copied again",
          "MySQL removes old binlog by age, whether or not it has been read.",
          "SET PERSIST binlog_expire_logs_seconds = 604800");

  public static final ErrorCode STATEMENT_REFUSED =
      ErrorCode.stop(
          212,
          "MySQL at {address} cannot run a statement, error {number}: {reason}",
          "The server rejected the statement with an error that a retry cannot fix. For example, a proxy or a MySQL-compatible server may lack a feature that Urutau uses.",
          "connect to MySQL directly, raise the limit that the server's message names, or correct the table's filter");

  public static final ErrorCode NO_TABLE =
      ErrorCode.stop(
              220,
              "the table {table} does not exist, or the account has no privilege on it",
              "The table is misspelt or was dropped. MySQL hides a table on which an account has no privilege.",
              "correct tables[].source, or GRANT SELECT on the table")
          .ofTable();

  public static final ErrorCode UNSUPPORTED_TABLE =
      ErrorCode.stop(
              221,
              "cannot mirror {table}, which is {kind}",
              "Only an InnoDB table has the transactions that are needed to keep its copy consistent with the binlog.",
              "name a table whose engine is InnoDB")
          .ofTable();

  public static final ErrorCode UNSUPPORTED_COLUMN =
      ErrorCode.stop(
              222,
              "cannot replicate the column {column} of {table} exactly: {reason}",
              "The column's type or character set has no exact equivalent in the destination.",
              "change the column, or leave the table out")
          .ofTable();

  public static final ErrorCode BAD_KEY =
      ErrorCode.stop(
              223,
              "cannot use {key} as the primaryKey of {table}: {reason}",
              "Nothing guarantees that these columns identify exactly one row.",
              "name NOT NULL columns that include a primary key or a unique index, or use"
                  + " writeMode: append")
          .ofTable();

  public static final ErrorCode TABLE_CHANGING =
      ErrorCode.retry(
              224,
              "{table} was altered while its definition was being read",
              "A migration is running.",
              "wait for the retry, or run the command again when the migration has finished")
          .ofTable();

  public static final ErrorCode PARENT_HIDDEN =
      ErrorCode.stop(
              225,
              "cannot see the table {parent}, from which a foreign key cascades to {table}",
              "MySQL does not log the rows that a cascade changes, so Urutau has to watch the parent table's changes. The account has no privilege on that table.",
              "GRANT SELECT on {parent}, so that its deletes and key changes can be noticed")
          .ofTable();

  public static final ErrorCode CASCADE_NEEDS_REPAIR =
      ErrorCode.warn(
          237,
          "a cascade by the foreign key {key} stops the commits of {table} until the whole table has been compared",
          "MySQL does not log the rows that a cascade changes. For this foreign key, Urutau cannot work them out from the replicated tables, so each cascade causes a repair.",
          "{fix}");

  public static final ErrorCode BAD_DEFINITION =
      ErrorCode.stop(
              226,
              "the stored definition of {table} does not describe a MySQL table",
              "The target was written from another kind of source, or its state was edited.",
              "check source.kind; if it is right, drop the target table, and the next retry copies it")
          .ofTable();

  public static final ErrorCode NO_COLUMN =
      ErrorCode.stop(
              227,
              "the spec's entry for {table} names the column {column}, which the table does not have",
              "The column is misspelt, or was renamed or dropped.",
              "correct the entry's columnFilter, columnExclude, cast, filter or chunkColumn")
          .ofTable();

  public static final ErrorCode BAD_FILTER =
      ErrorCode.stop(
              228,
              "the filter of {table} cannot compare the column {column} with \"{value}\"",
              "The value is not valid for the column's type.",
              "give {expected}")
          .ofTable();

  public static final ErrorCode BAD_CHUNK_COLUMN =
      ErrorCode.stop(
              229,
              "the chunkColumn {column} of {table} is not part of its primaryKey",
              "A copy is divided by a key column, so that each row belongs to exactly one chunk.",
              "name a column of the key, or leave chunkColumn out")
          .ofTable();

  public static final ErrorCode NOT_PRINTABLE =
      ErrorCode.stop(
              230,
              "cannot cast the column {column} of {table} to text, since the server gives it as bytes",
              "A spatial or VECTOR column holds binary data, which need not be valid text.",
              "cast it to string(hex) or string(base64)")
          .ofTable();

  public static final ErrorCode NO_REPLICATED_COLUMN =
      ErrorCode.stop(
              231,
              "columnExclude leaves no column of {table} to replicate",
              "The list names every column.",
              "remove at least one column from columnExclude")
          .ofTable();

  public static final ErrorCode NOT_BYTES =
      ErrorCode.stop(
              232,
              "cannot cast the column {column} of {table} to {cast}, since it holds numbers",
              "That cast encodes bytes. A DECIMAL of more than 38 digits is replicated as a string, but it is still a number.",
              "cast it to string, or leave the cast out")
          .ofTable();

  public static final ErrorCode LOG_PURGED =
      ErrorCode.stop(
          240,
          "the server has purged binlog that the pipeline has not read",
          "The pipeline, or a table that was catching up, was stopped or behind for longer than the server keeps its binlog.",
          "raise binlog_expire_logs_seconds (on RDS, binlog retention hours), and " + COPY_AGAIN);

  public static final ErrorCode LOG_RESET =
      ErrorCode.stop(
          241,
          "the server's binlog no longer holds the history of the position {position}: it was"
              + " reset, or the server was restored from a backup",
          "After a reset or a restore the same GTIDs stand for other transactions.",
          COPY_AGAIN);

  public static final ErrorCode OTHER_SERVER =
      ErrorCode.stop(
          242,
          "the pipeline's tables came from the server {expected}, but {address} is a different server, which lacks some of its transactions",
          "The address leads to an unrelated server, or a failover chose a replica that had fallen behind.",
          "correct source.uri, or " + COPY_AGAIN);

  public static final ErrorCode LOG_TAKEN =
      ErrorCode.retry(
          243,
          "another reader with serverId {id} has taken over the binlog connection",
          "When two readers connect with the same server id, MySQL disconnects the older one.",
          "do nothing if that reader is a newer run of this pipeline; otherwise give each pipeline and"
              + " replica a serverId of its own");

  public static final ErrorCode SESSION_SETTING =
      ErrorCode.stop(
              244,
              "transaction {gtid} {problem}, so the changes to {table} cannot be known",
              "A session overrode the server's binlog settings, so the log lacks rows or columns.",
              "keep {setting} on the server and in every session. A plain upsert table is then repaired by itself; for any other, run `urutau resync {table}`")
          .ofRow();

  public static final ErrorCode LOG_UNREADABLE =
      ErrorCode.stop(
          245,
          "cannot read the binlog after {position}: {reason}",
          "The binlog has a gap, or an event that cannot be decoded with certainty.",
          COPY_AGAIN);

  public static final ErrorCode REPLICA_BEHIND =
      ErrorCode.retry(
          246,
          "the replica at {address} has not yet applied all that the pipeline has read",
          "A failover or source.uri chose a replica that lags.",
          "wait if it is catching up; otherwise start its replication, or " + COPY_AGAIN);

  public static final ErrorCode MALFORMED =
      ErrorCode.stop(
          249,
          "the binlog has {what}, which cannot be decoded",
          "An event is damaged, or the server does not write its log as MySQL does.",
          COPY_AGAIN);

  public static final ErrorCode ROWS_UNREADABLE =
      ErrorCode.stop(
              740,
              "cannot read the rows of {table} in transaction {gtid}: {reason}",
              "An event of this table is damaged, is too large for the heap, or has a type that Urutau does not know.",
              "do nothing for a plain upsert table, which is repaired by itself; for any other, run `urutau resync {table}`")
          .ofRow();

  public static final ErrorCode MISSING_TABLE_GRANT =
      ErrorCode.stop(
              741,
              "the MySQL account {user} lacks a privilege on a table: {reason}",
              "A grant on the table or on its database was never given, or has been revoked.",
              "as an administrator, GRANT {grant} TO the account")
          .ofTable();

  public static final ErrorCode TABLE_LOCKED =
      ErrorCode.retry(
              742,
              "MySQL at {address} gave up waiting for a lock on a table",
              "Another session holds a lock on the table or waits for one, as ALTER TABLE and LOCK TABLES do.",
              "wait for the retry; if the lock stays, find its session with SHOW PROCESSLIST")
          .ofTable();

  private MySqlCodes() {}
}
