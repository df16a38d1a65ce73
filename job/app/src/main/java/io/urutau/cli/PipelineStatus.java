package io.urutau.cli;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import java.time.Instant;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/**
 * The state of a pipeline and its tables, as {@code urutau status} reads it from the destination.
 * The owner and the heartbeat are null before the first run. The components' names are the keys of
 * {@code status --json}.
 *
 * @param skipped the source tables that a wildcard matches but that get no target
 * @param lastError the error that ended the owning run, or the one before it
 */
record PipelineStatus(
    String pipeline,
    @Nullable String owner,
    @Nullable Instant heartbeat,
    List<TableStatus> tables,
    List<SkippedMatch> skipped,
    PipelineRecord.@Nullable RunError lastError) {
  /** How many targets are looked up at once. A lookup mostly waits for the destination. */
  private static final int THREADS = 16;

  /** After this many temporary errors in a row, the remaining targets are not tried. */
  private static final int OUTAGE_AFTER = THREADS;

  record SkippedMatch(String source, StoredError error) {}

  static PipelineStatus read(PipelinePlan plan) {
    try (Sink sink = PipelineRun.of(plan, false).openSink()) {
      PipelineRecord record = sink.record().orElse(null);
      // A user's request can create the record before the first run, and it then has no owner.
      Optional<PipelineRecord> owned =
          Optional.ofNullable(record).filter(found -> found.heartbeat().isAfter(Instant.EPOCH));
      return new PipelineStatus(
          plan.pipeline(),
          owned.map(PipelineRecord::owner).orElse(null),
          owned.map(PipelineRecord::heartbeat).orElse(null),
          tables(sink, MatchedTables.recorded(plan, record), record),
          owned.stream()
              .flatMap(found -> new TreeMap<>(found.skipped()).entrySet().stream())
              .map(match -> new SkippedMatch(match.getKey(), match.getValue()))
              .toList(),
          owned.map(PipelineRecord::lastError).orElse(null));
    }
  }

  private static List<TableStatus> tables(
      Sink sink, List<TableRoute> routes, @Nullable PipelineRecord record) {
    Deque<UrutauException> outages = new ConcurrentLinkedDeque<>();
    ExecutorService pool = Executors.newFixedThreadPool(THREADS, DaemonThreads.named("status"));
    try {
      List<CompletableFuture<TableStatus>> lookups =
          routes.stream()
              .map(
                  route ->
                      CompletableFuture.supplyAsync(
                          () -> table(sink, route, record, outages), pool))
              .toList();
      return lookups.stream().map(CompletableFuture::join).toList();
    } finally {
      pool.shutdownNow();
    }
  }

  /** {@code outages} holds the temporary errors since the last lookup that succeeded. */
  private static TableStatus table(
      Sink sink,
      TableRoute route,
      @Nullable PipelineRecord record,
      Deque<UrutauException> outages) {
    UrutauException last = outages.peekLast();
    if (last != null && outages.size() >= OUTAGE_AFTER) {
      return TableStatus.unreadable(route, record, last);
    }
    try {
      TableStatus status = TableStatus.read(sink, route, record);
      outages.clear();
      return status;
    } catch (UrutauException e) {
      if (e.retryable() && e.concernsPipeline()) {
        outages.add(e);
      }
      return TableStatus.unreadable(route, record, e);
    } catch (RuntimeException e) {
      return TableStatus.unreadable(route, record, EngineCodes.UNEXPECTED.error(e));
    }
  }
}
