package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.plan.ByteSizeText;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Moves each table of an epoch through its {@link TableLifecycle}: it takes a table off the workers
 * when it fails, is paused or needs a new copy, and decides when it is due again. Only the
 * coordinator's thread uses it.
 */
final class TableSupervisor {
  /** The request for a target whose source was dropped. It takes effect if the name comes back. */
  static final RecopyRequest NAME_TAKEN =
      new RecopyRequest("another table has taken its name", false, false);

  private static final Log LOG = Log.of(TableSupervisor.class);

  /**
   * The wait before a copy that was given up begins again, so that this cannot happen without
   * pause.
   */
  private static final Duration BETWEEN_COPIES = Duration.ofMillis(250);

  private final RunServices services;
  private final TableRoster roster;
  private final Consumer<TableGeneration> onClosing;

  /** {@code onClosing} is told of each generation that gets no more commit boundaries. */
  TableSupervisor(RunServices services, TableRoster roster, Consumer<TableGeneration> onClosing) {
    this.services = services;
    this.roster = roster;
    this.onClosing = onClosing;
  }

  /**
   * Notes that a table has been started. Returns false if it was paused meanwhile, and is not to
   * run.
   */
  boolean run(CoordinatedTable table, TableAssignment assignment) {
    Instant now = Instant.now();
    table.route = assignment.route();
    table.source = new DiscoveredTable(table.route.source(), table.route.primaryKey());
    table.state = assignment.state();
    Instant asOf = table.held == null ? table.life.attemptedAt() : table.held.asOf();
    roster.hold(
        table,
        services.source().log().parse(assignment.from()),
        assignment.state().sequence(),
        asOf);
    if (table.phase() == TablePhase.PAUSED) {
      table.activity = CoordinatedTable.Activity.IDLE;
      return false;
    }
    table.activity = CoordinatedTable.Activity.RUNNING;
    TablePhase published = table.listed ? TablePhase.STREAMING : TablePhase.CATCHING_UP;
    table.life = table.life.running(assignment.copying() ? TablePhase.COPYING : published, now);
    if (assignment.copying()) {
      services.repairThrottle().copyBegun(table.target(), System.nanoTime());
    }
    return true;
  }

  /** Handles the error of a table that could not be started. */
  void refuse(CoordinatedTable table, UrutauException error) {
    table.activity = CoordinatedTable.Activity.IDLE;
    roster.detach(table);
    if (table.phase() != TablePhase.PAUSED
        && table.life.failures() == 0
        && !error.retryable()
        && services.isMatched(table.route)) {
      // A start reads the source's catalog several times, and DDL may have come in between.
      LOG.debug("{}: looking again after {}", table.target(), error.getMessage());
      table.life = table.life.lookingAgain(Instant.now());
    } else {
      fail(table, error, /* inLog= */ false);
    }
  }

  /**
   * Takes a table off the workers because of an error, and schedules its next attempt. With {@code
   * onTableError: stop}, this throws an error that is not temporary.
   *
   * @param inLog whether the error came with the table's changes, and not with its start or its
   *     copy
   */
  void fail(CoordinatedTable table, UrutauException cause, boolean inLog) {
    if (table.generationFailed) {
      return;
    }
    Optional<UrutauException> refusal =
        RecopyAfterFailure.refusal(cause, table.route, services.load());
    UrutauException error = refusal.orElse(cause);
    if (!error.retryable() && stopsRun(table)) {
      throw error;
    }
    table.generationFailed = true;
    table.error = error;
    LOG.event(error.event().with("target", table.target()));
    if (table.phase() != TablePhase.PAUSED) {
      table.life = table.life.failed(error, Instant.now());
    }
    if (table.phase() == TablePhase.FAILED) {
      LOG.event(EngineCodes.TABLE_FAILED.event(table.target(), error.code().id()));
    }
    Optional<RecopyRequest> request =
        RecopyAfterFailure.needed(error, table.route.policies())
            .or(
                () ->
                    inLog
                        ? RecopyAfterFailure.pastBadRow(error, table.route, services.load())
                        : Optional.empty());
    table.awaitsFirstRepair =
        table.life.failures() == 1 && request.filter(RecopyRequest::repair).isPresent();
    close(table, () -> request.ifPresent(why -> requestRecopy(table, why)));
  }

