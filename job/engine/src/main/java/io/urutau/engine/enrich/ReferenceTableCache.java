package io.urutau.engine.enrich;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.concurrent.QueryTimer;
import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.maintenance.PeriodicTaskRunner;
import io.urutau.error.UrutauException;
import io.urutau.plan.ReferenceJoin;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.QuerySource;
import io.urutau.source.Source;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Holds the reference tables that one worker has needed so far, and refreshes each in the
 * background. Any thread may use it.
 */
final class ReferenceTableCache implements AutoCloseable {
  /** Tables start together, so they all wait this long for a reference that is locked. */
  private static final Duration DESCRIBE_PATIENCE = Duration.ofSeconds(10);

  private final PipelineRun run;
  private final Source pipelineSource;
  private final Map<SourcePlan, Source> databases = new ConcurrentHashMap<>();
  private final Map<ReferenceUse, CompletableFuture<ReferenceTable>> loads =
      new ConcurrentHashMap<>();
  private final Map<Map.Entry<ReferenceJoin, Integer>, List<Column>> described =
      new ConcurrentHashMap<>();
  private final Map<ReferenceUse, List<Column>> keyColumns = new ConcurrentHashMap<>();
  private final Map<ReferenceJoin, QueryTimer> timers = new ConcurrentHashMap<>();
  private final ScheduledThreadPoolExecutor refreshThreads =
      new ScheduledThreadPoolExecutor(
          2, DaemonThreads.named("enrich"), new ThreadPoolExecutor.DiscardPolicy());

  /** Each first load has a thread of its own, so that one that hangs delays no other. */
  private final ExecutorService loadThreads =
      Executors.newCachedThreadPool(DaemonThreads.named("enrich-load"));

  private record ReferenceUse(ReferenceJoin join, List<Column> added) {}

  /**
   * Creates an empty cache. A reference without a URI of its own is read from {@code
   * pipelineSource}.
   */
  ReferenceTableCache(PipelineRun run, Source pipelineSource) {
    this.run = run;
    this.pipelineSource = pipelineSource;
  }

  /**
   * Returns the columns that the join with this index adds to a new copy. If the reference fails
   * and was described before, this returns the earlier columns, so that the failure does not keep
   * its table from starting.
   */
  List<Column> describe(ReferenceJoin join, int index) {
    Map.Entry<ReferenceJoin, Integer> key = Map.entry(join, index);
    List<Column> known = described.get(key);
    try {
      List<Column> added =
          timers
              .computeIfAbsent(join, unused -> new QueryTimer(DESCRIBE_PATIENCE))
              .limit(() -> ReferenceTable.describe(join, index, queries(join)))
              .orElseThrow(() -> EnrichCodes.QUERY_HANGS.error(join.name()));
      testLoad(join, added);
      described.put(key, added);
      return added;
    } catch (UrutauException e) {
      if (known == null) {
        throw e;
      }
      return known;
    }
  }

  /**
   * Loads a reference once, to find errors such as a repeated key, and does not keep its rows.
   * Returns the reference's columns that the join is on.
   */
  List<Column> testLoad(ReferenceJoin join, List<Column> added) {
    ReferenceUse use = new ReferenceUse(join, added);
    List<Column> columns = keyColumns.get(use);
    if (columns == null) {
      columns = new ReferenceTable(join, queries(join), added).refresh().keyColumns();
      keyColumns.put(use, columns);
    }
    return columns;
  }

  /**
   * Loads a table's references in the background, unless they are loaded. Each is then refreshed
   * until this cache is closed. A load that has failed is tried again.
   *
   * @param table already includes the columns that the joins add
   */
  ReferenceLoads load(TableRoute route, TableSchema table) {
    List<CompletableFuture<ReferenceTable>> all = new ArrayList<>();
    for (ReferenceJoin join : route.input().enrichments()) {
      all.add(
          loads.compute(
              new ReferenceUse(join, ReferenceTable.addedTo(table, all.size())),
              (use, earlier) ->
                  earlier == null || earlier.isCompletedExceptionally()
                      ? CompletableFuture.supplyAsync(() -> loadAndKeepFresh(use), loadThreads)
                      : earlier));
    }
    return new ReferenceLoads(all);
  }

  private ReferenceTable loadAndKeepFresh(ReferenceUse use) {
    ReferenceJoin join = use.join();
    ReferenceTable reference = new ReferenceTable(join, queries(join), use.added());
    reference.refresh();
    String worker = run.plan().pipeline() + "-" + join.name() + "-refresh";
    new PeriodicTaskRunner(
            worker, run.id(), join.refresh(), run.taskMaxRetries(), reference::refresh)
        .repeatOn(refreshThreads, join.refresh(), refreshThreads::isShutdown);
    return reference;
  }

  @Override
  public void close() {
    loadThreads.shutdownNow();
    refreshThreads.shutdownNow();
    databases.values().forEach(Source::close);
  }

  private QuerySource queries(ReferenceJoin join) {
    Source source =
        join.database() == null
            ? pipelineSource
            : databases.computeIfAbsent(join.database(), InstalledDrivers::source);
    return source
        .queries()
        .orElseThrow(() -> EngineCodes.NO_QUERIES.error(run.plan().source().kind()));
  }
}
