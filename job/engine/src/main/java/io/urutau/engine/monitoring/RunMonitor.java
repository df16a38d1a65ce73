package io.urutau.engine.monitoring;

import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.protocol.TableSummary;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.error.CodedEvent;
import io.urutau.logging.LogEntry;
import io.urutau.metrics.Metric;
import io.urutau.metrics.MetricSample;
import io.urutau.metrics.MetricTotals;
import io.urutau.plan.DurationText;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns a run's telemetry into metric totals and into a {@link RunStatusView}. Only one thread may
 * use it.
 */
public final class RunMonitor {

  private static final Duration LAG_WARNING_THRESHOLD = Duration.ofMinutes(1);
  private static final Duration STANDSTILL_WARNING_THRESHOLD = Duration.ofSeconds(30);
  private static final int LAG_WARNING_INTERVALS = 3;

  private final PipelineRun run;
  private final WorkerRoster roster;
  private final WorkerSupervisor supervisor;
  private final MetricTotals totals;
  private final InstantSource clock;
  private final Instant started;
  private final LagTracker lag;
  private final ActiveProblems problems = new ActiveProblems();
  private final Map<TableName, TableStatusTracker> tables = new LinkedHashMap<>();
  private final Map<String, TableName> targets = new ConcurrentHashMap<>();
  private long epoch;
  private boolean open;
  private boolean reading;
  private Instant confirmed;
  private Instant lastReading;
  private @Nullable Long retainedBytes;

  public RunMonitor(
      PipelineRun run,
      WorkerRoster roster,
      WorkerSupervisor supervisor,
      MetricTotals totals,
      InstantSource clock) {
    this.run = run;
    this.roster = roster;
    this.supervisor = supervisor;
    this.totals = totals;
    this.clock = clock;
    started = clock.instant();
    confirmed = started;
    lastReading = started;
    lag = new LagTracker(started);
    run.plan().routes().forEach(this::track);
    totals.expect(Metric.EVENTS_DECODED.series());
    InstalledDrivers.driver(run.plan().source())
        .metrics()
        .forEach(metric -> totals.expect(metric.series()));
  }

  /** Handles any telemetry except a log entry, which goes to {@link #onLogEntry}. */
  public void onTelemetry(int slot, TelemetryEvent telemetry) {
    Instant now = clock.instant();
    if (telemetry instanceof TelemetryEvent.Alive alive) {
      supervisor.onHeartbeat(slot, alive.host());
    } else if (telemetry instanceof TelemetryEvent.MetricSampled metricSampled) {
      count(metricSampled.sample());
    } else if (telemetry instanceof TelemetryEvent.ReaderProgress read) {
      reading(read, now);
    } else if (telemetry instanceof TelemetryEvent.CommitLanded commit) {
      landed(commit, now);
    } else if (telemetry instanceof TelemetryEvent.CommitFailed failure) {
      totals.add(Metric.COMMIT_FAILURES.sample(1, failure.table()));
      if (isCurrent(failure.epoch())) {
        problems.set(ActiveProblems.ProblemTopic.COMMIT, failure.table(), "", failure.why(), now);
      }
    } else if (telemetry instanceof TelemetryEvent.Maintained pass) {
      find(pass.table()).ifPresent(table -> table.maintained(pass, now));
      problems.set(
          ActiveProblems.ProblemTopic.MAINTENANCE,
          pass.table(),
          pass.task().name(),
          pass.problem(),
          now);
      totals.add(
          Metric.failingOf(pass.task())
              .sample(pass.ran() && pass.problem() != null ? 1 : 0, pass.table()));
    } else {
      onCoordinatorTelemetry(telemetry, now);
    }
  }

  /**
   * Records a problem when the entry says that a table which the spec names is gone from the
   * source. The problem stays until the source has that table again.
   */
  public void onLogEntry(LogEntry entry) {
    if (EngineCodes.SOURCE_DROPPED.equals(entry.code())) {
      run.plan().routes().stream()
          .filter(route -> route.target().toString().equals(entry.table()))
          .forEach(
              route ->
                  problems.set(
                      ActiveProblems.ProblemTopic.SOURCE,
                      route.target(),
                      "",
                      EngineCodes.SOURCE_DROPPED.event(route.source(), route.target()),
                      clock.instant()));
    }
  }

