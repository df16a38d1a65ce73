package io.urutau.sink.iceberg.files;

import io.urutau.event.Code;

/** Rows and tables that do not go together, and trouble with the local disk. */
public final class FileCodes {
  public static final Code MISFIT =
      Code.stop(
          310,
          "{table} cannot take the source's rows: {reason}",
          "The table was made by someone else with other columns, or Iceberg does not allow the source's.",
          "change the table or the spec so that they agree, or choose another target");
  public static final Code NULL_KEY =
      Code.stop(
          311,
          "a row for {table} has NULL in the key column {column}",
          "A row with no key could never be updated or deleted.",
          "choose a primaryKey whose columns are never NULL");
  public static final Code NO_SCRATCH =
      Code.stop(
          312,
          "no file can be made in the folder {folder}: {reason}",
          "The folder is read-only, or a file has its name.",
          "set --index-dir to a local folder in which this user may write");
  public static final Code SCRATCH_FAILED =
      Code.retry(
          313,
          "a file in the folder {folder} cannot be written or read: {reason}",
          "The disk that holds the key index is full or failing.",
          "free space on its disk, or set --index-dir to a folder on a larger one");

  private FileCodes() {}
}
