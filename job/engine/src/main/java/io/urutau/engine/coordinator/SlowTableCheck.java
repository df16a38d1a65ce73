package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the tables whose commits fail or crawl while the destination works for the others. On the
 * main log stream they would hold the pipeline's position back, and in the end make the log wait.
 *
 * <p>The writes of the pipeline record show whether the destination works. No table is blamed
 * during an outage, or right after one.
 */
final class SlowTableCheck {
  /** Longer than the longest wait between two attempts at a commit. */
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** If more tables than this lag, the destination is slow as a whole, and the log should wait. */
  private static final int MOST_LAGGING = 8;

  private final Map<TableGeneration, FailingCommit> failing = new HashMap<>();
  private List<TableGeneration> lagging = List.of();
  private Instant lastOutage = Instant.EPOCH;

  private record FailingCommit(Instant since, UrutauException error) {}

  void onBoundary(WorkerReport.BoundarySent boundary) {
    lagging = boundary.lagging();
  }

  void onRetry(WorkerReport.CommitRetried retry, Instant now) {
    failing.merge(
        retry.table(),
        new FailingCommit(now, retry.error()),
        (first, next) -> new FailingCommit(first.since(), next.error()));
  }

  /** Notes that the table has committed, or has been closed. */
  void forget(TableGeneration table) {
    failing.remove(table);
  }

  /** Notes that the pipeline record could not be written. */
  void onOutage(Instant now) {
    lastOutage = now;
  }

  /**
   * Returns the last error of each table that has failed to commit for long. Call this after a
   * heartbeat.
   */
  Map<TableGeneration, UrutauException> failed(Instant now) {
    Map<TableGeneration, UrutauException> found = new HashMap<>();
    failing.forEach(
        (table, commit) -> {
          if (isOld(lastOutage, now) && (isOld(commit.since(), now) || lagging.contains(table))) {
            found.put(table, commit.error());
          }
        });
    return found;
  }

  /** Returns the tables that are too slow for the main stream. Call this after a heartbeat. */
  List<TableGeneration> tooSlow(long runningTables, Instant now) {
    return isOld(lastOutage, now)
            && lagging.size() <= MOST_LAGGING
            && lagging.size() < runningTables
        ? lagging
        : List.of();
  }

  private static boolean isOld(Instant time, Instant now) {
    return time.plus(PATIENCE).isBefore(now);
  }
}
