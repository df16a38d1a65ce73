package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import org.jspecify.annotations.Nullable;

/** Reads the binlog to find out whether a table had no change between two positions. */
public final class UnchangedTableCheck implements ChangeListener {
  private boolean changed;

  private UnchangedTableCheck() {}

  /**
   * Reads {@code log} through {@code end}, and returns whether it had no change. The reader must
   * follow only the table in question.
   */
  public static boolean isUnchangedThrough(LogReader log, LogPosition end)
      throws InterruptedException {
    UnchangedTableCheck listener = new UnchangedTableCheck();
    while (!listener.changed && (log.inTransaction() || !log.position().covers(end))) {
      log.read(listener);
    }
    return !listener.changed;
  }

  @Override
  public void insert(int table, Row row) {
    changed = true;
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    changed = true;
  }

  @Override
  public void delete(int table, Row before) {
    changed = true;
  }

  @Override
  public void truncate(int table) {
    changed = true;
  }

  @Override
  public void evolved(int table, SourceTable next, @Nullable Row oldRows) {
    changed = true;
  }

  @Override
  public void rewritten(int table, String what) {
    changed = true;
  }

  @Override
  public void cascaded(int table, String what) {
    changed = true;
  }

  @Override
  public void dropped(int table) {
    changed = true;
  }

  @Override
  public void altered(int table, String what) {
    changed = true;
  }

  @Override
  public void failed(int table, UrutauException error) {
    changed = true;
  }
}
