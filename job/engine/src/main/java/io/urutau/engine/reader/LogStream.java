package io.urutau.engine.reader;

import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One open log reader with the tables that it follows. An epoch has a main stream, and further
 * streams while tables catch up. Only one thread uses a stream.
 */
final class LogStream {
  /** While the log is busy, commands and commit boundaries are seen to only this often. */
  private static final long PAUSE_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private static final long KEEP_ALIVE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Is told what a stream does, on the stream's thread. */
  interface StreamListener {
    default void afterRead(boolean idle) {}

    /** Is called about once a second while the log is not being read. */
    default void whileWaiting() {}

    default void beforeBoundary() {}

    void boundarySent(WorkerReport.BoundarySent boundary);
  }

  private final LogReader log;
  private final ChangeRouter router;
  private final StreamListener listener;
  private final BoundaryScheduler scheduler;
  private final BoundarySender sender;
  private long lastPauseNanos = System.nanoTime();
  private long lastKeepAliveNanos = lastPauseNanos - KEEP_ALIVE_NANOS;
  private boolean idle;
  private boolean windowFull;

  /**
   * A failure of the connection that came up while a table was at work, and is not that table's.
   */
  private @Nullable UrutauException broken;

  /** {@code tables} are those that the log was opened with, in the same order. */
  LogStream(
      ReaderContext context,
      LogReader log,
      List<TableReader> tables,
      Function<ChangeRouter, StreamListener> listeners) {
    this.log = log;
    router = new ChangeRouter(context, log, this::keepAlive);
    listener = listeners.apply(router);
    scheduler =
        new BoundaryScheduler(
            context.run().plan().commitInterval(), System::nanoTime, context::nextBoundary);
    sender = new BoundarySender(context, router, listener);
    tables.forEach(router::add);
  }

  static List<FollowedTable> toFollow(Collection<TableReader> tables) {
    return tables.stream().map(reader -> reader.table().toFollow()).toList();
  }

  LogReader log() {
    return log;
  }

  ChangeRouter router() {
    return router;
  }

  BoundaryScheduler scheduler() {
    return scheduler;
  }

  /**
   * Reads a little of the log, or waits a little if too much is uncommitted.
   *
   * @return whether the stream is between transactions, and it is time for its other work
   */
  boolean read() throws InterruptedException {
    if (broken != null) {
      throw broken;
    }
    if (isWaiting()) {
      TimeUnit.NANOSECONDS.sleep(PAUSE_EVERY_NANOS);
      keepAlive();
      return true;
    }
    idle = !log.read(router);
    listener.afterRead(idle);
    return !log.inTransaction()
        && (idle || log.wantsCheck() || System.nanoTime() - lastPauseNanos >= PAUSE_EVERY_NANOS);
  }

  /** Lets go of the tables that have stopped, and sends a commit boundary if one is due. */
  void sendBoundaryIfDue() throws InterruptedException {
    for (TableReader reader :
        router.tables().stream().filter(each -> each.table().isLeaving()).toList()) {
      remove(reader);
      reader.close();
    }
    if (!isWaiting()) {
      scheduler.sendIfDue(sender, idle);
    }
    windowFull =
        router.tables().stream()
            .anyMatch(reader -> reader.table().window().size() >= CommitWindow.FULL);
    lastPauseNanos = System.nanoTime();
  }

  /** Has the source report what has happened outside its log. Call this between transactions. */
  void check() {
    sender.check();
  }

  /** Adds tables. Call this between transactions. */
  void follow(List<TableReader> tables) {
    log.follow(toFollow(tables));
    tables.forEach(router::add);
  }

  /** Takes a table out of this stream, and leaves the table itself as it is. */
  void remove(TableReader reader) {
    router.remove(reader);
    scheduler.forget(reader.table().id());
  }

  /** Keeps the source from closing the connection while the log is not being read. */
  void keepAlive() {
    if (broken == null && System.nanoTime() - lastKeepAliveNanos >= KEEP_ALIVE_NANOS) {
      lastKeepAliveNanos = System.nanoTime();
      try {
        log.keepAlive();
        listener.whileWaiting();
      } catch (UrutauException e) {
        broken = e;
      }
    }
  }

  private boolean isWaiting() {
    return windowFull || scheduler.hasFinished();
  }
}
