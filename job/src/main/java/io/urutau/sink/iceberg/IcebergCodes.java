package io.urutau.sink.iceberg;

import io.urutau.event.Code;

/** Targets that a pipeline must not write. */
final class IcebergCodes {
  static final Code MISSING =
      Code.stop(
          320,
          "{table} does not exist, and createIfNotExists is false",
          "create the table, or set createIfNotExists to true");
  static final Code FOREIGN_ROWS =
      Code.stop(
          321,
          "{table} has rows or a position, but no state of this version of Urutau",
          "choose another target, or set bootstrap.mode to adopt or adopt-verify to keep its rows");
  static final Code OTHER_PIPELINE =
      Code.stop(
          322,
          "{table} belongs to the pipeline {owner}",
          "choose another target, or run under that name, or drop the table");
  static final Code ROLLED_BACK =
      Code.stop(
          323,
          "{table} was rolled back, so its rows are not those of its stored position",
          "make {snapshot} its current snapshot again, or run `urutau resync {table}`");
  static final Code FOREIGN_WRITE =
      Code.stop(
          324,
          "another writer changed the rows of {table}: {change}",
          "stop that writer, then roll the table back to the snapshot {snapshot}, or run `urutau resync {table}`");
  static final Code REPLACED =
      Code.stop(
          325,
          "{table} was dropped or replaced while this run was writing it",
          "start the pipeline again, which copies a table that is missing or empty");
  static final Code STAGING_LOST =
      Code.stop(
          326,
          "the branch {branch} of {table}, which holds a copy in progress, was moved or removed",
          "point the branch at the snapshot {snapshot} again, or run `urutau resync {table}`");
  static final Code BAD_PARTITIONING =
      Code.stop(
          327,
          "{table} cannot be partitioned by {fields}: {reason}",
          "correct partitionBy; name a new or renamed column there only once the target has it");
  static final Code FORMAT_VERSION =
      Code.stop(
          328,
          "{table} has format version {version}, and Urutau writes 2 and 3",
          "set the table's format-version to one of those, or drop the table");

  static final Code ALTERED =
      Code.stop(
          330,
          "someone else changed {table}: {change}",
          "undo that change, or run `urutau resync {table}`");
  static final Code CANNOT_EVOLVE =
      Code.stop(
          331,
          "{table} cannot be given the column {column} of type {type} in place",
          "run `urutau resync {table}`");
  static final Code PARTITION_NAME =
      Code.stop(
          332,
          "{table} has been partitioned under the name {column}, which Iceberg keeps a new or retyped column from taking",
          "cast or rename the column that partitionBy named so that it stays as it was, or choose another target");
  static final Code RESERVED_NAME =
      Code.stop(
          333,
          "{table} cannot be a target, since names that begin with {prefix} are for pipeline records",
          "choose another target");

  static final Code UNMAINTAINED =
      Code.warn(
          334,
          "{table} is not maintained while it is disturbed ({error})",
          "mend that, and maintenance goes on");
  static final Code NOT_MIRRORED =
      Code.stop(
          335,
          "the pipeline has not written {table} yet, so it has no maintenance",
          "run the pipeline first");

  private IcebergCodes() {}
}
