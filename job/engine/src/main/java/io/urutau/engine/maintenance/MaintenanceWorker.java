package io.urutau.engine.maintenance;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.TableMaintenance;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Schedules the maintenance tasks of all of a run's tables. It does not use the source, so it goes
 * on between epochs. Each kind of task, such as compaction, has threads of its own.
 */
public final class MaintenanceWorker implements AutoCloseable {
  private static final Log LOG = Log.of(MaintenanceWorker.class);

  /** More than one, so that one large table does not keep all the others waiting. */
  private static final int THREADS_PER_KIND = 2;

  /**
   * The first table has its first pass this soon at the latest, so that a run that is shorter than
   * a task's interval also gets maintenance.
   */
  private static final Duration MAX_FIRST_DELAY = Duration.ofMinutes(2);

  /** Tables that come together take turns this far apart, or closer if the interval needs that. */
  private static final Duration BETWEEN_TABLES = Duration.ofMillis(250);

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final PipelineRun run;
  private final Sink sink;
  private final Consumer<TelemetryEvent> telemetry;
  private final Map<TableName, List<PeriodicTaskRunner>> tables = new HashMap<>();
  private final Map<String, ScheduledThreadPoolExecutor> threads = new HashMap<>();
  private volatile boolean closed;

  public MaintenanceWorker(PipelineRun run, Sink sink, Consumer<TelemetryEvent> telemetry) {
    this.run = run;
    this.sink = sink;
    this.telemetry = telemetry;
  }

  /**
   * Starts the tasks of the tables that are new in the list, and stops those of the tables that
   * have left it. Only the pipeline's owner sends the list, so nothing is maintained before the run
   * has claimed the pipeline.
   */
  public void execute(WorkerCommand command) {
    if (command instanceof WorkerCommand.MaintainTables maintain) {
      Set<TableName> gone = new HashSet<>(tables.keySet());
      List<TableRoute> added =
          maintain.routes().stream().filter(route -> !gone.remove(route.target())).toList();
      gone.forEach(
          table ->
              Objects.requireNonNull(tables.remove(table)).forEach(PeriodicTaskRunner::cancel));
      for (int turn = 0; turn < added.size(); turn++) {
        TableRoute route = added.get(turn);
        List<PeriodicTaskRunner> runners = new ArrayList<>();
        for (MaintenanceTask task : route.policies().maintenance()) {
          runners.add(start(route, task, firstDelay(task.interval(), turn, added.size())));
        }
        tables.put(route.target(), runners);
      }
    }
  }

  /** Spreads the first passes of tables that come together, and with them all later passes. */
  static Duration firstDelay(Duration interval, int turn, int count) {
    Duration step = Collections.min(List.of(BETWEEN_TABLES, interval.dividedBy(count)));
    return Collections.min(List.of(interval, MAX_FIRST_DELAY)).plus(step.multipliedBy(turn));
  }

  /**
   * Interrupts the running passes, and gives them a few seconds to delete their unfinished files.
   */
  @Override
  public void close() {
    closed = true;
    threads.values().forEach(ScheduledThreadPoolExecutor::shutdownNow);
    long deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos();
    try {
      for (ScheduledThreadPoolExecutor pool : threads.values()) {
        pool.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    sink.close();
  }

  private PeriodicTaskRunner start(TableRoute route, MaintenanceTask task, Duration delay) {
    TableName table = route.target();
    TableMaintenance tableMaintenance = sink.openMaintenance(route, task);
    Runnable work =
        () -> {
          MaintenancePassResult pass = MaintenancePassResult.of(tableMaintenance);
          if (!closed) {
            telemetry.accept(
                new TelemetryEvent.Maintained(
                    table, task, !pass.wasPostponed(), pass.counts(), pass.problem()));
          }
          if (!pass.counts().isEmpty()) {
            LOG.lifecycle(
                LifecycleEventType.MAINTENANCE, table, "{}: {}", task.name(), pass.describe(task));
          }
          pass.rethrow();
        };
    String worker = run.plan().pipeline() + "-" + table + "-" + task.name();
    PeriodicTaskRunner runner =
        new PeriodicTaskRunner(worker, run.id(), task.interval(), run.taskMaxRetries(), work);
    runner.repeatOn(
        threads.computeIfAbsent(task.name(), MaintenanceWorker::newPool), delay, () -> closed);
    return runner;
  }

  private static ScheduledThreadPoolExecutor newPool(String kind) {
    ScheduledThreadPoolExecutor pool =
        new ScheduledThreadPoolExecutor(
            THREADS_PER_KIND, DaemonThreads.named(kind), new ThreadPoolExecutor.DiscardPolicy());
    pool.setRemoveOnCancelPolicy(true);
    return pool;
  }
}
