package io.urutau.sink;

import io.urutau.event.Code;

/** Conditions that any sink can meet. */
public final class SinkCodes {
  public static final Code MOVED =
      Code.retry(
          13,
          "{table} no longer stands where this run left it, so the commit was not made",
          "nothing: the run reads its positions again. If it repeats, look for another writer");

  public static final Code ROW_MISSING =
      Code.retry(
          27,
          "{table} lacks a row whose untouched values an update needs",
          "nothing: the table is compared with its source and mended");

  public static final Code SUSPENDED =
      Code.warn(
          35,
          "the maintenance of {table} has been suspended since {since}, and stays undone until it is resumed",
          "run: urutau resume {table}");
  public static final Code UPKEEP_DEFERRED =
      Code.warn(39, "{table} is left as it is, because {reason}", "nothing");

  private SinkCodes() {}
}
