package io.urutau.engine.control;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.coordinator.EventLoop;
import io.urutau.engine.coordinator.RunCoordinator;
import io.urutau.engine.coordinator.WorkerRole;
import io.urutau.engine.monitoring.MetricHistory;
import io.urutau.engine.monitoring.RecentLogEntries;
import io.urutau.engine.monitoring.RestartHistory;
import io.urutau.engine.monitoring.RunMonitor;
import io.urutau.engine.monitoring.RunStatusView;
import io.urutau.engine.monitoring.WorkerRoster;
import io.urutau.engine.monitoring.WorkerSupervisor;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.logging.LogContext;
import io.urutau.logging.LogEntry;
import io.urutau.metrics.MetricTotal;
import io.urutau.metrics.MetricTotals;
import io.urutau.plan.TableName;
import java.io.Serializable;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Receives what happens to a run's tasks, and passes it to the run's coordinator and to its
 * monitoring. Monitoring has a thread of its own, because the coordinator's thread can wait long
 * for a server. Any thread may call this class.
 */
public final class RunController implements AutoCloseable {
  private static final Log LOG = Log.of(RunController.class);
  private static final int MAX_TOTALS_PER_SECOND = 2_000;
  private static final long CLOSE_TIMEOUT_SECONDS = 2;

  /** The time that tasks get to end after they are told to. */
  private static final Duration TASK_SHUTDOWN_TIME = Duration.ofSeconds(10);

  private final PipelineRun run;
  private final InstantSource clock = InstantSource.system();
  private final MetricTotals totals = new MetricTotals();
  private final MetricHistory history = new MetricHistory();
  private final RecentLogEntries recent;
  private final WorkerSupervisor supervisor;
  private final RunMonitor monitor;
  private final EventLoop monitorLoop;
  private final EventLoop.Scope monitorScope;
  private final RunCoordinator coordinator;
  private final List<TelemetryExporter> exporters = new CopyOnWriteArrayList<>();
  private volatile Consumer<String> restarter = reason -> {};
  private volatile RunStatusView view;
  private volatile boolean listening;
  private final AtomicBoolean started = new AtomicBoolean();

  /**
   * The connection to the committer that puts the metric totals into Flink's registry. Only the
   * monitoring thread uses it.
   */
  private @Nullable Consumer<WorkerCommand> metricsCommitter;

  public RunController(PipelineRun run) {
    this.run = run;
    LogContext logContext =
        run.logContext("coordinator", entry -> onTelemetry(0, new TelemetryEvent.Logged(entry)));
    monitorLoop =
        new EventLoop("watch", logContext, failure -> LOG.debug("monitoring failed", failure));
    monitorScope = monitorLoop.newScope();
    coordinator = new RunCoordinator(run, logContext, telemetry -> onTelemetry(0, telemetry));
    recent = new RecentLogEntries(run.monitoring().log());
    WorkerRoster roster = new WorkerRoster(run.plan());
    supervisor =
        new WorkerSupervisor(run.monitoring().limits(), roster, totals, clock, new JobActions());
    monitor = new RunMonitor(run, roster, supervisor, totals, clock);
    view = monitor.view();
  }

  /** Starts the run, unless it has started already. */
  @SuppressWarnings("FutureReturnValueIgnored") // It only hands the error on.
  public void start(List<TelemetryExporter> all) {
    if (started.getAndSet(true)) {
      return;
    }
    exporters.addAll(all);
    coordinator.stopped().thenAccept(error -> monitorScope.soon(() -> failed(error)));
    monitorScope.soon(
        () ->
            LOG.lifecycle(
                LifecycleEventType.JOB_STARTED,
                Map.of("pipeline", run.plan().pipeline()),
                "run {} of pipeline {} has started",
                run.id(),
                run.plan().pipeline()));
    coordinator.first(() -> all.forEach(TelemetryExporter::open));
    monitorScope.later(WorkerSupervisor.CHECK_INTERVAL, this::everySecond);
  }

  /**
   * Continues the count of restarts of this run's previous controller. See {@link
   * WorkerSupervisor#resume}.
   */
  public void resume(RestartHistory history, boolean grown) {
    monitorScope.soon(() -> supervisor.resume(history, grown));
  }

  /** Returns the restarts that were counted. Call this only after {@link #close}. */
  public RestartHistory restartHistory() {
    return supervisor.history();
  }

  /** Notes that the HTTP server has begun to accept requests. */
  public void markListening() {
    listening = true;
  }

  public boolean isListening() {
    return listening;
  }

  public RunCoordinator coordinator() {
    return coordinator;
  }

  /** Returns the run's status, which is at most a second old. */
  public RunStatusView view() {
    return view;
  }

  public MetricTotals totals() {
    return totals;
  }

  public MetricHistory history() {
    return history;
  }

  public RecentLogEntries recent() {
    return recent;
  }

  /** Sets the job's parallelism, and the callback that makes Flink restart the job's tasks. */
  public void supervise(int parallelism, Consumer<String> restart) {
    restarter = restart;
    monitorScope.soon(() -> supervisor.expect(parallelism));
  }

  /**
   * Registers a task that has started. Its {@code connection} must deliver commands in order, and
   * must never throw.
   */
  public void arrived(
      WorkerRole role, int slot, int parallelism, Consumer<WorkerCommand> connection) {
    if (role == WorkerRole.COMMITTER) {
      monitorScope.soon(
          () -> {
            supervisor.arrived(slot);
            if (slot == 0) {
              metricsCommitter = connection;
              totals.markAllChanged();
            }
          });
    }
    coordinator.arrived(role, slot, parallelism, connection);
  }

