package io.urutau.engine.enrich;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Joins the changes of one table of a log reader. A change is held back while the table's
 * references are being loaded, while its keys wait for a lookup, and while an earlier change is
 * held. Only the reader's thread uses it.
 */
final class JoinedLogTable {
  /**
   * Held changes keep the pipeline's position from advancing, so they wait only this long for a
   * load.
   */
  private static final Duration LOAD_PATIENCE = Duration.ofSeconds(10);

  private final int index;
  private final TableRoute route;
  private final ReferenceLoads loads;
  private final ChangeOrigins origins;
  private final boolean sharesThread;
  private final RowsAwaitingLookup held = new RowsAwaitingLookup();
  private SourceTable table;

  /** Null until the references are loaded. */
  private @Nullable JoinerPair joiners;

  private long heldSinceNanos;
  private @Nullable LogPosition skippedThrough;

  /** A joiner reuses its buffer, and an update needs its old row and its new row at once. */
  private record JoinerPair(ReferenceJoiner newRows, ReferenceJoiner oldRows) {}

  /** Keeps the metadata of the changes that are held back. */
  interface ChangeOrigins {
    /** Saves that of the change which the log reader is reporting now. */
    SavedChangeOrigin save(TableRoute route);

    /** Has the reader answer with the saved metadata during the delivery. */
    void replay(SavedChangeOrigin origin, Runnable delivery);
  }

  JoinedLogTable(
      int index,
      SourceTable table,
      TableRoute route,
      ReferenceLoads loads,
      ChangeOrigins origins,
      boolean sharesThread) {
    this.sharesThread = sharesThread;
    this.index = index;
    this.table = table;
    this.route = route;
    this.loads = loads;
    this.origins = origins;
  }

  int index() {
    return index;
  }

  TableRoute route() {
    return route;
  }

  long heldBytes() {
    return held.bytes();
  }

  /** Whether changes are held that cannot be released yet. */
  boolean waitsForLoad() {
    return joiners == null && !held.isEmpty();
  }

  /**
   * Begins to join if the references have been loaded, and returns whether they have. Throws if a
   * load has failed, or has kept changes waiting for too long.
   */
  boolean finishLoading() {
    if (loads.isDone()) {
      createJoiners();
    } else if (waitsForLoad() && System.nanoTime() - heldSinceNanos > LOAD_PATIENCE.toNanos()) {
      throw stillLoading();
    }
    return joiners != null;
  }

  /** Takes an insert or an update. Returns whether it was held back. */
  boolean put(boolean insert, @Nullable Row before, Row after, ChangeListener listener) {
    Row joined = joiners != null && held.isEmpty() ? joiners.newRows().joinIfKnown(after) : null;
    if (joined != null) {
      deliver(insert, before, joined, listener);
      return false;
    }
    Row old = before == null ? null : held.keep(before);
    Row kept = held.keepToJoin(after);
    hold(() -> joinAndDeliver(insert, old, kept, listener));
    return true;
  }

  /** Takes a delete. Returns whether it was held back. */
  boolean delete(Row before, ChangeListener listener) {
    if (joiners != null && held.isEmpty()) {
      deliverDelete(before, listener);
      return false;
    }
    Row kept = held.keep(before);
    hold(() -> deliverDelete(kept, listener));
    return true;
  }

  /** Looks up the keys of the held changes, and delivers them. Throws if they wait for a load. */
  void release() {
    if (waitsForLoad() && !finishLoading()) {
      throw stillLoading();
    }
    if (joiners != null) {
      held.release(joiners.newRows());
    }
  }

  /** Leaves out those of the held changes that a copy at this position has. */
  void skipThrough(LogPosition position) {
    skippedThrough = position;
  }

  /** Returns the connector's description of the table, with the joined columns. */
  SourceTable withJoinedColumns(SourceTable next) {
    return JoinedColumns.copyInto(next, table);
  }

  /** Switches to a description from {@link #withJoinedColumns}. No change may be held. */
  void redefine(SourceTable next, ChangeListener listener) {
    report(listener);
    table = next;
    if (joiners != null) {
      createJoiners();
    }
  }

  /** Reports how many rows the joins have dropped since the last call. */
  void report(ChangeListener listener) {
    if (joiners != null) {
      joiners.newRows().report(listener::count);
    }
  }

  private void createJoiners() {
    List<ReferenceTable> references = loads.references();
    joiners =
        new JoinerPair(
            new ReferenceJoiner(route, table.schema(), references, sharesThread),
            new ReferenceJoiner(route, table.schema(), references, sharesThread));
  }

  private void hold(Runnable delivery) {
    if (held.isEmpty()) {
      heldSinceNanos = System.nanoTime();
    }
    SavedChangeOrigin origin = origins.save(route);
    held.add(
        () -> {
          if (skippedThrough == null || !origin.isInCopyAt(skippedThrough)) {
            origins.replay(origin, delivery);
          }
        });
  }

  private void joinAndDeliver(
      boolean insert, @Nullable Row before, Row after, ChangeListener listener) {
    Row joined = Objects.requireNonNull(joiners).newRows().join(after);
    if (joined != null) {
      deliver(insert, before, joined, listener);
    } else if (!route.delivery().everyChange()) {
      // The join drops the row. An earlier version of it may be in the target, so delete that.
      deliverDelete(before == null ? after : before, listener);
    }
  }

  private void deliver(boolean insert, @Nullable Row before, Row joined, ChangeListener listener) {
    if (insert) {
      listener.insert(index, joined);
    } else {
      listener.update(index, before == null ? null : joinOldRow(before), joined);
    }
  }

  private void deliverDelete(Row before, ChangeListener listener) {
    listener.delete(index, joinOldRow(before));
  }

  private Row joinOldRow(Row row) {
    return Objects.requireNonNull(joiners).oldRows().joinOldRow(row);
  }

  private UrutauException stillLoading() {
    return EnrichCodes.STILL_LOADING.error(route.source());
  }
}
