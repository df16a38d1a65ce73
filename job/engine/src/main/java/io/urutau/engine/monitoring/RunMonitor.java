package io.urutau.engine.monitoring;

import io.urutau.connector.InstalledDrivers;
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
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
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

  private static final Duration STANDSTILL_WARNING_THRESHOLD = Duration.ofSeconds(30);
  private static final int MAX_LISTED = 50;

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
  private final TableProblems tableProblems;
  private Map<String, StoredError> skipped = Map.of();
  private PipelineRecord.@Nullable RunError lastError;

  /** "stopping" or "stopped", once the run is ending without an error. */
  private @Nullable String ending;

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
    tableProblems = new TableProblems(run.plan(), problems);
    totals.expect(Metric.SKIPPED_TABLES.series());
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
      find(failure.table()).ifPresent(table -> commitFailed(table, failure, now));
    } else if (telemetry instanceof TelemetryEvent.Maintained pass) {
      find(pass.table())
          .filter(tableProblems::isMaintained)
          .ifPresent(table -> maintained(table, pass, now));
    } else {
      onCoordinatorTelemetry(telemetry, now);
    }
  }

  /** Takes note of the entry's code, whose cause explains a table's stored error. */
  public void onLogEntry(LogEntry entry) {
    if (entry.code() != null) {
      tableProblems.onLogged(entry.code());
    }
  }

  /** Notes that the run has been asked to stop, and is making its last commit. */
  public void stopping() {
    ending = "stopping";
  }

  /** Notes that the run has ended. */
  public void stopped() {
    ending = "stopped";
    reading = false;
  }

  /** Records the error that has stopped the run for good. */
  public void failed(CodedEvent error) {
    problems.set(ActiveProblems.ProblemTopic.END, null, "", error, clock.instant());
  }

  /**
   * Returns each of the run's targets, both under its own name and under its source's name. Any
   * thread may read the map.
   */
  public Map<String, TableName> targets() {
    return targets;
  }

  /** Builds the run's current status, and brings the gauges up to date. */
  public RunStatusView view() {
    Instant now = clock.instant();
    tables.forEach((name, table) -> tableProblems.checkLag(name, table.unwantedLag(lag, now), now));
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
    Map<String, List<RunStatusView.ProblemView>> own = problems.byTable();
    Map<TableName, RunStatusView.TableView> views = new LinkedHashMap<>();
    tables.forEach(
        (name, table) ->
            views.put(
                name, table.view(lag, reading, own.getOrDefault(name.toString(), List.of()), now)));
    List<RunStatusView.WorkerView> workers =
        roster.workers().stream()
            .map(worker -> view(worker, Objects.requireNonNull(views.get(worker.table()))))
            .toList();
    List<RunStatusView.TableView> all = List.copyOf(views.values());
    return new RunStatusView(view(new TableFigures(all), workers.size(), now), all, workers);
  }

  private RunStatusView.PipelineView view(TableFigures all, int workers, Instant now) {
    List<RunStatusView.ProblemView> active = problems.grouped();
    String health = Objects.requireNonNullElse(ending, active.isEmpty() ? "healthy" : "degraded");
    PipelinePlan plan = run.plan();
    return new RunStatusView.PipelineView(
        plan.pipeline(),
        run.id(),
        plan.source().kind(),
        plan.sink().type(),
        tables.size(),
        workers,
        started,
        Duration.between(started, now).toSeconds(),
        problems.has(ActiveProblems.ProblemTopic.END) ? "failed" : health,
        all.anyCopying(),
        run.maintains() && plan.maintains(),
        reading,
        all.lagSeconds(),
        all.rowsRate(),
        all.commitLatencyMillis(),
        retainedBytes,
        active,
        all.countByState(),
        all.namesIn(TablePhase.FAILED, MAX_LISTED),
        all.namesIn(TablePhase.PAUSED, MAX_LISTED),
        all.namesIn(TablePhase.SOURCE_DROPPED, MAX_LISTED),
        all.heldLogBytes(),
        skipped.size(),
        skipped.entrySet().stream()
            .limit(MAX_LISTED)
            .map(table -> new RunStatusView.SkippedView(table.getKey(), table.getValue()))
            .toList(),
        lastError);
  }

  private void onCoordinatorTelemetry(TelemetryEvent telemetry, Instant now) {
    if (telemetry instanceof TelemetryEvent.EpochOpened opened) {
      epoch = opened.epoch();
      open = true;
    } else if (telemetry instanceof TelemetryEvent.TablesChanged changed) {
      tablesChanged(changed.tables(), now);
      if (!changed.skipped().equals(skipped)) {
        skipped = changed.skipped();
        tableProblems.onSkipped(skipped, now);
        totals.add(Metric.SKIPPED_TABLES.sample(skipped.size()));
      }
    } else if (telemetry instanceof TelemetryEvent.PreviousRunFailed previous) {
      lastError = previous.error();
      totals.add(
          Metric.PREVIOUS_RUN_ERROR.sample(
              (double) lastError.at().getEpochSecond(), lastError.error().code()));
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

  private void tablesChanged(List<TableSummary> next, Instant now) {
    Set<TableName> gone = new HashSet<>(tables.keySet());
    Map<Integer, TableRoute> withWorkers = new LinkedHashMap<>();
    for (TableSummary summary : next) {
      TableRoute route = summary.route();
      TableStatusTracker table =
          gone.remove(route.target()) ? find(route.target()).orElseThrow() : track(route);
      if (table.update(summary, lag, now)) {
        tableProblems.onChanged(summary, now);
        if (!tableProblems.isMaintained(table)) {
          route
              .policies()
              .maintenance()
              .forEach(
                  task ->
                      maintained(
                          table,
                          new TelemetryEvent.Maintained(
                              route.target(), task, false, Map.of(), null),
                          now));
        }
      }
      if (summary.phase() != TablePhase.SOURCE_DROPPED) {
        withWorkers.put(summary.id(), route);
      }
    }
    forget(gone, roster.assign(withWorkers));
  }

  private void forget(Set<TableName> gone, Set<String> workers) {
    if (!gone.isEmpty() || !workers.isEmpty()) {
      tables.keySet().removeAll(gone);
      targets.values().removeAll(gone);
      gone.forEach(lag::forget);
      problems.forget(gone);
      supervisor.forget(workers);
      Set<String> labels = new HashSet<>(workers);
      gone.forEach(table -> labels.add(table.toString()));
      totals.forget(series -> series.labels().stream().anyMatch(labels::contains));
    }
  }

  private void commitFailed(
      TableStatusTracker table, TelemetryEvent.CommitFailed failure, Instant now) {
    totals.add(Metric.COMMIT_FAILURES.sample(1, failure.table()));
    if (isCurrent(failure.epoch()) && !TableStatusTracker.standsStill(table.phase())) {
      problems.set(ActiveProblems.ProblemTopic.COMMIT, failure.table(), "", failure.why(), now);
    }
  }

  private void maintained(TableStatusTracker table, TelemetryEvent.Maintained pass, Instant now) {
    table.maintained(pass, now);
    problems.set(
        ActiveProblems.ProblemTopic.MAINTENANCE,
        pass.table(),
        pass.task().name(),
        pass.problem(),
        now);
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
    if (isCurrent(commit.epoch()) && tables.containsKey(commit.table())) {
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