  /** Records the error that has stopped the run for good. */
  public void failed(CodedEvent error) {
    problems.set(ActiveProblems.ProblemTopic.END, null, "", error, clock.instant());
  }

  /**
   * Returns every target that the run has had, both under its own name and under its source's name.
   * Any thread may read the map.
   */
  public Map<String, TableName> targets() {
    return targets;
  }

  /** Builds the run's current status, and brings the gauges up to date. */
  public RunStatusView view() {
    Instant now = clock.instant();
    Map<TableName, RunStatusView.TableView> views = new LinkedHashMap<>();
    tables.forEach((name, table) -> views.put(name, table.view(lag, reading, now)));
    views.forEach((name, table) -> checkLag(name, table, now));
    checkStandstill(now);
    problems.set(
        ActiveProblems.ProblemTopic.WORKERS,
        null,
        "",
        supervisor.missingWorkersWarning().orElse(null),
        now);
    totals.add(
        Metric.CONFIRMED_AGE.sample(
            (double) Math.max(0, Duration.between(confirmed, now).toSeconds())));
    List<RunStatusView.WorkerView> workers =
        roster.workers().stream()
            .map(worker -> view(worker, Objects.requireNonNull(views.get(worker.table()))))
            .toList();
    List<RunStatusView.TableView> all = List.copyOf(views.values());
    List<RunStatusView.ProblemView> active = problems.list();
    String health = active.isEmpty() ? "healthy" : "degraded";
    PipelinePlan plan = run.plan();
    return new RunStatusView(
        new RunStatusView.PipelineView(
            plan.pipeline(),
            run.id(),
            plan.source().kind(),
            plan.sink().type(),
            all.size(),
            workers.size(),
            started,
            Duration.between(started, now).toSeconds(),
            problems.has(ActiveProblems.ProblemTopic.END) ? "failed" : health,
            all.stream().anyMatch(table -> table.snapshotProgress() < 1),
            run.maintains() && plan.maintains(),
            reading,
            all.stream().mapToDouble(RunStatusView.TableView::lagS).max().orElse(0),
            Math.round(all.stream().mapToDouble(RunStatusView.TableView::rowsRate).sum() * 10)
                / 10.0,
            all.stream()
                .filter(table -> table.rowsRate() > 0)
                .mapToLong(RunStatusView.TableView::commitLatencyMs)
                .max()
                .orElse(0),
            retainedBytes,
            active),
        all,
        workers);
  }

  private void onCoordinatorTelemetry(TelemetryEvent telemetry, Instant now) {
    if (telemetry instanceof TelemetryEvent.EpochOpened opened) {
      epoch = opened.epoch();
      open = true;
    } else if (telemetry instanceof TelemetryEvent.TablesChanged changed) {
      tablesChanged(changed.tables());
    } else if (telemetry instanceof TelemetryEvent.EpochClosed) {
      open = false;
      reading = false;
      lag.endEpoch();
      problems.clear(ActiveProblems.ProblemTopic.COMMIT);
    } else if (telemetry instanceof TelemetryEvent.CopiesProgressed copiesProgressed) {
      tables.values().forEach(table -> table.copying(null));
      copiesProgressed
          .copies()
          .forEach(copy -> find(copy.target()).ifPresent(table -> table.copying(copy)));
    } else if (telemetry instanceof TelemetryEvent.Recorded recorded) {
      confirmed = recorded.progress().asOf();
      lag.resumeFrom(confirmed);
      tables.values().forEach(table -> table.recorded(recorded.progress()));
    } else if (telemetry instanceof TelemetryEvent.Outage outage) {
      problems.set(
          ActiveProblems.ProblemTopic.OUTAGE, null, outage.duty().name(), outage.cause(), now);
    }
  }

