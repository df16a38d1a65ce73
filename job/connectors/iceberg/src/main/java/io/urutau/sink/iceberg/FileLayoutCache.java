package io.urutau.sink.iceberg;

import io.urutau.error.UrutauException;
import io.urutau.lake.LakeClient;
import io.urutau.lake.LakeCodes;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import io.urutau.state.TableState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;

/**
 * Caches each table's {@link DataFileLayout} for its writers. An entry expires after a minute, for
 * two reasons: a catalog's storage credentials expire, and a committer on another machine cannot
 * tell this cache that it refused the files.
 */
final class FileLayoutCache {
  private static final Duration TIME_TO_LIVE = Duration.ofMinutes(1);

  private final LakeClient lake;
  private final long fileSize;
  private final Map<TableRoute, CachedLayout> known = new ConcurrentHashMap<>();

  FileLayoutCache(LakeClient lake, long fileSize) {
    this.lake = lake;
    this.fileSize = fileSize;
  }

  CachedLayout of(TableRoute route, TableState state) {
    CachedLayout old = known.get(route);
    boolean valid = old != null && old.isValidFor(state);
    if (old != null && valid && System.nanoTime() - old.loadedAtNanos() < TIME_TO_LIVE.toNanos()) {
      return old;
    }
    CachedLayout fresh;
    try {
      fresh = lake.read(route.target(), () -> load(route, state));
    } catch (UrutauException e) {
      // Keep the old layout, so that files can still be written while the catalog is down.
      if (old == null || !valid || !e.code().equals(LakeCodes.UNAVAILABLE)) {
        throw e;
      }
      fresh = new CachedLayout(state, old.tableUuid(), old.layout(), System.nanoTime());
    }
    known.put(route, fresh);
    return fresh;
  }

  void invalidate(TableRoute route) {
    known.remove(route);
  }

  private CachedLayout load(TableRoute route, TableState state) {
    TableName name = route.target();
    BaseTable table = lake.load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    StagedTableOperations draft = StagedTableOperations.detached(table.operations().current());
    IcebergTargetState targetState =
        IcebergTargetState.read(state.pipeline(), name, draft.current())
            .orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    TableSchema rows = state.followed().schema();
    if (isOutdated(rows, targetState.state())) {
      throw SinkCodes.MOVED.error(name);
    }
    SchemaEvolver schemaEvolver = new SchemaEvolver(draft, route, Optional.of(targetState));
    ColumnFieldMapping fields =
        targetState.state().copy() == null
            ? schemaEvolver.evolve(rows, List.of())
            : schemaEvolver.publish(targetState, rows, List.of());
    DataFileLayout layout = DataFileLayout.of(table, draft.table(), fields, fileSize);
    return new CachedLayout(state, draft.current().uuid(), layout, System.nanoTime());
  }

  /**
   * Whether the table has moved on in a way that rows of this schema cannot be written for. That
   * happens to a writer that started before a late commit of an earlier epoch.
   */
  private static boolean isOutdated(TableSchema rows, TableState stored) {
    TableSchema now = stored.followed().schema();
    if (stored.copy() != null) {
      return !now.columns().containsAll(rows.columns())
          && !rows.columns().containsAll(now.columns());
    }
    return rows.columns().stream()
        .anyMatch(
            column ->
                now.column(column.id())
                    .filter(
                        wider ->
                            !wider.type().equals(column.type())
                                && column.type().widensTo(wider.type()))
                    .isPresent());
  }

  /** A layout, with the table state that it was loaded for and the time at which it was loaded. */
  record CachedLayout(
      TableState state, String tableUuid, DataFileLayout layout, long loadedAtNanos) {
    private boolean isValidFor(TableState other) {
      return state.author().equals(other.author())
          && (state.copy() == null) == (other.copy() == null)
          && layout.fields().rowSchema().equals(other.followed().schema());
    }
  }
}
