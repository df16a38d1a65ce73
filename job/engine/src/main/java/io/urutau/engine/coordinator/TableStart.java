package io.urutau.engine.coordinator;

import io.urutau.engine.input.InitialLoad;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.sink.StoredTable;
import io.urutau.source.LogPosition;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a table starts, as {@link TableStartPlanner} has decided. */
sealed interface TableStart {
  TableRoute route();

  /** Returns the published rows that a new copy is to replace, or null if there are none. */
  default @Nullable TableContents published() {
    return this instanceof NewCopy newCopy && newCopy.found() != null
        ? newCopy.found().published()
        : null;
  }

  /**
   * Whether the target is to keep its rows and go on with what the log still has, as {@code urutau
   * resync --keep-rows} asks.
   */
  default boolean skipsGap(InitialLoad load) {
    return load.canSkipGaps()
        && this instanceof NewCopy newCopy
        && newCopy.why() != null
        && newCopy.why().repair()
        && newCopy.found() != null
        && newCopy.found().copy() == null;
  }

  /**
   * The table goes on from its stored state.
   *
   * @param from the position through which the target is complete
   */
  record Resume(TableRoute route, StoredTable stored, LogPosition from) implements TableStart {}

  /**
   * The table is copied or repaired.
   *
   * @param found the target's state; null if it has none
   * @param why the reason for copying again; null for a table's first copy
   */
  record NewCopy(TableRoute route, @Nullable TableState found, @Nullable RecopyRequest why)
      implements TableStart {}

  /**
   * The target has no state. It gets one, and keeps any rows that it has.
   *
   * @param columns the columns that the target has already
   * @param from the position of its rows; null for the source's present position
   * @param whole whether the target is known to have all of the source's rows
   * @param then a copy or repair that is to begin at once; null for none
   */
  record Adopt(
      TableRoute route,
      List<Column> columns,
      @Nullable LogPosition from,
      boolean whole,
      @Nullable RecopyRequest then)
      implements TableStart {}

  /**
   * The table does not start, because the source no longer has it.
   *
   * @param hasTarget false if it was dropped before its target was created
   */
  record SourceGone(TableRoute route, boolean hasTarget) implements TableStart {}

  /**
   * The target is to get another name, because the log has shown that its source table has.
   *
   * @param next the route of the table under its new name, whose target does not exist
   */
  record Rename(TableRoute route, TableRoute next) implements TableStart {}
}
