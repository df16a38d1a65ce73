package io.urutau.engine.enrich;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tables of one {@link EnrichedLogReader}. It limits what they hold back together, and fails a
 * table whose reference cannot be loaded or queried. Only the reader's thread uses it.
 */
final class JoinedLogTables {
  private final LogReader log;

  /** The tables by their index; null for one that has failed or is no longer followed. */
  private final List<@Nullable JoinedLogTable> byIndex = new ArrayList<>();

  private final Set<JoinedLogTable> loading = new LinkedHashSet<>();
  private final Set<JoinedLogTable> holding = new LinkedHashSet<>();
  private long heldBytes;

  JoinedLogTables(LogReader log) {
    this.log = log;
  }

  int nextIndex() {
    return byIndex.size();
  }

  void add(JoinedLogTable table) {
    byIndex.add(table);
    loading.add(table);
  }

  @Nullable JoinedLogTable find(int index) {
    return byIndex.get(index);
  }

  void remove(int index) {
    JoinedLogTable table = byIndex.set(index, null);
    if (table != null) {
      loading.remove(table);
      stopHolding(table);
    }
  }

  /** Lets each table whose references have been loaded begin to join. */
  void finishLoading(ChangeListener listener) {
    for (JoinedLogTable table : List.copyOf(loading)) {
      attempt(
          table,
          () -> {
            if (table.finishLoading()) {
              loading.remove(table);
            }
          },
          listener);
    }
  }

  /** Notes that a table has held back a change of the current transaction. */
  void noteHeld(JoinedLogTable table, long bytes, ChangeListener listener) {
    log.noteTransaction();
    holding.add(table);
    heldBytes += bytes;
    if (heldBytes >= RowsAwaitingLookup.MAX_BYTES) {
      releaseLoaded(listener);
      // What is left waits for a load. It must leave the other tables room to look up many keys.
      if (heldBytes >= RowsAwaitingLookup.MAX_BYTES / 2) {
        release(
            Collections.max(holding, Comparator.comparingLong(JoinedLogTable::heldBytes)).index(),
            listener);
      }
    }
  }

  /** Releases the held changes of all tables, except those that wait for a load. */
  void releaseLoaded(ChangeListener listener) {
    for (JoinedLogTable table : List.copyOf(holding)) {
      if (!table.waitsForLoad()) {
        release(table.index(), listener);
      }
    }
  }

  /** Releases a table's held changes. The table fails if they still wait for a load. */
  void release(int index, ChangeListener listener) {
    JoinedLogTable table = byIndex.get(index);
    if (table != null && stopHolding(table)) {
      // The reference row may have been written in the same transaction, so wait until queries see
      // that.
      log.awaitNoted();
      attempt(table, table::release, listener);
    }
  }

  void reportDroppedRows(ChangeListener listener) {
    byIndex.stream().filter(Objects::nonNull).forEach(table -> table.report(listener));
  }

  /** Does work for one table. Returns false if that has failed, and the table with it. */
  boolean attempt(JoinedLogTable table, Runnable work, ChangeListener listener) {
    try {
      work.run();
      return true;
    } catch (UrutauException e) {
      remove(table.index());
      listener.failed(table.index(), e);
      return false;
    }
  }

  private boolean stopHolding(JoinedLogTable table) {
    boolean held = holding.remove(table);
    if (held) {
      heldBytes -= table.heldBytes();
    }
    return held;
  }
}