  /** Whether a run that is to end when it has caught up makes no more attempts with this table. */
  boolean hasGivenUp(CoordinatedTable table) {
    return services.run().untilCaughtUp()
        && table.phase() == TablePhase.FAILED
        && table.generationFailed
        && table.activity == CoordinatedTable.Activity.IDLE
        && !table.awaitsFirstRepair;
  }

  void onRecopyNeeded(CoordinatedTable table, WorkerReport.RecopyNeeded needed) {
    Optional<UrutauException> refusal =
        services.load().reloadRefusal(table.route, needed.request().reason());
    if (refusal.isPresent()) {
      fail(table, refusal.get(), /* inLog= */ true);
      return;
    }
    Duration wait = table.phase() == TablePhase.COPYING ? BETWEEN_COPIES : Duration.ZERO;
    if (needed.recurs()) {
      services.repairThrottle().copyEnded(table.target(), System.nanoTime());
      wait = wait.plus(services.repairThrottle().waitOf(table.target(), System.nanoTime()));
    }
    restart(table, TablePhase.COPYING, wait, () -> requestRecopy(table, needed.request()));
  }

  /** The table's next start finds out that it is gone or renamed, and tells its target. */
  void onSourceGone(CoordinatedTable table, WorkerReport.SourceGone gone) {
    restart(
        table,
        TablePhase.CATCHING_UP,
        Duration.ZERO,
        () -> {
          if (!gone.renamed()) {
            requestRecopy(table, NAME_TAKEN);
          }
        });
  }

  void onCommitted(CoordinatedTable table, WorkerReport.Committed commit) {
    TableState state = commit.stored().state();
    table.state = state;
    if (commit.asOf() != null) {
      roster.hold(
          table,
          services.source().log().parse(state.followed().position().token()),
          state.sequence(),
          commit.asOf());
    }
    if (state.copy() == null) {
      services.repairThrottle().copyEnded(table.target(), System.nanoTime());
    }
    if (table.activity == CoordinatedTable.Activity.RUNNING && commit.rows() > 0) {
      table.life = table.life.progressed(state.copy() != null, Instant.now());
    }
  }

  void onCaughtUp(CoordinatedTable table) {
    if (table.life.error() != null || table.phase() == TablePhase.CATCHING_UP) {
      LOG.lifecycle(
          LifecycleEventType.TABLE_STATE, table.target(), "has caught up, and is streaming");
    }
    table.life = table.life.caughtUp(Instant.now());
    table.error = null;
  }

  /**
   * Notes that the table's committer has finished. If the log reader has stopped the table by
   * itself, its report may still be on the way. The table then counts as running until that comes.
   */
  void onClosed(CoordinatedTable table) {
    if (table.isRunning()) {
      table.endedEarly = true;
    } else {
      table.activity = CoordinatedTable.Activity.IDLE;
      table.afterClose.run();
    }
  }

  /** Takes a running table off the main log stream, so that it catches up at its own pace. */
  void moveAside(CoordinatedTable table) {
    LOG.event(EngineCodes.COMMITS_LAG.event(table.target()));
    restart(
        table,
        table.phase() == TablePhase.STREAMING ? TablePhase.CATCHING_UP : table.phase(),
        Duration.ZERO,
        () -> {});
  }

