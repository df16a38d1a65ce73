package io.urutau.sink.iceberg.files;

import io.urutau.error.ErrorCode;

/** The codes for source rows that do not fit an Iceberg table. */
public final class DataFileCodes {
  public static final ErrorCode SCHEMA_MISMATCH =
      ErrorCode.stop(
              310,
              "{table} cannot take the source's rows: {reason}",
              "Someone else created the table with different columns, or Iceberg does not allow the source's columns.",
              "change the table or the spec so that they agree, or choose another target")
          .ofTable();
  public static final ErrorCode NULL_KEY =
      ErrorCode.stop(
              311,
              "a row for {table} has NULL in the key column {column}",
              "A row with no key could never be updated or deleted.",
              "choose a primaryKey whose columns are never NULL")
          .ofRow();

  private DataFileCodes() {}
}
