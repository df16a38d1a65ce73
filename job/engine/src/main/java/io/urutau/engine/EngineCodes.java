package io.urutau.engine;

import io.urutau.error.ErrorCode;
import io.urutau.error.LogLevel;

/** The engine's own warnings and errors, which do not depend on the kind of source or sink. */
public final class EngineCodes {
  public static final ErrorCode UNEXPECTED =
      ErrorCode.stop(
          1,
          "unexpected failure: {error}",
          "Urutau has no code for this failure. It is a bug, or a problem of the machine such as a lack of memory.",
          "run again with --log-level debug to see the stack trace; nothing that was committed is lost");

  public static final ErrorCode SCHEMA_CHANGED =
      ErrorCode.stop(
              14,
              "the columns of {table} changed, and sink.evolveSchema is false",
              "A DDL statement changed the source table's columns, and the spec forbids changing the target to match.",
              "set sink.evolveSchema to true, or take the new columns once with: urutau resync {target}")
          .ofTable();

  public static final ErrorCode TRUNCATED =
      ErrorCode.stop(
              15,
              "{table} got a TRUNCATE, and source.onTruncate is fail",
              "The source table was emptied, and the spec asks to stop rather than empty the target.",
              "set source.onTruncate to propagate or ignore, or run: urutau resync {target}")
          .ofTable();

  public static final ErrorCode RECOPY_NEEDED =
      ErrorCode.stop(
              20,
              "{target} needs a new copy, because {reason}, and {policy}",
              "Either the spec changed what the table holds, or something happened to the source table that its log cannot express. A new copy would replace the target's rows, and for this table a user has to ask for that.",
              "if an edit of the spec is the reason, undo it; otherwise ask for the copy, in which an append table loses its history: urutau resync {target}")
          .ofTable();

  public static final ErrorCode BEHIND_RECORD =
      ErrorCode.stop(
              21,
              "{target} is at commit {found}, but the pipeline record has seen commit {recorded},"
                  + " so an older version of the table was restored",
              "The catalog or the table was restored from a backup. The source has already been allowed to drop the log since that backup.",
              "restore the table's latest version, or run: urutau resync {target}")
          .ofTable();

  public static final ErrorCode WAITING_FOR_TRANSACTIONS =
      ErrorCode.warn(
          22,
          "the copy of {table} cannot begin yet",
          "The copy waits for older transactions to end or for a lock, or the replica in source.snapshotUri has not caught up.",
          "nothing, unless it lasts: then end the oldest transactions in the source, or let that replica catch up");

  public static final ErrorCode SHARED_TARGET =
      ErrorCode.stop(
              28,
              "{table} and {other} would both be mirrored into {target}",
              "Two source tables have the same name in different schemas, and a wildcard gives both the same target.",
              "list one of them by name with a target of its own, or leave it out with source.exclude")
          .ofTable();

  public static final ErrorCode RECOPYING =
      ErrorCode.warn(
          29,
          "{target} is copied again, because {reason}",
          "The source table or the spec changed in a way that the log cannot express, or a user asked for a new copy.",
          "nothing: readers see the table's present rows until the copy is complete");

  public static final ErrorCode SOURCE_DROPPED =
      ErrorCode.warn(
          30,
          "{table} is gone from the source, and {target} stays as it is",
          "The source table was dropped or renamed.",
          "if it was renamed, correct the table's source in the spec. If a new table gets that name, it is copied; an append table, or one with recopy: manual, then needs urutau resync");

  public static final ErrorCode MATCH_SKIPPED =
      ErrorCode.warn(
          31,
          "{table} matches a wildcard but is not mirrored yet ({error})",
          "The wildcard's settings do not fit the table. It is left out, and the other tables go on.",
          "list the table by name with settings of its own, or leave it out with source.exclude");

