package io.urutau.engine.enrich;

import io.urutau.error.UrutauException;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.DeadLetter;
import io.urutau.source.ForwardingChangeListener;
import io.urutau.source.SourceTable;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Joins or holds each changed row of a log reader's tables, and blames an error on the table that
 * had it. Any other event, such as a TRUNCATE, first releases the table's held rows, so that the
 * order is kept.
 */
final class JoiningListener extends ForwardingChangeListener {
  private final JoinedLogTables tables;
  private final ChangeListener listener;

  JoiningListener(JoinedLogTables tables, ChangeListener listener) {
    super(
        listener,
        index -> {
          tables.release(index, listener);
          return index;
        });
    this.tables = tables;
    this.listener = listener;
  }

  @Override
  public void insert(int index, Row row) {
    put(index, true, null, row);
  }

  @Override
  public void update(int index, @Nullable Row before, Row after) {
    put(index, false, before, after);
  }

  @Override
  public void delete(int index, Row before) {
    JoinedLogTable table = tables.find(index);
    if (table != null) {
      take(table, () -> table.delete(before, listener));
    }
  }

  @Override
  public void skippedDelete(int index) {
    listener.skippedDelete(index);
  }

  @Override
  public void deadLetter(int index, DeadLetter letter) {
    listener.deadLetter(index, letter);
  }

  @Override
  public void evolved(int index, SourceTable next, @Nullable Row oldRows) {
    tables.release(index, listener);
    JoinedLogTable table = tables.find(index);
    if (table != null) {
      SourceTable joined = table.withJoinedColumns(next);
      if (tables.attempt(table, () -> table.redefine(joined, listener), listener)) {
        listener.evolved(index, joined, oldRows);
      }
    }
  }

  @Override
  public boolean renamed(int index, SourceTable next) {
    tables.release(index, listener);
    JoinedLogTable table = tables.find(index);
    return table != null && listener.renamed(index, table.withJoinedColumns(next));
  }

  @Override
  public void failed(int index, UrutauException error) {
    tables.remove(index);
    listener.failed(index, error);
  }

  private void put(int index, boolean insert, @Nullable Row before, Row after) {
    JoinedLogTable table = tables.find(index);
    if (table != null) {
      take(table, () -> table.put(insert, before, after, listener));
    }
  }

  /** {@code change} returns whether it was held back. */
  private void take(JoinedLogTable table, BooleanSupplier change) {
    long bytes = table.heldBytes();
    boolean held;
    try {
      held = change.getAsBoolean();
    } catch (UrutauException e) {
      failed(table.index(), e);
      return;
    }
    if (held) {
      tables.noteHeld(table, table.heldBytes() - bytes, listener);
    }
  }
}
