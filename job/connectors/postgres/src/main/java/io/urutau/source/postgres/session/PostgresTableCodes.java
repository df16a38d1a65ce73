package io.urutau.source.postgres.session;

import io.urutau.error.ErrorCode;

/** Errors and warnings about one Postgres table: its kind, its key, its columns and its filter. */
public final class PostgresTableCodes {

  public static final ErrorCode NO_TABLE =
      ErrorCode.stop(
              122,
              "the table {table} does not exist in the database {database}{hint}",
              "The table was never created, was dropped, or is spelt differently. Names are "
                  + "case-sensitive.",
              "create it, or correct its name in the spec")
          .ofTable();

  public static final ErrorCode UNFIT_TABLE =
      ErrorCode.stop(
              123,
              "{table} cannot be mirrored, because {reason}",
              "Postgres does not log the rows of this kind of table, or its rows cannot be "
                  + "replicated as the spec asks.",
              "{remedy}")
          .ofTable();

  public static final ErrorCode BAD_KEY =
      ErrorCode.stop(
              124,
              "the primaryKey of {table} cannot be used: {reason}",
              "The columns are not guaranteed to identify exactly one row.",
              "{remedy}")
          .ofTable();

  public static final ErrorCode NOT_OWNER =
      ErrorCode.stop(
              125,
              "the account does not own {table}, which it needs to {action}",
              "Only a table's owner may publish it or change its replica identity.",
              "make the account a member of the role that owns the table, or have an "
                  + "administrator create a publication and name it in source.publication")
          .ofTable();

  public static final ErrorCode BAD_DEFINITION =
      ErrorCode.stop(
              129,
              "the stored {what} of {table} was not written by the Postgres source",
              "The target was written from another kind of source, or its stored state was "
                  + "edited.",
              "check source.kind; if it is right, drop the target table, and the next start will "
                  + "copy the table again")
          .ofTable();

  public static final ErrorCode UNKNOWN_COLUMN =
      ErrorCode.stop(
              131,
              "the spec names the column {column}, which {table} does not have",
              "The column is misspelt, or was renamed or dropped.",
              "use only the columns {columns} in the table's columnFilter, columnExclude, cast "
                  + "and filter; names are case-sensitive")
          .ofTable();

  public static final ErrorCode BAD_FILTER =
      ErrorCode.stop(
              132,
              "the filter of {table} cannot be applied to the column {column}: {reason}",
              "The server cannot parse the value as the column's type, or that type does not have "
                  + "the operator.",
              "use a constant value of the column's type, and an op that the type supports")
          .ofTable();

  public static final ErrorCode BAD_CHUNK_COLUMN =
      ErrorCode.stop(
              133,
              "the chunkColumn {column} of {table} is not in its primaryKey",
              "A copy can only be divided reliably by a column of the key.",
              "name a column of the key, or leave chunkColumn out")
          .ofTable();

  public static final ErrorCode LONG_HOLD =
      ErrorCode.warn(
          141,
          "the commits of {table} have waited for over a minute, because values that its log lacks must be read from the table",
          "The table is locked, or the log reader is so far behind that those rows have "
              + "changed again since.",
          "end any transaction that holds an exclusive lock on the table; if there is none, "
              + "wait for the pipeline to catch up, or run ALTER TABLE ... REPLICA IDENTITY FULL, "
              + "so that the log includes large values");

  public static final ErrorCode AMBIGUOUS_KEY =
      ErrorCode.stop(
              152,
              "{table} has a key that could equal another key after conversion to Unicode: "
                  + "{column} is {value}",
              "The database's encoding has two codes for one character, and this row has the code "
                  + "that Postgres does not produce when it converts from Unicode. Two rows could end "
                  + "up with the same key in the destination.",
              "set the column to convert_from(convert_to(COLUMN, 'UTF8'), 'UTF8') in such rows; the table is then repaired at its next attempt")
          .ofRow();

  public static final ErrorCode GENERATED_RECOMPUTED =
      ErrorCode.warn(
          165,
          "the generated column {column} of {table} was computed again for rows that the source no longer has, and may differ from what was stored",
          "Before version 18, Postgres does not log stored generated values. This one may depend on a function or a setting that differed when the row was written.",
          "upgrade to Postgres 18, or name the column in columnExclude");

  public static final ErrorCode MISSING_TABLE_GRANT =
      ErrorCode.stop(
              730,
              "the account lacks {right}",
              "The account may not read this table, or not all of its rows.",
              "have an administrator run {statement}")
          .ofTable();

  public static final ErrorCode COMMIT_INVISIBLE =
      ErrorCode.retry(
              731,
              "a commit that changed the table at {server} is still waiting for a synchronous standby",
              "The commit is in the log, but queries do not see it yet. Urutau needs such a query to decode the table's change.",
              "nothing, unless it repeats: then check the standbys in pg_stat_replication")
          .ofTable();

  private PostgresTableCodes() {}
}
