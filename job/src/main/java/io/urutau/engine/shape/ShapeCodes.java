package io.urutau.engine.shape;

import io.urutau.event.Code;

/** Columns and values that cannot be carried as the spec asks. */
final class ShapeCodes {
  static final Code VALUE_NOT_SENT =
      Code.stop(
          16,
          "a change to {table}, {key}, came without the value of column {column}",
          "make the source log whole rows (REPLICA IDENTITY FULL), then run: urutau resync {target}");

  static final Code VALUE_UNFIT =
      Code.stop(
          17,
          "column {column} of {table}, {key}, holds {what}, which a {type} cannot",
          "carry it with the cast \"{column}: string\", or set onBadValue: \"null\" if it is no key");

  static final Code KEY_MISSING =
      Code.stop(
          18,
          "a change to {table} came without its key column {column}",
          "make the source keep the key not null and log it, then run: urutau resync {target}");

  static final Code KEY_TYPE =
      Code.stop(
          19,
          "column {column} of {table} is a {type}, which cannot be part of a key",
          "choose another primaryKey, or use writeMode: append");

  static final Code BAD_CAST =
      Code.stop(
          24,
          "column {column} of {table} is a {type}, and a cast to {cast} could lose or misread values",
          "cast to a wider type or to string; a time without a zone needs timestamptz(assume_utc)");

  static final Code NAME_TAKEN =
      Code.stop(
          25,
          "{table} has a column {column}, and a metadata column has that name too",
          "give the metadata column another name with its key \"as\"");

  static final Code VALUES_REPLACED =
      Code.warn(
          26,
          "values in column {column} of {table} were replaced: {count} that {reason}",
          "nothing, or carry them as they are with the cast \"{column}: string\"");

  private ShapeCodes() {}
}