  /** Carries out what users have asked for in the pipeline record. */
  void applyRequests(PipelineRecord record, Set<String> retries) {
    applyPauses(record.paused());
    Instant now = Instant.now();
    for (CoordinatedTable table : roster.all()) {
      if (retries.contains(table.name())) {
        table.life = table.life.retried(now);
      }
      if (record.recopies().containsKey(table.name())) {
        if (table.activity == CoordinatedTable.Activity.IDLE) {
          roster.release(table);
        } else {
          restart(table, TablePhase.COPYING, Duration.ZERO, () -> {});
        }
      }
    }
  }

  /** Pauses the tables with these names, and lets all other paused tables go on. */
  void applyPauses(Set<String> names) {
    Instant now = Instant.now();
    for (CoordinatedTable table : roster.all()) {
      boolean paused = names.contains(table.name());
      if (paused
          && table.phase() != TablePhase.PAUSED
          && table.phase() != TablePhase.SOURCE_DROPPED) {
        LOG.lifecycle(LifecycleEventType.TABLE_STATE, table.target(), "paused, as a user asked");
        table.life = table.life.paused(now);
        if (table.activity != CoordinatedTable.Activity.CLOSING) {
          close(table, () -> {});
        }
      } else if (!paused && table.phase() == TablePhase.PAUSED) {
        LOG.lifecycle(LifecycleEventType.TABLE_STATE, table.target(), "goes on, as a user asked");
        table.life = table.life.unpaused(now);
      }
    }
  }

  /**
   * Lets go of the log that a table holds beyond {@code maxHeldLog}, if a repair can replace it.
   */
  void limitHeldLog() {
    long limit = services.run().plan().source().maxHeldLog();
    for (CoordinatedTable table : roster.all()) {
      DetachedTable.HeldPosition held = table.held;
      if (held != null
          && held.bytes() > limit
          && table.activity == CoordinatedTable.Activity.IDLE
          && (table.phase() == TablePhase.FAILED || table.phase() == TablePhase.PAUSED)
          && WriteStrategy.of(table.route).mirrorsPresentRows()) {
        LOG.event(EngineCodes.LOG_LET_GO.event(table.target(), ByteSizeText.text(limit)));
        requestRecopy(
            table,
            new RecopyRequest("it held back more log than source.maxHeldLog allows", false, true));
      }
    }
  }

  /**
   * A new match that has never had a target stops no run, since any application can create a table.
   */
  private boolean stopsRun(CoordinatedTable table) {
    return services.run().plan().onTableError() == PipelinePlan.OnTableError.STOP
        && (!services.isMatched(table.route) || table.state != null || table.held != null);
  }

  /**
   * Closes a running table, and has it started again. A table that is not running is left alone.
   */
  private void restart(
      CoordinatedTable table, TablePhase next, Duration wait, Runnable afterClose) {
    if (table.activity == CoordinatedTable.Activity.RUNNING) {
      table.life = table.life.restarting(next, Instant.now(), wait);
      close(table, afterClose);
    }
  }

  /**
   * Takes the table off the workers. It keeps its position meanwhile, because the commit boundaries
   * that it was already sent are still committed.
   *
   * @param afterClose runs once they are. It replaces any earlier such action
   */
  private void close(CoordinatedTable table, Runnable afterClose) {
    roster.detach(table);
    table.waitingFor = null;
    table.afterClose = afterClose;
    if (table.activity == CoordinatedTable.Activity.RUNNING) {
      table.activity = CoordinatedTable.Activity.CLOSING;
      services
          .workers()
          .sendToAll(WorkerRole.READER, new WorkerCommand.CloseTable(table.current()));
      onClosing.accept(table.current());
      if (table.endedEarly) {
        onClosed(table);
      }
    } else if (table.activity == CoordinatedTable.Activity.IDLE) {
      afterClose.run();
    }
  }

  /** A table that is to be copied needs no log before that copy. */
  private void requestRecopy(CoordinatedTable table, RecopyRequest why) {
    services.ownership().requestRecopy(table.target(), why);
    roster.release(table);
  }
}
