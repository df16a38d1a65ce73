package io.urutau.engine.transform;

import io.urutau.error.ErrorCode;

/** The codes for columns, keys and values that cannot be replicated as the spec asks. */
public final class TransformCodes {
  static final ErrorCode VALUE_NOT_SENT =
      ErrorCode.stop(
              16,
              "a change to {table}, {key}, came without the value of column {column}",
              "The log omits a large value that an update leaves untouched. Urutau cannot do without that value if it is part of the key, or if the target is an append table.",
              "make the source log whole rows (REPLICA IDENTITY FULL), then run: urutau resync {target}")
          .ofTable();

  public static final ErrorCode VALUE_UNFIT =
      ErrorCode.stop(
              17,
              "column {column} of {table}, {key}, holds {what}, which does not fit the type {type}",
              "The source's type allows values that the target's does not, such as NaN in a decimal.",
              "correct or delete the row in the source, and an upsert table heals by itself. Otherwise set onBadValue: deadLetter if the column is not part of the key, or replicate it as text with the cast \"{column}: string\". For bytes, use the cast string(hex). An append table has to record the bad row, so it needs onBadValue, or a new cast and urutau resync")
          .ofRow();

  public static final ErrorCode TOO_MANY_BAD_ROWS =
      ErrorCode.stop(
              720,
              "more than {limit} rows have a value that does not fit, the first being that {error}",
              "Urutau watches the log for the correction of each such row, and remembers only so many of them.",
              "correct the rows in the source. A table that holds only the source's present rows is then repaired by itself, and any other needs urutau resync. Or set onBadValue: deadLetter, or cast the column to string")
          .ofRow();

  static final ErrorCode KEY_MISSING =
      ErrorCode.stop(
              18,
              "a change to {table} came without its key column {column}",
              "The key column has become nullable, or the table's replica identity no longer includes it.",
              "make the key column NOT NULL in the source and have the source log it, then run: urutau resync {target}")
          .ofTable();

  static final ErrorCode KEY_TYPE =
      ErrorCode.stop(
              19,
              "column {column} of {table} is a {type}, which cannot be part of a key",
              "Query engines disagree on when two floating-point numbers, lists, maps or structs are equal.",
              "choose another primaryKey, or use writeMode: append")
          .ofTable();

  static final ErrorCode BAD_CAST =
      ErrorCode.stop(
              24,
              "column {column} of {table} is a {type}, and a cast to {cast} could lose or misread values",
              "A cast may only widen a type or say how to interpret its values. This cast could change them.",
              "cast to a wider type or to string; a time without a zone needs timestamptz(assume_utc)")
          .ofTable();

  static final ErrorCode NAME_TAKEN =
      ErrorCode.stop(
              25,
              "{table} has a column {column}, and a metadata column has that name too",
              "Two columns of one table cannot share a name.",
              "give the metadata column another name with its key \"as\"")
          .ofTable();

  static final ErrorCode VALUES_REPLACED =
      ErrorCode.warn(
          26,
          "values in column {column} of {table} were replaced: {count} that {reason}",
          "The source has values that the target cannot represent, so the nearest value or null was written instead.",
          "no action is needed. To keep such values as text, add the cast \"{column}: string\"; an append table then needs urutau resync");

  static final ErrorCode NO_KEY_COLUMN =
      ErrorCode.stop(
              53,
              "primaryKey of the append table {table} names {column}, and the table has no such column",
              "The name is misspelled, or the column was renamed. Without that column, Urutau could not record a change of the key.",
              "correct the name, or remove primaryKey")
          .ofTable();

  private static final String KEY_FIX =
      "give the table a primary key again, or list it by name with a primaryKey. To append to {target} instead, list it with writeMode: append";

  public static final ErrorCode KEY_LOST =
      ErrorCode.stop(
              55,
              "{table} has lost its primary key, so {target} is not updated until it has one again",
              "A table that a wildcard matches takes its key from the source, and Urutau never changes a target's write mode by itself.",
              KEY_FIX)
          .ofTable();

  public static final ErrorCode STAYS_APPEND =
      ErrorCode.warn(
          56,
          "{table} has a primary key now, and {target} stays an append table",
          "The table had no key when a wildcard first matched it, so it got an append table. Urutau never changes a target's write mode by itself.",
          "list the table by name. To keep appending, give it writeMode: append. To upsert instead, give it its primaryKey and then run: urutau resync {target}");

  public static final ErrorCode NO_MATCH_HAS =
      ErrorCode.stop(
          57,
          "{key} of {wildcard} names {column}, and no table that it matches has such a column",
          "The name is misspelled, so a column that should be left out or cast would be copied as it is.",
          "correct the name, or remove it");

  public static final ErrorCode NO_MATCH_HAS_NOW =
      ErrorCode.warn(
          58,
          "{key} of {wildcard} names {column}, and no table that it matches has such a column now",
          "The column was dropped or renamed after the tables were copied, or the name was always misspelled.",
          "check whether the targets have a column that should have been left out or cast, and if so correct the name");

  public static final ErrorCode EXCLUDED_IN_OTHER_CASE =
      ErrorCode.stop(
              87,
              "{table} has a column {column}, and columnExclude of {wildcard} names {name}, which differs only in case",
              "Names are compared exactly, so the column would be copied.",
              "add {column} to columnExclude. To replicate the column, list the table by name")
          .ofTable();

  public static final ErrorCode NOT_NUMBERED =
      ErrorCode.warn(
          88,
          "{target} gets no columns _op and _seq, so its rows have no order ({error})",
          "The target was made beforehand without these columns, and the sink does not add them.",
          "no action is needed. To get the columns, add them to the target, or drop the target before its first run");

  static final ErrorCode KEY_SPELLING =
      ErrorCode.stop(
              64,
              "key column {column} of {table} holds {text}, which is spelled unlike its other keys, so the cast to {type} could merge two rows into one",
              "To the source, the texts 1 and 01 are different keys, and so are a UUID in upper and in lower case, or with and without dashes. After the cast they would be the same key.",
              "remove the cast of {column}. Or spell all its values in one way in the source, and run: urutau resync {target}")
          .ofTable();

  public static final ErrorCode KEY_CHANGED =
      ErrorCode.warn(
          65,
          "{table} has the primary key {key} now, and {target} records a change of it as a delete and an insert from here on",
          "The append table's earlier rows were recorded while these columns were not the key. If their values were updated or duplicated in that time, the last row of a key may differ from the source's row.",
          "read the current rows by the new key. If its columns were updated or held duplicates before, run urutau resync {target}, which drops the history");

  static final ErrorCode KEY_SPELLING_TOLERATED =
      ErrorCode.warn(
          68,
          "key column {column} of {table} holds {text}, which is spelled unlike its other keys; if another key has the same value, the cast to {type} merges their rows in {target}",
          "Version 0.1.0 began this table, and allowed keys in several spellings, such as UUIDs in upper and in lower case. That is harmless unless the source has one value in two spellings.",
          "run urutau verify {target}. If it finds a row missing, remove the cast of {column}, or delete one of the two rows in the source and run: urutau verify --repair {target}");

  private TransformCodes() {}
}
