package io.urutau.sink;

import io.urutau.event.Code;

/** Conditions that any sink can meet. */
public final class SinkCodes {
  public static final Code MOVED =
      Code.retry(
          13,
          "{table} no longer stands where this run left it, so the commit was not made",
          "Another commit landed first: usually a late one of an earlier epoch or run.",
          "nothing: the run reads its positions again. If it repeats, look for another writer");

  public static final Code ROW_MISSING =
      Code.retry(
          27,
          "{table} lacks a row whose untouched values an update needs",
          "The target is missing a row, so an update that leaves large values untouched cannot be completed.",
          "nothing: the table is compared with its source and mended");

  public static final Code SUSPENDED =
      Code.warn(
          35,
          "the maintenance of {table} has been suspended since {since}, and stays undone until it is resumed",
          "Someone ran urutau suspend. Meanwhile small files and snapshots pile up, and reads get slower.",
          "run: urutau resume {table}");
  public static final Code UPKEEP_DEFERRED =
      Code.warn(
          39,
          "{table} is left as it is, because {reason}",
          "Maintenance keeps off a table that is being copied, that has not been written yet, or whose history is not Urutau's.",
          "nothing");

  private SinkCodes() {}
}
