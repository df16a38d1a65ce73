package io.urutau.sink.iceberg;

import io.urutau.error.ErrorCode;

/** The codes for Iceberg tables that a pipeline must not write or maintain as they are. */
final class IcebergCodes {
  static final ErrorCode ROLLED_BACK =
      ErrorCode.stop(
              323,
              "{table} was rolled back, so its rows no longer match its stored position",
              "Someone rolled the table back to an older snapshot. A rollback does not restore the table's properties, which hold the position.",
              "make {snapshot} its current snapshot again, or run `urutau resync {table}`")
          .ofTable();
  static final ErrorCode FOREIGN_WRITE =
      ErrorCode.stop(
              324,
              "another writer changed the rows of {table}: {change}",
              "Another engine inserted, updated or deleted rows, so the table no longer equals its source.",
              "stop that writer, then roll the table back to the snapshot {snapshot}, or run `urutau resync {table}`")
          .ofTable();
  static final ErrorCode REPLACED =
      ErrorCode.stop(
              325,
              "{table} was dropped or replaced while this run was writing it",
              "Someone dropped the table, or registered another under its name.",
              "nothing if the table is now missing or empty: its next attempt copies it again")
          .ofTable();

  static final ErrorCode BAD_PARTITIONING =
      ErrorCode.stop(
              327,
              "{table} cannot be partitioned by {fields}: {reason}",
              "The column is missing, or the transform does not accept its type, or the table already exists with another partitioning.",
              "correct partitionBy; to partition by a new or renamed column, first wait until the target has that column")
          .ofTable();
  static final ErrorCode FORMAT_VERSION =
      ErrorCode.stop(
              328,
              "{table} has format version {version}, and Urutau writes 2 and 3",
              "Format 1 has no row-level deletes, and this version of Urutau does not know formats after 3.",
              "set the table's format-version to 2 or 3, or drop the table")
          .ofTable();

  static final ErrorCode ALTERED =
      ErrorCode.stop(
              330,
              "someone else changed {table}: {change}",
              "Another engine altered columns or properties that the stored state describes.",
              "undo that change, or run `urutau resync {table}`")
          .ofTable();
  static final ErrorCode PARTITION_NAME =
      ErrorCode.stop(
              332,
              "{table} has or once had a partition field named {column}, so Iceberg does not allow a new or retyped column with that name",
              "Iceberg reserves the name of every partition field, past or present, for the column that it came from.",
              "cast or rename the column that partitionBy named, so that it keeps its earlier type and name, or choose another target")
          .ofTable();
  static final ErrorCode RESERVED_NAME =
      ErrorCode.stop(
              333,
              "{table} cannot be a target, because names that begin with {prefix} are reserved for pipeline records",
              "Each pipeline stores its record in a table whose name has that prefix.",
              "choose another target")
          .ofTable();

  static final ErrorCode UNMAINTAINED =
      ErrorCode.warn(
              334,
              "{table} is not maintained, because it was modified externally ({error})",
              "Snapshot expiry would remove both the evidence of the change and the snapshot to roll back to.",
              "fix the error in parentheses; maintenance then resumes by itself")
          .ofTable();
  static final ErrorCode NOT_WRITTEN_YET =
      ErrorCode.stop(
              335,
              "the pipeline has not written {table} yet, so its maintenance cannot be suspended or resumed",
              "A suspension is stored in the table's properties, so the pipeline must have written the table first.",
              "run the pipeline first")
          .ofTable();

  static final ErrorCode UNPROVEN =
      ErrorCode.warn(
              336,
              "another tool rewrote the files of {table}, and only their number of rows could be checked",
              "The snapshots that would show a mere compaction have expired, and a table with history cannot be repaired from its source.",
              "nothing if that tool only compacts; otherwise run `urutau verify {table}`")
          .ofTable();
  static final ErrorCode FORMER_RECORD_STAYS =
      ErrorCode.warn(
          337,
          "{table}, which held the pipeline record of an earlier release, could not be dropped ({error})",
          "The record has moved to a table with another name, and the catalog does not let Urutau drop the old one.",
          "drop {table} yourself; nothing uses it");
  static final ErrorCode WOULD_BE_UNREADABLE =
      ErrorCode.stop(
              348,
              "{table} cannot be written as the spec says, because {objection}",
              "sink.readers names that engine, and the table would get something that it cannot read.",
              "{fix}, or remove that engine from sink.readers")
          .ofTable();
  static final ErrorCode UNREADABLE_ALREADY =
      ErrorCode.warn(
          349,
          "{objection}, and {table} has {what}",
          "sink.readers names that engine. It decides how new tables are made, and this table keeps what it had before.",
          "{fix}");

  private IcebergCodes() {}
}
