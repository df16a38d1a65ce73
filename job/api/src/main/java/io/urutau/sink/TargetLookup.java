package io.urutau.sink;

import io.urutau.error.UrutauException;
import io.urutau.row.Column;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@link Sink#find} found under a target's name. */
public sealed interface TargetLookup {
  /**
   * There is no table, or the table has neither rows nor state.
   *
   * @param columns the columns of such an empty table, if the sink keeps their types
   */
  record Absent(List<Column> columns) implements TargetLookup {
    public Absent() {
      this(List.of());
    }
  }

  /**
   * This pipeline's table, whose rows are the ones that its stored state describes.
   *
   * @param unproven true if another tool has rewritten the table, and the destination can show only
   *     that the number of rows stayed the same. The table is then repaired if that is possible.
   *     Otherwise {@link Sink#resume} accepts its rows
   */
  record Managed(StoredTable stored, boolean unproven) implements TargetLookup {
    public Managed(StoredTable stored) {
      this(stored, false);
    }
  }

  /**
   * This pipeline's table, which someone else has rolled back or written to. A new copy can be
   * begun, and replaces all of its rows.
   *
   * @param refusal the error to report if no new copy is allowed
   */
  record ExternallyModified(StoredTable stored, UrutauException refusal) implements TargetLookup {}

  /**
   * A table that has rows or the property {@code cdc.position}, but no state that this product
   * stored.
   *
   * @param position the position at which the Go Urutau left the table; null if something else
   *     wrote it
   * @param copied whether the Go Urutau had finished its copy
   * @param columns the table's columns whose type a row can hold; their ids mean nothing
   * @param refusal the error to report unless the spec asks to adopt the table
   */
  record Unmanaged(
      @Nullable String position, boolean copied, List<Column> columns, UrutauException refusal)
      implements TargetLookup {}
}