  /** Notes that a task has failed or is being restarted. */
  public void lost(WorkerRole role, int slot) {
    if (role == WorkerRole.COMMITTER) {
      monitorScope.soon(
          () -> {
            supervisor.lost(slot);
            metricsCommitter = slot == 0 ? null : metricsCommitter;
          });
    }
    coordinator.lost(role, slot);
  }

  /** Notes the failure of a task, because of which Flink restarts all the others. */
  public void failed(int slot, boolean timedOut, String error) {
    monitorScope.soon(() -> supervisor.failed(slot, timedOut, error));
  }

  /** Notes that Flink found no free slot for a task. */
  public void unscheduled() {
    monitorScope.soon(supervisor::unscheduled);
  }

  /** Receives telemetry from the task in this slot, or from the coordinator. */
  public void onTelemetry(int slot, TelemetryEvent telemetry) {
    if (telemetry instanceof TelemetryEvent.ReaderProgress progress && progress.asOf() != null) {
      coordinator.connected(progress.epoch());
    }
    monitorScope.soon(
        () -> {
          if (telemetry instanceof TelemetryEvent.Logged logged) {
            RecentLogEntries.NumberedEntry entry = recent.add(withTargetAndWorker(logged.entry()));
            monitor.onLogEntry(logged.entry());
            exporters.forEach(exporter -> exporter.accept(entry));
          } else {
            monitor.onTelemetry(slot, telemetry);
          }
        });
  }

  /** Commits what has been read and ends the job, as a user has asked. */
  public void cancel() {
    monitorScope.soon(
        () -> {
          LOG.lifecycle(
              LifecycleEventType.ACTION,
              Map.of("action", "cancel"),
              "stopping after one more commit, as a user asked");
          monitor.stopping();
          publish();
        });
    coordinator.drain();
    monitorScope.later(
        RunCoordinator.DRAIN_TIMEOUT.plus(TASK_SHUTDOWN_TIME),
        () -> coordinator.stop(EngineCodes.STOPPED_WITHOUT_COMMIT.error()));
  }

  /**
   * Makes all workers drop their uncommitted work, reconnect, and go on from the state in the
   * destination.
   */
  public void restart(String worker) {
    monitorScope.soon(() -> supervisor.requested(worker));
    coordinator.renew();
  }

  /** Returns the pipeline's target that has this name. */
  public Optional<TableName> target(String name) {
    return Optional.ofNullable(monitor.targets().get(name));
  }

  public TableActions tableActions() {
    return new TableActions(coordinator, monitorScope);
  }

  @Override
  public void close() {
    try {
      coordinator.close();
      logEnd();
    } finally {
      monitorLoop.close();
      exporters.forEach(TelemetryExporter::close);
    }
  }

  private void logEnd() {
    CountDownLatch written = new CountDownLatch(1);
    monitorScope.soon(
        () -> {
          if (!coordinator.stopped().isDone()) {
            LOG.lifecycle(LifecycleEventType.JOB_STOPPED, Map.of(), "run {} has ended", run.id());
          }
          monitor.stopped();
          monitorScope.soon(this::publish);
          monitorScope.soon(written::countDown);
        });
    try {
      if (!written.await(CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
        LOG.debug("the last entries may be lost");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void everySecond() {
    monitorScope.later(WorkerSupervisor.CHECK_INTERVAL, this::everySecond);
    if (!coordinator.stopped().isDone()) {
      supervisor.check(coordinator.isFinished());
    }
    publish();
    history.add(view, clock.instant());
    if (metricsCommitter != null && !coordinator.isFinished()) {
      List<MetricTotal> changed = totals.takeChanged(MAX_TOTALS_PER_SECOND);
      if (!changed.isEmpty()) {
        metricsCommitter.accept(new WorkerCommand.PublishMetrics(changed));
      }
    }
  }

  private void failed(UrutauException error) {
    LOG.event(LifecycleEventType.JOB_TERMINATED, error.event());
    monitor.failed(error.event());
    publish();
  }

  private void publish() {
    RunStatusView now = monitor.view();
    view = now;
    exporters.forEach(exporter -> exporter.accept(now));
  }

  /**
   * Adds the target and its first worker to an entry about a table, so that users can filter by
   * them.
   */
  private LogEntry withTargetAndWorker(LogEntry entry) {
    Optional<TableName> target = Optional.ofNullable(entry.table()).map(monitor.targets()::get);
    if (target.isEmpty()) {
      return entry;
    }
    Map<String, Serializable> fields = new LinkedHashMap<>(entry.fields());
    if (!target.get().toString().equals(entry.table())) {
      fields.put("target", target.get().toString());
    }
    if (!entry.worker().startsWith(run.plan().pipeline() + "-" + target.get())) {
      fields.put("worker", WorkerRoster.workerName(run.plan().pipeline(), target.get(), 0));
    }
    return new LogEntry(
        entry.time(), entry.level(), entry.lifecycleType(), entry.code(), entry.message(), fields);
  }

  private final class JobActions implements WorkerSupervisor.SupervisorActions {
    @Override
    public void restart(String reason) {
      restarter.accept(reason);
    }

    @Override
    public void stop(UrutauException error) {
      coordinator.stop(error);
    }
  }
}
