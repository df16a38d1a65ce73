package io.urutau.sink;

import io.urutau.error.ErrorCode;

/** The errors and warnings that any sink can report. */
public final class SinkCodes {
  public static final ErrorCode MOVED =
      ErrorCode.retry(
              13,
              "{table} has changed since this run last read or wrote it, so the commit was not made",
              "Another commit came first. Usually that is a delayed commit of an earlier epoch or run.",
              "nothing: the run reads its positions again. If it repeats, look for another writer")
          .ofTable();

  public static final ErrorCode ROW_MISSING =
      ErrorCode.retry(
              27,
              "{table} lacks a row from which an update has to take its unchanged values",
              "The source's log leaves out large values that an update did not change. They are taken from the target's old row, but that row is missing.",
              "nothing: the table is compared with its source and repaired")
          .ofTable();

  public static final ErrorCode NOT_CARRIED_OUT =
      ErrorCode.stop(
          765,
          "the destination reported no error, but {what}",
          "The service, or a proxy in front of it, accepts a request and ignores all or part of it.",
          "ask the service's operator whether it supports this");

  public static final ErrorCode SUSPENDED =
      ErrorCode.warn(
              35,
              "the maintenance of {table} has been suspended since {since}, and does not run until it is resumed",
              "Someone ran urutau suspend. Meanwhile small files and snapshots pile up, and reads get slower.",
              "run: urutau resume {table}")
          .ofTable();
  public static final ErrorCode MAINTENANCE_DEFERRED =
      ErrorCode.warn(
              39,
              "{table} is left as it is, because {reason}",
              "Maintenance skips a table that is being copied, that has not been written yet, or whose snapshot history someone else has changed.",
              "nothing")
          .ofTable();

  public static final ErrorCode MISSING =
      ErrorCode.stop(
              320,
              "{table} does not exist, and createIfNotExists is false",
              "The spec forbids creating the target.",
              "create the table, or set createIfNotExists to true")
          .ofTable();
  public static final ErrorCode FOREIGN_ROWS =
      ErrorCode.stop(
              321,
              "{table} has rows or a position, but no state of this version of Urutau",
              "Something else has filled the table, and a copy would replace its rows.",
              "choose another target, or set bootstrap.mode to adopt or adopt-verify to keep its rows")
          .ofTable();
  public static final ErrorCode OTHER_PIPELINE =
      ErrorCode.stop(
              322,
              "{table} belongs to the pipeline {owner}",
              "Two pipelines name the same target, or this one was renamed.",
              "if this pipeline was renamed, set originalName: {owner}; otherwise choose another target, or drop the table")
          .ofTable();
  public static final ErrorCode NEEDS_COPY =
      ErrorCode.retry(
              61,
              "{table} cannot follow its source's new columns in place, because {reason}",
              "The destination supports fewer schema changes than the source does.",
              "nothing: the table is copied again, unless it has recopy: manual or is an append table")
          .ofTable();

  public static final ErrorCode STAGING_LOST =
      ErrorCode.retry(
              326,
              "the copy in progress of {table} cannot go on, because {reason}",
              "Another tool's orphan cleanup deleted files that the copy had staged, or someone changed the table's partitioning.",
              "nothing: the copy begins again. If it repeats, let that cleanup spare files for longer than a copy takes")
          .ofTable();

  public static final ErrorCode NO_MAINTENANCE =
      ErrorCode.stop(
              62,
              "{table} has no maintenance by Urutau",
              "Only Iceberg tables need it. Other destinations maintain their tables themselves.",
              "nothing")
          .ofTable();

  public static final ErrorCode UNSUPPORTED =
      ErrorCode.stop(
              66,
              "the sink of {table} cannot {what}",
              "A plugin's sink need not implement everything. For example, urutau verify needs a sink that can read rows back.",
              "leave out the command or the setting that needs this, or choose another sink")
          .ofTable();
  public static final ErrorCode OLD_VALUE_UNFIT =
      ErrorCode.stop(
              524,
              "column {column} of {target} has to become a {type}, which cannot hold one of the values that it has",
              "A decimal has at most 38 digits, so more digits after the point leave fewer before it. The target has not been changed.",
              "replicate the column with the cast \"{column}: string\" into a new target, and keep the old target for the rows that the source no longer has")
          .ofTable();

  public static final ErrorCode SDK_MISSING =
      ErrorCode.stop(
          69,
          "{purpose} needs {jar}, which is not on the class path",
          "Client libraries that few pipelines use are not part of urutau-job.jar. The urutau command and the image find them by themselves, and a Flink cluster has to be sent them.",
          "with flink run, add `--sdk FOLDER/{jar}` after urutau-job.jar; the folder is lib/sdk in the release archive, and job/target/sdk after a build");
  public static final ErrorCode TAG_TOO_LATE =
      ErrorCode.warn(
              390,
              "{table} does not get the tag {tag}, because its snapshot {snapshot} has expired",
              "The snapshot was removed before it could be tagged, and the table has changed since.",
              "nothing: all tables get another tag. If it repeats, let snapshot expiry keep more history")
          .ofTable();
  public static final ErrorCode NOT_TAGGED =
      ErrorCode.warn(
              391,
              "{table} did not get the tag {tag} ({error})",
              "The commit of the tag failed. The table's rows are committed all the same.",
              "fix the error in parentheses; until then, join the tables at the tag that `urutau status` shows")
          .ofTable();

  public static final ErrorCode LOGIN_REFUSED =
      ErrorCode.login(
          762,
          "{server} refused the secret in {path}: {reason}",
          "The file that sink.clientSecretFile names does not hold the secret that the server expects. That is normal while a secret is being rotated.",
          "put the current secret into that file, and check sink.clientId");

  private SinkCodes() {}
}
