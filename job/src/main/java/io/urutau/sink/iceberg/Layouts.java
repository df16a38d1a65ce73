package io.urutau.sink.iceberg;

import io.urutau.event.UrutauException;
import io.urutau.lake.Draft;
import io.urutau.lake.Lake;
import io.urutau.lake.LakeCodes;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.state.TableState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;

/**
 * Remembers how to write each table. A committer on another machine cannot say that it refused the
 * files, and a catalog's storage credentials expire, so nothing is remembered for long.
 */
final class Layouts {
  private static final Duration LIFE = Duration.ofMinutes(1);

  private final Lake lake;
  private final long fileSize;
  private final Map<Route, Known> known = new ConcurrentHashMap<>();

  Layouts(Lake lake, long fileSize) {
    this.lake = lake;
    this.fileSize = fileSize;
  }

  Known of(Route route, TableState state) {
    Known old = known.get(route);
    boolean serves = old != null && old.serves(state);
    if (old != null && serves && System.nanoTime() - old.since() < LIFE.toNanos()) {
      return old;
    }
    Known fresh;
    try {
      fresh = lake.read(route.target(), () -> load(route, state));
    } catch (UrutauException e) {
      // Files can be written through an outage of the catalog.
      if (old == null || !serves || !e.code().equals(LakeCodes.UNAVAILABLE)) {
        throw e;
      }
      fresh = new Known(state, old.tableUuid(), old.layout(), System.nanoTime());
    }
    known.put(route, fresh);
    return fresh;
  }

  void forget(Route route) {
    known.remove(route);
  }

  private Known load(Route route, TableState state) {
    TableName name = route.target();
    BaseTable table = lake.load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    Draft draft = Draft.detached(table.operations().current());
    Standing standing =
        Standing.read(state.pipeline(), name, draft.current())
            .orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    TableSchema rows = state.followed().schema();
    Shape shape = new Shape(draft, route, Optional.of(standing));
    Fields fields =
        standing.state().copy() == null ? shape.evolve(rows, List.of()) : shape.publish(standing);
    if (!fields.rows().equals(rows)) {
      throw SinkCodes.MOVED.error(name);
    }
    Layout layout = Layout.of(table, draft.table(), fields, fileSize);
    return new Known(state, draft.current().uuid(), layout, System.nanoTime());
  }

  /** A layout, with the state that it was asked for and the time at which it was read. */
  record Known(TableState state, String tableUuid, Layout layout, long since) {
    private boolean serves(TableState other) {
      return state.author().equals(other.author())
          && (state.copy() == null) == (other.copy() == null)
          && layout.fields().rows().equals(other.followed().schema());
    }
  }
}
