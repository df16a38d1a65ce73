package io.urutau.engine.cascade;

import io.urutau.logging.Log;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.source.CascadingForeignKeys;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A child table's rows at the log reader's position: the rows of its target, plus the changes that
 * are not committed yet. Most foreign keys seldom cascade, so the target is read into an index only
 * when the first cascade comes.
 */
final class CurrentChildRows implements AutoCloseable {
  private static final Log LOG = Log.of(CurrentChildRows.class);
  private static final Duration COMMIT_POLL = Duration.ofMillis(50);
  private static final long NO_BOUNDARY = Long.MAX_VALUE;

  private final CascadeContext context;
  private final TableRoute route;
  private final UncommittedChanges changes;
  private CascadingForeignKeys foreignKeys = CascadingForeignKeys.NONE;
  private @Nullable ForeignKeyProjection projection;
  private @Nullable ForeignKeyIndex index;

  /** The commit boundary that holds the table's last change. */
  private long lastChangeBoundary;

  /** The target must be committed up to this boundary, since {@link #changes} begins after it. */
  private long neededBoundary;

  private long committed;

  CurrentChildRows(CascadeContext context, TableRoute route) {
    this.context = context;
    this.route = route;
    this.changes = new UncommittedChanges(context.scratch());
  }

  CascadingForeignKeys foreignKeys() {
    return foreignKeys;
  }

  /** Null if cascades into this table cannot be worked out. */
  @Nullable ForeignKeyProjection projection() {
    return projection;
  }

  /** Sets the foreign keys and the source's schema that apply from here on. */
  void setForeignKeys(CascadingForeignKeys next, TableSchema schema) {
    boolean usable =
        !next.keys().isEmpty()
            && route.delivery().cascades()
            && route.policies().repairCascades()
            && route.input().enrichments().isEmpty()
            && ForeignKeyProjection.fit(next, schema)
            && next.columns().stream()
                .map(Column::name)
                .noneMatch(route.selection().casts()::containsKey);
    if (!next.equals(foreignKeys) || usable != (projection != null)) {
      close();
      neededBoundary = lastChangeBoundary;
    }
    foreignKeys = next;
    projection = usable ? new ForeignKeyProjection(next, schema) : null;
  }

  /** Notes an insert, an update or a delete. Each row is either whole or null. */
  void change(@Nullable Row before, @Nullable Row after) {
    lastChangeBoundary = NO_BOUNDARY;
    if (projection == null) {
      return;
    }
    Row reference = after == null ? null : projection.toReference(after);
    Row key = reference == null ? null : projection.key(reference);
    if (before != null && (key == null || !projection.keyOfWhole(before).sameBytes(key))) {
      put(projection.keyOfWhole(before), null);
    }
    if (key != null) {
      put(key, reference);
    }
  }

  private void put(Row key, @Nullable Row reference) {
    if (index != null) {
      index.put(key, reference);
    } else {
      changes.add(key, reference);
    }
  }

  void truncate() {
    lastChangeBoundary = NO_BOUNDARY;
    close();
    if (projection != null) {
      index = new ForeignKeyIndex(context.scratch(), projection, foreignKeys.keys().size());
      index.load(references -> {});
    }
  }

  void boundary(long number) {
    lastChangeBoundary = Math.min(lastChangeBoundary, number);
    neededBoundary = Math.min(neededBoundary, number);
    changes.boundary(number);
  }

  void committed(long number) {
    committed = number;
    changes.committed(number);
  }

  /**
   * Returns the index, and builds it if necessary. Null if the target cannot provide the rows.
   *
   * @param copying whether to index an unpublished copy, whose chunks must all be stored
   */
  @Nullable ForeignKeyIndex index(boolean copying) {
    if (index != null || projection == null || neededBoundary > committed) {
      return index;
    }
    StoredTable stored = stored();
    while (!copying && stored.state().copy() != null) {
      // The commit that publishes its copy is under way.
      context.whileWaiting().run();
      LockSupport.parkNanos(COMMIT_POLL.toNanos());
      stored = stored();
    }
    if (!ForeignKeyProjection.fitTarget(foreignKeys, stored.state().followed())
        || (copying && !context.sink().scansCopies())) {
      return null;
    }
    LOG.info("{}: indexing its rows, to apply cascades to them", route.target());
    StoredTable loaded = stored;
    index = new ForeignKeyIndex(context.scratch(), projection, foreignKeys.keys().size());
    index.load(references -> scan(loaded, copying, references));
    changes.replay(index::put);
    changes.close();
    return index;
  }

  private void scan(StoredTable stored, boolean copying, Consumer<Row> references) {
    ForeignKeyProjection inTarget =
        new ForeignKeyProjection(foreignKeys, stored.state().followed().schema());
    Consumer<Row> each =
        row -> {
          references.accept(inTarget.toReference(row));
          context.whileWaiting().run();
        };
    if (copying) {
      context.sink().scanCopy(route, stored, each);
    } else {
      context.sink().scan(route, stored, each);
    }
  }

  private StoredTable stored() {
    TargetLookup found = context.sink().find(route);
    if (found instanceof TargetLookup.Managed managed) {
      return managed.stored();
    }
    // The next epoch reads the target's state again, and finds out what has happened to it.
    throw SinkCodes.MOVED.error(route.target());
  }

  /** Discards the index and the uncommitted changes. This object can still be used afterwards. */
  @Override
  public void close() {
    changes.close();
    if (index != null) {
      index.close();
      index = null;
    }
  }
}
