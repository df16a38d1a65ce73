package io.urutau.sink.iceberg.files;

import io.urutau.event.Code;

/** Rows and tables that do not go together. */
public final class FileCodes {
  public static final Code MISFIT =
      Code.stop(
          310,
          "{table} cannot take the source's rows: {reason}",
          "change the table or the spec so that they agree, or drop the table to have it made anew");
  public static final Code NULL_KEY =
      Code.stop(
          311,
          "a row for {table} has NULL in the key column {column}",
          "choose a primaryKey whose columns are never NULL");

  private FileCodes() {}
}
