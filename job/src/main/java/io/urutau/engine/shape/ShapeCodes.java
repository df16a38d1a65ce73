package io.urutau.engine.shape;

import io.urutau.event.Code;

/** Columns and values that cannot be carried as the spec asks. */
public final class ShapeCodes {
  static final Code VALUE_NOT_SENT =
      Code.stop(
          16,
          "a change to {table}, {key}, came without the value of column {column}",
          "An update left a large value untouched, so the log lacks it, and it is part of the key or the table is an append table.",
          "make the source log whole rows (REPLICA IDENTITY FULL), then run: urutau resync {target}");

  static final Code VALUE_UNFIT =
      Code.stop(
          17,
          "column {column} of {table}, {key}, holds {what}, which a {type} cannot",
          "The source's type allows values that the target's does not, such as NaN in a decimal.",
          "carry it with the cast \"{column}: string\", or set onBadValue: \"null\" if it is no key. Bytes need the cast string(hex), and after any new cast an append table needs urutau resync");

  static final Code KEY_MISSING =
      Code.stop(
          18,
          "a change to {table} came without its key column {column}",
          "The key became nullable, or the replica identity no longer covers it.",
          "make the source keep the key not null and log it, then run: urutau resync {target}");

  static final Code KEY_TYPE =
      Code.stop(
          19,
          "column {column} of {table} is a {type}, which cannot be part of a key",
          "Floating-point numbers, lists, maps and structs have no equality that every reader agrees on.",
          "choose another primaryKey, or use writeMode: append");

  static final Code BAD_CAST =
      Code.stop(
          24,
          "column {column} of {table} is a {type}, and a cast to {cast} could lose or misread values",
          "Casts only widen a type or say what its values are; this one could change them.",
          "cast to a wider type or to string; a time without a zone needs timestamptz(assume_utc)");

  static final Code NAME_TAKEN =
      Code.stop(
          25,
          "{table} has a column {column}, and a metadata column has that name too",
          "Two columns of one table cannot share a name.",
          "give the metadata column another name with its key \"as\"");

  static final Code VALUES_REPLACED =
      Code.warn(
          26,
          "values in column {column} of {table} were replaced: {count} that {reason}",
          "The source holds values with no equal in the lake, and the nearest one, or null, was written.",
          "nothing, or carry them as they are with the cast \"{column}: string\", after which an append table needs urutau resync");

  private ShapeCodes() {}
}
