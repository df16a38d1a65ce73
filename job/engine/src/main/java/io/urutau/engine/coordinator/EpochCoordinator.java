package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.source.ChangeLog;
import io.urutau.source.LogPosition;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Coordinates one epoch, from its opening until something ends it. It starts the workers, passes
 * their reports to the parts that they concern, and writes the heartbeat. What happens to one table
 * never ends the epoch.
 */
final class EpochCoordinator {
  private static final Duration SHORTEST_HEARTBEAT = Duration.ofSeconds(2);
  private static final Duration LONGEST_HEARTBEAT = Duration.ofSeconds(10);

  /** Tables that become due within this time are started together. */
  private static final Duration TICK = Duration.ofMillis(100);

  private final RunServices services;
  private final EventLoop.Scope scope;
  private final TableRoster roster;
  private final TableDiscovery discovery;
  private final TableSupervisor supervisor;
  private final TableStarter starter;
  private final CommitTracker commits;
  private final CopyCoordinator copies;
  private final SlowTableCheck slowTables = new SlowTableCheck();
  private final TableAnnouncer announcer;
  private final ConsistentTagger tagger;
  private final Duration heartbeat;
  private final Epoch epoch;
  private final LogPosition mark;
  private CommitTracker.@Nullable CommonPosition recorded;
  private Runnable afterTick = () -> {};
  private @Nullable LogPosition goal;
  private Instant lastHeartbeat = Instant.EPOCH;
  private int openedCommitters;
  private boolean reading;

  /**
   * Finds the tables, and starts those with which the log is opened. The run must own the pipeline.
   */
  EpochCoordinator(long number, RunServices services, EventLoop.Scope scope) {
    this.services = services;
    this.scope = scope;
    ChangeLog log = services.source().log();
    Duration interval =
        Collections.max(List.of(services.run().plan().commitInterval(), SHORTEST_HEARTBEAT));
    heartbeat = Collections.min(List.of(interval, LONGEST_HEARTBEAT));
    roster =
        new TableRoster(services.run().plan(), log, services.ownership().record(), Instant.now());
    commits = new CommitTracker(log::parse);
    copies = new CopyCoordinator(services, scope, new CopyProblems());
    announcer = new TableAnnouncer(services, roster, copies);
    tagger = new ConsistentTagger(services.sink(), roster, scope);
    supervisor = new TableSupervisor(services, roster, this::onClosing);
    starter = new TableStarter(services, roster, supervisor, scope);
    discovery = new TableDiscovery(services, roster);
    discovery.discover();
    supervisor.applyRequests(services.ownership().record(), Set.of());
    TableStarter.FirstTables first = starter.startFirst();
    log.detachOthers(roster.sources());
    track(first.assignments());
    mark = first.mark();
    LogPosition from =
        first.assignments().stream()
            .map(table -> log.parse(table.from()))
            .reduce(mark, LogPosition::earliest);
    epoch = new Epoch(number, from.token(), first.assignments());
  }

  Epoch epoch() {
    return epoch;
  }

  /** Returns a position that covers everything that the source had committed before this epoch. */
  LogPosition mark() {
    return mark;
  }

  /**
   * Opens the epoch on the committers. The readers start only when every committer has answered
   * that it accepts this epoch's messages.
   *
   * @param end the position at which the run is to end; null if it is to go on without end
   * @param check is called often, since the epoch may be over although no report has come
   */
  void start(@Nullable LogPosition end, Runnable check) {
    goal = end;
    afterTick = check;
    announcer.announce(recorded != null);
    services.workers().sendToAll(WorkerRole.COMMITTER, new WorkerCommand.OpenEpoch(epoch.number()));
  }

  void onReport(int worker, WorkerReport report) {
    if (report instanceof WorkerReport.CommitterReady) {
      if (++openedCommitters == services.workers().count(WorkerRole.COMMITTER)) {
        startReaders();
      }
    } else if (report instanceof WorkerReport.TablesFollowed followed) {
      commits.add(followed);
      copies.onFollowed(followed);
    } else if (report instanceof WorkerReport.BoundarySent boundary) {
      commits.add(boundary);
      slowTables.onBoundary(boundary);
    } else if (report instanceof WorkerReport.TableReport ofTable) {
      roster.find(ofTable.table()).ifPresent(table -> onTableReport(worker, table, ofTable));
    } else if (report instanceof WorkerReport.Failed failure) {
      if (failure.table() == null) {
        throw failure.error();
      }
      blame(failure.table(), failure.error(), /* inLog= */ true);
    }
    advance();
  }

