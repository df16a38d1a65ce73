package io.urutau.verify;

import io.urutau.error.UrutauException;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Reads the log on its own thread while tables are being compared, and records what happens to each
 * of them meanwhile.
 */
final class LogObserver implements ChangeListener, AutoCloseable {
  private final LogReader log;
  private final LogPosition start;
  private final List<ObservedTableChanges> tables;
  private final AtomicReference<@Nullable SealRequest> pendingSeal = new AtomicReference<>();
  private final CompletableFuture<Void> ended;
  private volatile boolean closing;

  private record SealRequest(int table, LogPosition mark, CompletableFuture<Void> done) {}

  /** Starts to read. The observer closes the log and the tables' changes when it is closed. */
  LogObserver(LogReader log, List<ObservedTableChanges> tables) {
    this.log = log;
    this.tables = tables;
    start = log.position();
    ended = ParallelTasks.start(this::read);
  }

  TableComparison comparison(int table) {
    return tables.get(table).comparison();
  }

  /** The position from which the observer sees every change. */
  LogPosition start() {
    return start;
  }

  /**
   * Waits until the log has passed {@code mark}, stops recording for the table, and returns its
   * changes.
   */
  ObservedTableChanges seal(int table, LogPosition mark) throws InterruptedException {
    SealRequest seal = new SealRequest(table, mark, new CompletableFuture<>());
    pendingSeal.set(seal);
    ParallelTasks.await(CompletableFuture.anyOf(seal.done(), ended));
    return tables.get(table);
  }

  @Override
  public void close() {
    closing = true;
    ended.exceptionally(ignored -> null).join();
    tables.forEach(ObservedTableChanges::close);
  }

  private void read() {
    try (log) {
      while (!closing) {
        log.read(this);
        SealRequest seal = pendingSeal.get();
        if (seal != null && !log.inTransaction() && log.position().covers(seal.mark())) {
          log.checkUnlogged(this);
          if (!log.isExact(seal.table())) {
            notComparable(seal.table(), "it was being altered");
          }
          tables.get(seal.table()).seal();
          pendingSeal.set(null);
          seal.done().complete(null);
        }
      }
    } catch (InterruptedException e) {
      throw new CompletionException(e);
    }
  }

  @Override
  public void insert(int table, Row row) {
    tables.get(table).change(null, row);
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    tables.get(table).change(before, after);
  }

  @Override
  public void delete(int table, Row before) {
    tables.get(table).change(before, null);
  }

  @Override
  public void truncate(int table) {
    notComparable(table, "it was truncated");
  }

  @Override
  public void evolved(int table, SourceTable next, @Nullable Row oldRows) {
    if (!tables.get(table).fits(next)) {
      notComparable(table, "its columns changed");
    }
  }

  @Override
  public void rewritten(int table, String what) {
    notComparable(table, what);
  }

  @Override
  public void cascaded(int table, String what) {
    notComparable(table, what);
  }

  @Override
  public void dropped(int table) {
    notComparable(table, "it was dropped");
  }

  @Override
  public void altered(int table, String what) {
    notComparable(table, what);
  }

  @Override
  public void failed(int table, UrutauException error) {
    notComparable(table, "its log has a change that cannot be read: " + error.getMessage());
  }

  private void notComparable(int table, String what) {
    tables.get(table).notComparable("since the lake's snapshot, " + what);
  }
}