  private void tablesChanged(List<TableSummary> next) {
    List<TableRoute> routes = next.stream().map(TableSummary::route).toList();
    List<WorkerRoster.RosterEntry> before = roster.workers();
    roster.assign(routes);
    Set<TableName> gone = new HashSet<>(tables.keySet());
    for (TableSummary table : next) {
      gone.remove(table.route().target());
      if (table.phase() != TablePhase.SOURCE_DROPPED) {
        problems.set(
            ActiveProblems.ProblemTopic.SOURCE, table.route().target(), "", null, clock.instant());
      }
      track(table.route()).setPosition(table.sequence(), table.position());
    }
    for (TableName table : gone) {
      tables.remove(table);
      problems.forget(table);
      totals.forget(series -> series.labels().contains(table.toString()));
    }
    before.stream()
        .filter(worker -> gone.contains(worker.table()))
        .forEach(worker -> totals.forget(series -> series.labels().contains(worker.name())));
  }

  private void count(MetricSample sample) {
    totals.add(sample);
    if (sample.series().metric().equals(Metric.RETAINED_LOG)) {
      retainedBytes = (long) sample.value();
    }
  }

  private void reading(TelemetryEvent.ReaderProgress read, Instant now) {
    totals.add(Metric.EVENTS_DECODED.sample((double) read.decoded()));
    if (isCurrent(read.epoch())) {
      if (!reading) {
        problems.clear(ActiveProblems.ProblemTopic.OUTAGE);
      }
      reading = true;
      lag.onProgress(read, now);
    }
  }

  private void landed(TelemetryEvent.CommitLanded commit, Instant now) {
    find(commit.table()).ifPresent(table -> table.landed(commit, now));
    if (isCurrent(commit.epoch())) {
      lag.committed(commit.table(), commit.boundary());
      problems.set(ActiveProblems.ProblemTopic.COMMIT, commit.table(), "", null, now);
    }
  }

  private void checkStandstill(Instant now) {
    lastReading = reading ? now : lastReading;
    Duration still = Duration.between(lastReading, now).truncatedTo(ChronoUnit.SECONDS);
    boolean unexplained =
        still.compareTo(STANDSTILL_WARNING_THRESHOLD) > 0
            && !problems.has(ActiveProblems.ProblemTopic.OUTAGE)
            && !problems.has(ActiveProblems.ProblemTopic.WORKERS);
    problems.setAndLog(
        ActiveProblems.ProblemTopic.STANDSTILL,
        null,
        unexplained ? SupervisionCodes.STANDSTILL.event(DurationText.text(still)) : null,
        now);
  }

  private void checkLag(TableName table, RunStatusView.TableView view, Instant now) {
    Duration behind = Duration.ofSeconds((long) view.lagS());
    boolean lagging =
        behind.compareTo(LAG_WARNING_THRESHOLD) > 0
            && behind.compareTo(run.plan().commitInterval().multipliedBy(LAG_WARNING_INTERVALS))
                > 0;
    problems.setAndLog(
        ActiveProblems.ProblemTopic.LAG,
        table,
        lagging ? SupervisionCodes.BEHIND.event(table, DurationText.text(behind)) : null,
        now);
  }

  private RunStatusView.WorkerView view(
      WorkerRoster.RosterEntry worker, RunStatusView.TableView table) {
    Optional<WorkerSupervisor.SlotHealth> slot = supervisor.slot(worker.slot());
    long inflight =
        lag.pendingBytes(worker.table()) / find(worker.table()).orElseThrow().route().writers();
    totals.add(Metric.INFLIGHT_BYTES.sample((double) inflight, worker.name()));
    return new RunStatusView.WorkerView(
        worker.name(),
        table.status(),
        epoch,
        List.of(table.target()),
        slot.map(WorkerSupervisor.SlotHealth::silentSeconds).orElse(null),
        inflight,
        table.position() == null ? Map.of() : Map.of(table.target(), table.position()),
        slot.isPresent(),
        worker.slot(),
        slot.map(WorkerSupervisor.SlotHealth::host).orElse(null),
        supervisor.resetsOf(worker.name()));
  }

  private boolean isCurrent(long number) {
    return open && number == epoch;
  }

  private TableStatusTracker track(TableRoute route) {
    targets.putIfAbsent(route.source().toString(), route.target());
    targets.put(route.target().toString(), route.target());
    return tables.computeIfAbsent(
        route.target(),
        name ->
            new TableStatusTracker(route, totals, run.plan().commitInterval(), clock.instant()));
  }

  private Optional<TableStatusTracker> find(TableName table) {
    return Optional.ofNullable(tables.get(table));
  }
}