  /** Tells a maintainer that has just started which tables there are. */
  void onMaintainerArrived() {
    announcer.maintainerArrived();
  }

  /**
   * Asks for one last commit boundary, after which {@link #isOver} becomes true.
   *
   * @return false if the readers have not started, so that there is nothing to commit
   */
  boolean drain() {
    if (reading) {
      services
          .workers()
          .sendToLogReader(new WorkerCommand.FinalBoundary(services.source().log().mark().token()));
    }
    return reading;
  }

  boolean hasCommitted() {
    return commits.hasSettled();
  }

  /** Whether everything that was read is committed, and nothing more will be read. */
  boolean isOver() {
    return commits.finalBoundaryCommitted();
  }

  /** Whether the tables are at the goal, and no consistent tag is half made. */
  boolean reachedGoal() {
    return !isTagging() && tablesReachedGoal();
  }

  boolean isTagging() {
    return tagger.isBusy();
  }

  /**
   * Whether every table is published at or after the goal, unless it is paused, gone or has failed.
   */
  private boolean tablesReachedGoal() {
    LogPosition end = goal;
    CommitTracker.CommonPosition at = recorded;
    return end != null
        && at != null
        && roster.all().stream()
            .allMatch(
                table ->
                    table.phase() == TablePhase.STREAMING
                        ? table.listed && at.position().covers(end, table.route.source())
                        : table.standsStill() || supervisor.hasGivenUp(table));
  }

  /** Returns the errors of the tables that have failed or get no target, by the table's name. */
  Map<String, UrutauException> failures() {
    Map<String, UrutauException> failures = new TreeMap<>(discovery.clashes());
    roster.all().stream()
        .filter(supervisor::hasGivenUp)
        .forEach(table -> failures.put(table.name(), Objects.requireNonNull(table.error)));
    return failures;
  }

  /**
   * Writes the pipeline record. Only then does it let the source drop the log that the record does
   * not need. It also carries out what users have asked for in the record.
   */
  void writeHeartbeat() {
    CommitTracker.CommonPosition at = recorded;
    if (at != null) {
      roster.measureHeldLog(at.position());
      supervisor.limitHeldLog();
    }
    Set<String> retries = new HashSet<>();
    services
        .ownership()
        .update(
            record -> {
              retries.addAll(record.retries());
              return tagger.describeIn(
                  roster.describeIn(record).withRetries(Set.of()), at != null && !isOver());
            });
    lastHeartbeat = Instant.now();
    tagger.onStored(services.ownership().record(), tablesReachedGoal());
    if (at != null) {
      services.telemetry().accept(new TelemetryEvent.Recorded(at.progress()));
      starter
          .limit(roster.oldestNeeded(at.position()))
          .ifPresent(
              safe -> services.workers().sendToLogReader(new WorkerCommand.Confirm(safe.token())));
    }
    if (reading) {
      supervisor.applyRequests(services.ownership().record(), retries);
      advance();
    }
  }

  /**
   * Writes a heartbeat, and then deals with the tables that cannot keep up although that worked.
   */
  void checkIn() {
    try {
      writeHeartbeat();
    } catch (UrutauException e) {
      slowTables.onOutage(Instant.now());
      services.reportOutage(TelemetryEvent.Duty.HEARTBEAT, e);
      return;
    }
    services.telemetry().accept(new TelemetryEvent.Outage(TelemetryEvent.Duty.HEARTBEAT, null));
    slowTables
        .failed(Instant.now())
        .forEach((table, error) -> blame(table, error, /* inLog= */ true));
    long running = roster.all().stream().filter(CoordinatedTable::isRunning).count();
    slowTables
        .tooSlow(running, Instant.now())
        .forEach(
            slow ->
                roster
                    .find(slow)
                    .filter(CoordinatedTable::isRunning)
                    .ifPresent(supervisor::moveAside));
    advance();
  }

  List<CopyProgress> copyProgress() {
    return announcer.copyProgress();
  }