  public static final ErrorCode CASCADED =
      ErrorCode.stop(
              32,
              "rows of {table} changed without being logged, because {reason}, so the append table"
                  + " {target} cannot record them",
              "MySQL does not log the rows that a foreign key's CASCADE or SET NULL changes.",
              "set cascades: ignore on the table, or use writeMode: upsert and run: urutau resync {target}")
          .ofTable();

  public static final ErrorCode CASCADE_UNKNOWN =
      ErrorCode.warn(
          96,
          "{target} gets no commit until it has been compared with its source, because {reason}",
          "MySQL does not log the rows that a foreign key's CASCADE or SET NULL changes. Urutau usually works them out from the mirrored tables, and this time it could not.",
          "nothing, if it is rare. Otherwise run urutau check, which says what to change");

  public static final ErrorCode KEYS_UNCHECKED =
      ErrorCode.warn(
          67,
          "{target} may have wrong rows or be out of date until it has been compared with its source, because {reason}",
          "The log lacks the key of an updated or deleted row, so Urutau computed it, and could not look it up in the target. That happens with enrich, with a cast on the key or its inputs, and during a copy into a sink that cannot read its copies back.",
          "nothing, if it is rare. Otherwise choose a primaryKey that is not generated, or remove the enrich or the cast");

  public static final ErrorCode BACKGROUND_TASK_FAILED =
      ErrorCode.warn(
          33,
          "a background task failed and will be tried again after a delay (worker={worker}, owner={owner}, attempts={attempts}, delay={delay}, error={error})",
          "A maintenance task or the refresh of a reference table failed, most often because the catalog or the storage is unreachable.",
          "nothing, if the error is temporary: replication goes on meanwhile");
  public static final ErrorCode DISPLACED =
      ErrorCode.stop(
              34,
              "worker instance lost: run {owner} has claimed the pipeline, so run {worker} stops",
              "A newer run of the same pipeline has started. Only one run may write, and the newest one takes over.",
              "nothing, if that run was meant to take over; otherwise stop one of the two, or give it its own name, targets and slot")
          .loggedAs(LogLevel.WARN);

  public static final ErrorCode BACKGROUND_TASK_KEEPS_FAILING =
      ErrorCode.warn(
              36,
              "a background task has failed more often in a row than --tick-max-retries allows (worker={worker}, owner={owner}, attempts={attempts}, delay={delay}, error={error})",
              "Retries have not fixed the task's error. While maintenance fails, small files and snapshots pile up.",
              "fix the error that is shown. Replication goes on, and this message stops once the task succeeds")
          .loggedAs(LogLevel.ERROR);
  public static final ErrorCode HISTORY_UNTOUCHED =
      ErrorCode.warn(
          37,
          "rows of {table} may have changed without being logged, because {reason}; the append"
              + " table {target} keeps its rows and records nothing for that",
          "The source rewrote values without logging them, and an append table records only logged changes.",
          "nothing, or replace the table's history by the source's present rows with: urutau resync {target}");

  public static final ErrorCode TAKEOVER_GAP =
      ErrorCode.stop(
              38,
              "{target} was left at {position}, and the source's log no longer reaches back to there",
              "The log after the table's stored position is gone, so Urutau cannot tell whether changes were missed.",
              "if the table has had no changes since, adopt it with bootstrap.startAt: explicit and the position where the log now begins; otherwise run: urutau resync {target}")
          .ofTable();

  public static final ErrorCode BACKGROUND_TASK_OVERRAN =
      ErrorCode.warn(
          40,
          "a background task took longer than its interval (worker={worker}, owner={owner}, duration={duration}, rate={rate})",
          "The task had more work than fits in its interval, for example after a copy or after maintenance was suspended for long.",
          "nothing, unless it happens most times: then lengthen the task's interval, or give the worker more processor time");

  public static final ErrorCode GAVE_UP =
      ErrorCode.stop(
          50,
          "gave up on the source after {attempts} attempts to reconnect: {error}",
          "The source was unreachable for more attempts than source.maxReconnectAttempts allows. While the pipeline is stopped, a Postgres slot goes on keeping log.",
          "start the pipeline again when the source is back; to wait without limit, leave source.maxReconnectAttempts out");

