package io.urutau.engine.reader;

import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells the monitor how far the main log stream has been read, and the coordinator of each of its
 * commit boundaries. Only that stream's thread uses it.
 */
final class ProgressReporter implements LogStream.StreamListener {
  private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /**
   * A reader counts as caught up only if its last transaction is this recent. If it is idle just
   * after an older one, it has met a pause in a backlog and not the backlog's end.
   */
  private static final Duration RECENT = Duration.ofSeconds(5);

  private final ReaderContext context;
  private final LogReader log;
  private final ChangeRouter router;
  private long lastReportNanos = System.nanoTime();
  private Optional<Instant> lastCommit = Optional.empty();
  private @Nullable Instant asOf;
  private boolean wasIdle;
  private long lastHeadCheckNanos = lastReportNanos - INTERVAL_NANOS;

  /** Where the server's log ended at {@code headAt}, until the reader has reached that position. */
  private Optional<LogPosition> head = Optional.empty();

  private Instant headAt = Instant.EPOCH;

  /** The reader has read everything that the server's log held at this time. */
  private Instant reachedAt = Instant.EPOCH;

  ProgressReporter(ReaderContext context, ChangeRouter router) {
    this.context = context;
    this.log = router.log();
    this.router = router;
  }

  /** Called after each read of the log. {@code idle} says that there was nothing to read. */
  @Override
  public void afterRead(boolean idle) {
    wasIdle |= idle;
    if (!log.inTransaction() && System.nanoTime() - lastHeadCheckNanos >= INTERVAL_NANOS) {
      checkHead();
    }
    reportIfDue();
  }

  @Override
  public void whileWaiting() {
    reportIfDue();
  }

  @Override
  public void boundarySent(WorkerReport.BoundarySent boundary) {
    context.report(boundary);
  }

  private void reportIfDue() {
    if (System.nanoTime() - lastReportNanos >= INTERVAL_NANOS) {
      Instant now = Instant.now();
      Optional<Instant> fresh =
          log.commitTime().filter(time -> !lastCommit.equals(Optional.of(time)));
      boolean caughtUp =
          wasIdle
              && reachedAt.plus(RECENT).isAfter(now)
              && fresh.map(time -> time.plus(RECENT).isAfter(now)).orElse(!log.inTransaction());
      asOf = caughtUp ? now : fresh.orElse(asOf);
      lastCommit = log.commitTime();
      wasIdle = false;
      lastReportNanos = System.nanoTime();
      context.sendTelemetry(
          new TelemetryEvent.ReaderProgress(
              context.epoch(), asOf, caughtUp, router.takeDecoded(), router.openBatches()));
    }
  }

  /** Reports the changes that the next commit boundary is about to close. */
  @Override
  public void beforeBoundary() {
    context.sendTelemetry(
        new TelemetryEvent.ReaderProgress(
            context.epoch(), null, false, router.takeDecoded(), router.openBatches()));
  }

  private void checkHead() {
    lastHeadCheckNanos = System.nanoTime();
    if (head.map(router::hasReached).orElse(true)) {
      reachedAt = headAt;
      headAt = Instant.now();
      head = log.head();
    }
  }
}