  void close() {
    scope.cancel();
    services.workers().sendToAll(WorkerRole.READER, new WorkerCommand.CloseEpoch());
    services.workers().sendToAll(WorkerRole.COMMITTER, new WorkerCommand.CloseEpoch());
  }

  private void startReaders() {
    reading = true;
    WorkerConnections workers = services.workers();
    workers.sendToAll(WorkerRole.READER, new WorkerCommand.OpenEpoch(epoch.number()));
    workers.send(WorkerRole.READER, WorkerConnections.LOG_READER, new WorkerCommand.ReadLog(epoch));
    if (goal != null) {
      workers.sendToLogReader(new WorkerCommand.BoundaryAt(goal.token(), List.of()));
    }
    scope.repeat(Duration.ZERO, TICK, this::tick);
    scope.repeat(heartbeat, heartbeat, this::checkIn);
    discovery.watch(scope, heartbeat, goal == null);
  }

  private void tick() {
    Set<String> paused = services.ownership().record().paused();
    if (!paused.isEmpty()) {
      // A table may have been paused before it was found.
      supervisor.applyPauses(paused);
    }
    starter.startDue(recorded == null ? null : recorded.position(), this::follow);
    announcer.announce(recorded != null);
    afterTick.run();
  }

  private void follow(List<TableAssignment> assignments) {
    if (!assignments.isEmpty()) {
      track(assignments);
      services.workers().sendToLogReader(new WorkerCommand.FollowTables(assignments));
    }
  }

  private void track(List<TableAssignment> assignments) {
    for (TableAssignment assignment : assignments) {
      commits.add(assignment, !roster.find(assignment.table()).orElseThrow().listed);
      copies.add(assignment);
    }
  }

  private void onTableReport(int worker, CoordinatedTable table, WorkerReport.TableReport report) {
    if (report instanceof WorkerReport.Committed commit) {
      if (commit.boundary() > 0) {
        services
            .workers()
            .sendToLogReader(
                new WorkerCommand.BoundaryCommitted(commit.table(), commit.boundary()));
      }
      supervisor.onCommitted(table, commit);
      commits.add(commit);
      copies.onCommitted(commit);
      slowTables.forget(commit.table());
    } else if (report instanceof WorkerReport.CopyReport ofCopy) {
      copies.onReport(worker, ofCopy);
    } else if (report instanceof WorkerReport.CommitRetried retry) {
      slowTables.onRetry(retry, Instant.now());
    } else if (report instanceof WorkerReport.RecopyNeeded needed) {
      supervisor.onRecopyNeeded(table, needed);
    } else if (report instanceof WorkerReport.SourceGone gone) {
      supervisor.onSourceGone(table, gone);
    } else if (report instanceof WorkerReport.TableClosed) {
      slowTables.forget(report.table());
      supervisor.onClosed(table);
    }
  }

  /**
   * Fails the table that had an error. If the error may be the whole destination's, the pipeline
   * record is written first. When that fails too, its error ends the epoch, and no table is blamed.
   */
  private void blame(TableGeneration generation, UrutauException error, boolean inLog) {
    if (error.concernsPipeline()
        && roster.find(generation).isPresent()
        && lastHeartbeat.plusSeconds(1).isBefore(Instant.now())) {
      writeHeartbeat();
    }
    roster.find(generation).ifPresent(table -> supervisor.fail(table, error, inLog));
  }

  private void onClosing(TableGeneration table) {
    commits.remove(table);
    copies.remove(table);
  }

  /** Passes on what the commit tracker has found since the last call. */
  private void advance() {
    for (TableGeneration caughtUp : commits.takeCaughtUp()) {
      roster.find(caughtUp).filter(CoordinatedTable::isRunning).ifPresent(supervisor::onCaughtUp);
    }
    commits
        .takeAdvance()
        .ifPresent(
            next -> {
              recorded = next;
              roster.advanceTo(next.progress());
            });
  }

  private final class CopyProblems implements CopyCoordinator.CopyListener {
    @Override
    public void waiting(TableGeneration generation, @Nullable CodedEvent cause) {
      roster.find(generation).ifPresent(table -> table.waitingFor = cause);
    }

    @Override
    public void failed(TableGeneration generation, UrutauException error) {
      blame(generation, error, /* inLog= */ false);
      advance();
    }
  }
}
