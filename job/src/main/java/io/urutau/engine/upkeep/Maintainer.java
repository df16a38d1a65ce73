package io.urutau.engine.upkeep;

import io.urutau.engine.Run;
import io.urutau.engine.Threads;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.journal.Log;
import io.urutau.journal.Milestone;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.plan.Tick;
import io.urutau.sink.Sink;
import io.urutau.sink.Upkeep;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The one task that maintains a run's tables. It needs nothing of the source, so it goes on between
 * epochs. Each kind of tick has threads of its own.
 */
public final class Maintainer implements AutoCloseable {
  private static final Log LOG = Log.of(Maintainer.class);

  /** So that one large table does not keep all others waiting. */
  private static final int THREADS_PER_KIND = 2;

  /** A run that never lives as long as an interval gets its passes too. */
  private static final Duration LATEST_FIRST_TICK = Duration.ofMinutes(2);

  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);

  private final Run run;
  private final Sink sink;
  private final Consumer<News> news;
  private final Set<TableName> tables = new HashSet<>();
  private final Map<String, ScheduledThreadPoolExecutor> threads = new HashMap<>();
  private volatile boolean closed;

  public Maintainer(Run run, Sink sink, Consumer<News> news) {
    this.run = run;
    this.sink = sink;
    this.news = news;
  }

  /** Takes on the tables that are new. Only the pipeline's owner opens an epoch. */
  public void obey(Order order) {
    if (order instanceof Order.Open open) {
      Stream.concat(
              run.plan().routes().stream(), open.epoch().tables().stream().map(Epoch.Table::route))
          .filter(route -> tables.add(route.target()))
          .forEach(route -> route.policies().maintenance().forEach(tick -> start(route, tick)));
    }
  }

  /** Gives the passes a moment to delete the files that they have begun. */
  @Override
  public void close() {
    closed = true;
    threads.values().forEach(ScheduledThreadPoolExecutor::shutdownNow);
    long deadline = System.nanoTime() + CLOSE_PATIENCE.toNanos();
    try {
      for (ScheduledThreadPoolExecutor pool : threads.values()) {
        pool.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    sink.close();
  }

  private void start(Route route, Tick tick) {
    TableName table = route.target();

    Upkeep upkeep = sink.openUpkeep(route, tick);
    Runnable work =
        () -> {
          Pass pass = Pass.of(upkeep);
          if (!closed) {
            news.accept(
                new News.Maintained(table, tick, !pass.wasPutOff(), pass.counts(), pass.trouble()));
          }
          if (!pass.counts().isEmpty()) {
            LOG.step(Milestone.MAINTENANCE, table, "{}: {}", tick.name(), pass.describe(tick));
          }
          pass.rethrow();
        };
    String worker = run.plan().pipeline() + "-" + table + "-" + tick.name();
    new Ticker(worker, run.id(), tick.interval(), run.tickMaxRetries(), work)
        .repeatOn(
            threads.computeIfAbsent(
                tick.name(),
                kind ->
                    new ScheduledThreadPoolExecutor(
                        THREADS_PER_KIND,
                        Threads.named(kind),
                        new ThreadPoolExecutor.DiscardPolicy())),
            Collections.min(List.of(tick.interval(), LATEST_FIRST_TICK)),
            () -> closed);
  }
}
