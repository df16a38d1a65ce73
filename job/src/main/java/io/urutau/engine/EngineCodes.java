package io.urutau.engine;

import io.urutau.event.Code;

/** Conditions that do not depend on the source or the sink. */
public final class EngineCodes {
  public static final Code UNEXPECTED =
      Code.stop(
          1,
          "the run failed: {error}",
          "run again with --log-level debug to see where; nothing committed is lost");

  public static final Code SCHEMA_CHANGED =
      Code.stop(
          14,
          "the columns of {table} changed, and sink.evolveSchema is false",
          "set it to true, or take the new columns once with: urutau resync {target}");

  public static final Code TRUNCATED =
      Code.stop(
          15,
          "{table} got a TRUNCATE, and source.onTruncate is fail",
          "set it to propagate or ignore, or run: urutau resync {target}");

  public static final Code RECOPY_NEEDED =
      Code.stop(
          20,
          "{target} needs a new copy, because {reason}, and {policy}",
          "run: urutau resync {target}");

  public static final Code BEHIND_RECORD =
      Code.stop(
          21,
          "{target} is at commit {found}, but the pipeline record has seen commit {recorded},"
              + " so an older version of the table was restored",
          "restore its latest version, or run: urutau resync {target}");

  public static final Code WAITING_FOR_TRANSACTIONS =
      Code.warn(
          22,
          "the copy of {table} waits for transactions that are open in the source",
          "nothing, if they will end; otherwise end the oldest ones");

  public static final Code SCRATCH_FAILED =
      Code.retry(
          23,
          "cannot use the local folder {folder}: {error}",
          "free space there, or choose another folder with --index-dir");

  public static final Code SHARED_TARGET =
      Code.stop(
          28,
          "{table} and {other} would both be mirrored into {target}",
          "list one of them by name with its own target, or leave it out with source.exclude");

  public static final Code RECOPYING =
      Code.warn(
          29,
          "{target} is copied again, because {reason}",
          "nothing: readers see its present rows until the copy is complete");

  public static final Code SOURCE_DROPPED =
      Code.warn(
          30,
          "{table} is gone from the source, and {target} stays as it is",
          "nothing; if a table gets that name again, it is copied");

  public static final Code MATCH_SKIPPED =
      Code.warn(
          31,
          "{table} matches a wildcard but is not mirrored yet ({error})",
          "mend that, and it is picked up; or leave it out with source.exclude");

  public static final Code CASCADED =
      Code.stop(
          32,
          "rows of {table} changed without being logged, because {reason}, so the append table"
              + " {target} cannot record them",
          "set cascades: ignore on the table, or use writeMode: upsert");

  public static final Code TICK_FAILED =
      Code.warn(
          33,
          "a tick failed and backs off (worker={worker}, owner={owner}, attempts={attempts}, delay={delay}, error={error})",
          "nothing, if its error passes: replication goes on, and the tick is tried again");
  public static final Code DISPLACED =
      Code.stop(
          34,
          "worker instance lost: run {owner} has claimed the pipeline, so run {worker} stops",
          "nothing, if that run was meant to take over; otherwise give each pipeline its own name");

  public static final Code TICK_KEEPS_FAILING =
      Code.warn(
          36,
          "a tick has failed more often in a row than --tick-max-retries (worker={worker}, owner={owner},"
              + " attempts={attempts}, delay={delay}, error={error})",
          "mend its error. Replication goes on, and one tick that succeeds ends this");
  public static final Code HISTORY_UNTOUCHED =
      Code.warn(
          37,
          "rows of {table} may have changed without being logged, because {reason}; the append"
              + " table {target} keeps its rows and records nothing for that",
          "nothing, or replace its history by the present rows with: urutau resync {target}");

  public static final Code TAKEOVER_GAP =
      Code.stop(
          38,
          "{target} was left at {position}, and the source's log no longer reaches back to there",
          "if the table has been idle since, adopt it with bootstrap.startAt: explicit and the"
              + " position where the log now begins; otherwise run: urutau resync {target}");

  public static final Code TICK_OVERRAN =
      Code.warn(
          40,
          "a tick took longer than its interval (worker={worker}, owner={owner}, duration={duration}, rate={rate})",
          "nothing, unless most do: then lengthen its interval, or give the worker more processor time");

  private EngineCodes() {}
}
