package io.urutau.cli;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.MatchedTables;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.Sink;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state of a pipeline and its tables, as {@code urutau status} reads it from the destination.
 * The owner and the heartbeat are null before the first run. The components' names are the keys of
 * {@code status --json}.
 *
 * @param consistentTag the newest tag that all streaming tables have; null if there is none
 * @param skipped the source tables that a wildcard matches but that get no target
 * @param lastError the error that ended the owning run, or the one before it
 */
record PipelineStatus(
    String pipeline,
    @Nullable String owner,
    @Nullable Instant heartbeat,
    List<TableStatus> tables,
    @Nullable String consistentTag,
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
      List<TableRoute> routes = MatchedTables.recorded(plan, record);
      List<TableStatus> tables = tables(sink, routes, record);
      return new PipelineStatus(
          plan.pipeline(),
          owned.map(PipelineRecord::owner).orElse(null),
          owned.map(PipelineRecord::heartbeat).orElse(null),
          tables,
          sink.consistentTags()
              .flatMap(tags -> newestCommonTag(tags, routes, tables, record))
              .orElse(null),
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
    return lookUp(routes, route -> table(sink, route, record, outages));
  }

  /** Returns empty if a streaming table cannot be read, since its tags are then unknown. */
  private static Optional<String> newestCommonTag(
      ConsistentTags tags,
      List<TableRoute> routes,
      List<TableStatus> tables,
      @Nullable PipelineRecord record) {
    List<TableRoute> streaming = new ArrayList<>();
    for (int i = 0; i < routes.size(); i++) {
      PipelineRecord.RecordedTable listed = PipelineRecord.recordedTable(record, routes.get(i));
      if (listed != null && listed.snapshot() != null) {
        if (tables.get(i).unreadable() != null) {
          return Optional.empty();
        }
        streaming.add(routes.get(i));
      }
    }
    List<SortedSet<String>> names = lookUp(streaming, tags::list);
    return names.stream()
        .limit(1)
        .flatMap(Collection::stream)
        .filter(name -> names.stream().allMatch(ofTable -> ofTable.contains(name)))
        .max(Comparator.naturalOrder());
  }

  private static <T> List<T> lookUp(List<TableRoute> routes, Function<TableRoute, T> lookup) {
    ExecutorService pool = Executors.newFixedThreadPool(THREADS, DaemonThreads.named("status"));
    try {
      List<CompletableFuture<T>> lookups =
          routes.stream()
              .map(route -> CompletableFuture.supplyAsync(() -> lookup.apply(route), pool))
              .toList();
      return lookups.stream().map(CompletableFuture::join).toList();
    } catch (CompletionException e) {
      throw e.getCause() instanceof UrutauException coded ? coded : e;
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
