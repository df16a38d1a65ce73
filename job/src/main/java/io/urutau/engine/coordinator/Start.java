package io.urutau.engine.coordinator;

import io.urutau.plan.Route;
import io.urutau.row.Column;
import io.urutau.sink.StoredTable;
import io.urutau.source.Position;
import io.urutau.state.Contents;
import io.urutau.state.Recopy;
import io.urutau.state.TableState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a table enters an epoch. */
sealed interface Start {
  Route route();

  /** The rows that a new copy is to replace; null if there are none. */
  default @Nullable Contents shown() {
    return this instanceof Fresh fresh && fresh.found() != null ? fresh.found().shown() : null;
  }

  /**
   * It goes on.
   *
   * @param from the position through which it is complete
   */
  record Resume(Route route, StoredTable stored, Position from) implements Start {}

  /**
   * It is copied.
   *
   * @param found null if the target has no state
   * @param why null for a table's first copy
   */
  record Fresh(Route route, @Nullable TableState found, @Nullable Recopy why) implements Start {}

  /**
   * It gets state, and keeps the rows that it has.
   *
   * @param from where those stand; null for the source's present position
   * @param whole whether they are known to be all
   * @param then the copy that is to follow at once
   */
  record Adopt(
      Route route,
      List<Column> columns,
      @Nullable Position from,
      boolean whole,
      @Nullable Recopy then)
      implements Start {}

  /** It stays out, since its source is gone. */
  record Gone(Route route) implements Start {}
}
