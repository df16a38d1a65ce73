package io.urutau.sink;

import io.urutau.event.UrutauException;
import io.urutau.row.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is there under a target's name. */
public sealed interface Found {
  /** No table, or one with neither rows nor state. */
  record Nothing() implements Found {}

  /** A table whose rows are the ones that its state describes. */
  record Ours(StoredTable stored) implements Found {}

  /**
   * This pipeline's table, which was rolled back or written by someone else. A new copy can be
   * begun, and replaces whatever it shows.
   */
  record Disturbed(StoredTable stored, UrutauException refusal) implements Found {}

  /**
   * A table with rows or a {@code cdc.position}, and no state of ours.
   *
   * @param position where the Go Urutau left it, if that wrote it
   * @param copied whether that had finished its copy
   * @param columns those of a type that a row can hold; their ids mean nothing
   */
  record Foreign(
      @Nullable String position, boolean copied, List<Column> columns, UrutauException refusal)
      implements Found {}
}