  public static final ErrorCode REDECLARED =
      ErrorCode.warn(
          59,
          "this start replaced the stored declaration of {table} (worker_id={worker_id}, metadata={metadata})",
          "The spec was edited since the last start, or two deployments of the pipeline disagree. An Iceberg table keeps its last 20 declarations, with the time and the run of each. In Trino: SELECT key, value FROM \"TABLE$properties\" WHERE key LIKE 'urutau.declaration.%' ORDER BY key; in Spark: SHOW TBLPROPERTIES TABLE.",
          "nothing, if the change was meant; otherwise start again with the earlier spec");

  public static final ErrorCode STOPPED_WITHOUT_COMMIT =
      ErrorCode.stop(
          51,
          "the run was stopped as a user asked, but without a last commit",
          "The run could not commit in time, because workers were missing or it was waiting for a server.",
          "nothing: the next run goes on from the previous commit");

  public static final ErrorCode VALUE_LOST =
      ErrorCode.stop(
              63,
              "an update for {table} left out a large value that it did not change, and the target lacks the row that had that value",
              "Debezium sends a marker in place of such a value. The earlier message with the whole row is not in the part of the topic that was read, or a filter dropped it.",
              "set onBadValue: null on the table to go on with null for that value; give the source table REPLICA IDENTITY FULL so that it does not happen again")
          .ofTable();

  public static final ErrorCode NO_QUERIES =
      ErrorCode.stop(
          80,
          "a source of kind {kind} cannot be queried",
          "A polled table, and a reference table without a source.uri of its own, are read with queries on the pipeline's source. This kind of source runs no queries.",
          "remove mode: incremental, and give each reference a source.uri");

  public static final ErrorCode BAD_CURSOR =
      ErrorCode.stop(
              81,
              "{table} cannot be polled by {column}, which is a {type}",
              "The cursor column must be a time or a whole number that grows with each insert and update.",
              "choose a column of a timestamp, date or integer type")
          .ofTable();

  public static final ErrorCode TABLE_FAILED =
      ErrorCode.warn(
              700,
              "{table} has failed with {error}, and stays at its last snapshot while the other tables go on",
              "The table has an error of its own, which is logged just before this line. Urutau tries again by itself, at intervals that grow to five minutes.",
              "fix that error; urutau status shows it. To try again at once, run: urutau retry {table}")
          .ofTable();

  public static final ErrorCode TABLES_FAILED =
      ErrorCode.stop(
          701,
          "{count} tables have not caught up: {tables}",
          "A run with --until-caught-up finishes all the tables that it can, and then ends with this error if others have failed.",
          "fix the error of each table, which the log and urutau status show, and run again");

  public static final ErrorCode LOG_LET_GO =
      ErrorCode.warn(
              702,
              "{table} has held back more log than source.maxHeldLog ({size}), so the source may now drop that log",
              "The table is failed or paused. It holds only the source's present rows, so a repair can take the place of the log that it has missed.",
              "nothing: when the table goes on, it is compared with its source and repaired")
          .ofTable();

  public static final ErrorCode LOG_GONE =
      ErrorCode.stop(
              703,
              "{table} stands at {position}, and the source's log no longer reaches back to there",
              "The source dropped a part of its log while the table was paused, failed or out of the spec. The table may hold rows that the source no longer has, so it is not replaced unasked.",
              "to replace its rows by the source's present ones, run: urutau resync {table}")
          .ofTable();

  public static final ErrorCode COMMITS_LAG =
      ErrorCode.warn(
              704,
              "the commits of {table} have fallen far behind, so it catches up on a log reader of its own",
              "The table's commits take much longer than those of the other tables, which would otherwise have to wait for it.",
              "nothing, unless it repeats: then lengthen commitInterval, or find out why the destination is slow for this table")
          .ofTable();

  private EngineCodes() {}
}
