package io.urutau.sink.iceberg;

import io.urutau.event.Code;

/** Targets that a pipeline must not write. */
final class IcebergCodes {
  static final Code ROLLED_BACK =
      Code.stop(
          323,
          "{table} was rolled back, so its rows are not those of its stored position",
          "Someone set the table back to an older snapshot, which does not set its properties back.",
          "make {snapshot} its current snapshot again, or run `urutau resync {table}`");
  static final Code FOREIGN_WRITE =
      Code.stop(
          324,
          "another writer changed the rows of {table}: {change}",
          "Another engine inserted, updated or deleted rows, so the table no longer equals its source.",
          "stop that writer, then roll the table back to the snapshot {snapshot}, or run `urutau resync {table}`");
  static final Code REPLACED =
      Code.stop(
          325,
          "{table} was dropped or replaced while this run was writing it",
          "Someone dropped the table, or registered another under its name.",
          "start the pipeline again, which copies a table that is missing or empty");
  static final Code STAGING_LOST =
      Code.stop(
          326,
          "the branch {branch} of {table}, which holds a copy in progress, was moved or removed",
          "Another tool expired or rewrote the branch.",
          "point the branch at the snapshot {snapshot} again, or run `urutau resync {table}`");
  static final Code BAD_PARTITIONING =
      Code.stop(
          327,
          "{table} cannot be partitioned by {fields}: {reason}",
          "The column is missing or has a type that the transform does not take, or the table is partitioned otherwise.",
          "correct partitionBy; name a new or renamed column there only once the target has it");
  static final Code FORMAT_VERSION =
      Code.stop(
          328,
          "{table} has format version {version}, and Urutau writes 2 and 3",
          "Format 1 has no row-level deletes, and later formats are unknown to this version.",
          "set the table's format-version to one of those, or drop the table");

  static final Code ALTERED =
      Code.stop(
          330,
          "someone else changed {table}: {change}",
          "Another engine altered columns or properties that the stored state describes.",
          "undo that change, or run `urutau resync {table}`");
  static final Code CANNOT_EVOLVE =
      Code.stop(
          331,
          "{table} cannot be given the column {column} of type {type} in place",
          "Iceberg cannot change a field to that type, or someone else has taken the field's id.",
          "run `urutau resync {table}`");
  static final Code PARTITION_NAME =
      Code.stop(
          332,
          "{table} has been partitioned under the name {column}, which Iceberg keeps a new or retyped column from taking",
          "Iceberg never lets a column take the name of a partition field, past or present.",
          "cast or rename the column that partitionBy named so that it stays as it was, or choose another target");
  static final Code RESERVED_NAME =
      Code.stop(
          333,
          "{table} cannot be a target, since names that begin with {prefix} are for pipeline records",
          "Each pipeline keeps its record in a table of such a name.",
          "choose another target");

  static final Code UNMAINTAINED =
      Code.warn(
          334,
          "{table} is not maintained while it is disturbed ({error})",
          "Expiry would remove both the evidence of what happened and the snapshot to go back to.",
          "mend that, and maintenance goes on");
  static final Code NOT_MIRRORED =
      Code.stop(
          335,
          "the pipeline has not written {table} yet, so it has no maintenance",
          "Suspension is stored in the table, which is not there yet.",
          "run the pipeline first");

  private IcebergCodes() {}
}
