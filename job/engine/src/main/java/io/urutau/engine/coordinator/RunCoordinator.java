package io.urutau.engine.coordinator;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.SourceFactory;
import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.logging.LogContext;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.Sink;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an epoch open for as long as the run lasts. A failure that is not one table's ends the
 * epoch. After a temporary error the coordinator waits, and then opens the next epoch from the
 * state in the destination. Any other error stops the run. Any thread may call it.
 */
public final class RunCoordinator implements AutoCloseable {
  private static final Log LOG = Log.of(RunCoordinator.class);

  /**
   * How long {@link #drain} waits for the last commit. It is less than the 30 s that Kubernetes
   * waits before it kills a pod.
   */
  public static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(20);

  /** How long a run that stops tries to store its error. */
  private static final Duration LAST_WRITE_TIMEOUT = Duration.ofSeconds(3);

  private final PipelineRun run;
  private final Source source;
  private final Sink sink;
  private final RunServices services;
  private final PipelineOwnership ownership;
  private final WorkerConnections workers;
  private final Consumer<TelemetryEvent> telemetry;
  private final EpochBackoff backoff;
  private final EventLoop eventLoop;
  private final EventLoop.Scope runScope;
  private final CompletableFuture<UrutauException> stopped = new CompletableFuture<>();
  private @Nullable EpochCoordinator epochCoordinator;
  private @Nullable LogPosition goal;
  private long epochs;

  /** Whether this run or an earlier one is known to have logged in to both ends. */
  private boolean hasRun;

  private boolean backingOff;
  private boolean draining;
  private volatile boolean finished;
  private final AtomicBoolean stopping = new AtomicBoolean();
  private volatile List<CopyProgress> copyProgress = List.of();

  /** Creates the coordinator. {@code telemetry} is told of its progress, and must not block. */
  public RunCoordinator(
      PipelineRun run, LogContext logContext, Consumer<TelemetryEvent> telemetry) {
    this.run = run;
    this.telemetry = telemetry;
    backoff =
        new EpochBackoff(
            run.plan().source().maxReconnectAttempts(),
            InstalledDrivers.driver(run.plan().source()).outages());
    eventLoop = new EventLoop("coordinator", logContext, this::onFailure);
    runScope = eventLoop.newScope();
    source = SourceFactory.open(run);

    sink = run.openSink();
    services = RunServices.of(run, source, sink, telemetry);
    ownership = services.ownership();
    workers = services.workers();
  }

  /**
   * Runs the preparation before anything else, and begins to report the size of the source's
   * retained log. If the preparation fails, the run stops before it has claimed the pipeline.
   */
  public void first(Runnable preparation) {
    runScope.soon(preparation::run);
    new RetainedLogReporter(source, runScope, telemetry).start();
  }

  /** Returns a future that completes with the error that must end the job without a restart. */
  public CompletableFuture<UrutauException> stopped() {
    return stopped;
  }

  /**
   * Stops the run. Its error is stored in the pipeline record first, if that can be done quickly.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The run stops whether or not the write succeeds.
  public void stop(UrutauException error) {
    if (!stopping.getAndSet(true)) {
      CompletableFuture.runAsync(
              () -> RecordRequests.runEnded(sink, run.id(), error.event()),
              task -> DaemonThreads.named("last-error").newThread(task).start())
          .orTimeout(LAST_WRITE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
          .whenComplete((done, failure) -> stopped.complete(error.withoutCause()));
    }
  }

  /** Whether the workers have been told to end their tasks. */
  public boolean isFinished() {
    return finished;
  }

  public List<CopyProgress> copyProgress() {
    return copyProgress;
  }

  /**
   * Registers a worker that has started. Its {@code connection} must deliver commands in order, and
   * must never throw.
   */
  public void arrived(
      WorkerRole role, int index, int parallelism, Consumer<WorkerCommand> connection) {
    runScope.soon(
        () -> {
          closeEpochFor(role);
          workers.add(role, index, parallelism, connection);
          if (role == WorkerRole.MAINTAINER) {
            if (epochCoordinator != null) {
              epochCoordinator.onMaintainerArrived();
            }
          } else if (finished) {
            connection.accept(new WorkerCommand.Finish());
          } else {
            openEpochIfReady();
          }
        });
  }

  /** Notes that a worker's task has failed or is being restarted. */
  public void lost(WorkerRole role, int index) {
    runScope.soon(
        () -> {
          if (workers.remove(role, index)) {
            closeEpochFor(role);
          }
        });
  }

  /** Notes that all workers of this role are gone, because Flink is restarting the whole job. */
  public void lostAll(WorkerRole role) {
    runScope.soon(
        () -> {
          workers.removeAll(role);
          closeEpochFor(role);
        });
  }

  /** Handles a worker's report. A report from an earlier epoch is dropped. */
  public void onReport(int worker, WorkerReport report) {
    runScope.soon(
        () -> {
          EpochCoordinator current = epochCoordinator;
          if (current == null || report.epoch() != current.epoch().number()) {
            return;
          }
          current.onReport(worker, report);
          finishIfDone(current);
        });
  }

  /** Notes that the log reader of this epoch has had an answer from the source. */
  public void connected(long epoch) {
    runScope.soon(
        () -> {
          if (epochCoordinator != null && epochCoordinator.epoch().number() == epoch) {
            backoff.connected();
          }
        });
  }

  /**
   * Commits what has been read and ends the job. After {@link #DRAIN_TIMEOUT} it ends the job
   * without that commit.
   */
  public void drain() {
    runScope.soon(
        () -> {
          draining = true;
          runScope.later(DRAIN_TIMEOUT, this::finish);
          if (epochCoordinator == null || !epochCoordinator.drain()) {
            finish();
          }
        });
  }

  /** Ends the epoch without a last commit, and opens the next one. */
  public void renew() {
    runScope.soon(
        () -> {
          if (!draining) {
            closeEpoch();
            openEpochIfReady();
          }
        });
  }

  /**
   * Stores a user's request with one of the methods of {@link RecordRequests}, on the caller's
   * thread, and has it carried out without waiting for the next heartbeat.
   */
  public void request(Consumer<Sink> request) {
    request.accept(sink);
    runScope.soon(
        () -> {
          if (epochCoordinator != null) {
            epochCoordinator.checkIn();
          }
        });
  }

  @Override
  public void close() {
    eventLoop.close();
    source.close();
    sink.close();
  }

  private void openEpochIfReady() {
    if (epochCoordinator != null
        || backingOff
        || finished
        || stopping.get()
        || !workers.allPresent()) {
      return;
    }
    ownership.claim();
    if (epochs == 0) {
      sink.consistentTags().ifPresent(ConsistentTags::check);
    }
    PipelineRecord.RunError earlier = ownership.record().lastError();
    if (epochs == 0 && earlier != null) {
      telemetry.accept(new TelemetryEvent.PreviousRunFailed(earlier));
    }
    if (ownership.record().progress() != null) {
      hasRun = true;
      telemetry.accept(
          new TelemetryEvent.Recorded(Objects.requireNonNull(ownership.record().progress())));
    }
    if (backoff.isFailing()) {
      // Commands read the heartbeat to see that a run is alive, so write it during an outage too.
      ownership.update(UnaryOperator.identity());
    }
    EpochCoordinator opened = new EpochCoordinator(++epochs, services, eventLoop.newScope());
    epochCoordinator = opened;
    hasRun = true;
    if (run.untilCaughtUp() && goal == null) {
      goal = opened.mark();
    }
    String from = source.log().parse(opened.epoch().from()).label();
    telemetry.accept(new TelemetryEvent.EpochOpened(epochs));
    LOG.lifecycle(
        LifecycleEventType.RESUME,
        Map.of("position", from, "epoch", epochs),
        "reading the log from {}",
        from);
    opened.start(goal, () -> finishIfDone(opened));
  }

  /** Ends the job if it was asked to stop and has made its last commit, or if it has caught up. */
  private void finishIfDone(EpochCoordinator current) {
    copyProgress = current.copyProgress();
    if (!current.isOver() && !current.reachedGoal()) {
      return;
    }
    current.writeHeartbeat();
    // That write may have brought a user's request, so that there is more to do after all.
    if (current.isOver() || (current.reachedGoal() && current.failures().isEmpty())) {
      finish();
    } else if (current.reachedGoal()) {
      closeEpoch();
      stop(errorOf(current.failures()));
    }
  }

  /** A single table's own error says more than a list would. */
  private static UrutauException errorOf(Map<String, UrutauException> failures) {
    return failures.size() == 1
        ? failures.values().iterator().next().asStop()
        : EngineCodes.TABLES_FAILED.error(
            failures.size(),
            failures.entrySet().stream()
                .map(table -> table.getKey() + " (" + table.getValue().code().id() + ")")
                .collect(Collectors.joining(", ")));
  }

  private void onFailure(Throwable failure) {
    LOG.debug("epoch {} ends", epochs, failure);
    closeEpoch();
    if (!(failure instanceof UrutauException coded)) {
      stop(EngineCodes.UNEXPECTED.error(failure));
    } else if (!coded.retryable()) {
      stop(coded);
    } else if (coded.code().concernsLogin() && !hasRun) {
      stop(coded.asStop());
    } else if (draining) {
      LOG.event(coded.event());
      finish();
    } else {
      backoff.count(coded).ifPresentOrElse(this::stop, () -> retryAfterBackoff(coded));
    }
  }

  private void retryAfterBackoff(UrutauException outage) {
    LOG.event(outage.event());
    telemetry.accept(new TelemetryEvent.Outage(TelemetryEvent.Duty.EPOCH, outage.event()));
    backingOff = true;
    runScope.later(
        backoff.delay(),
        () -> {
          backingOff = false;
          openEpochIfReady();
        });
  }

  private void finish() {
    closeEpoch();
    if (!stopping.get() && !finished) {
      finished = true;
      workers.sendToAll(WorkerRole.READER, new WorkerCommand.Finish());
    }
  }

  private void closeEpochFor(WorkerRole changed) {
    if (changed != WorkerRole.MAINTAINER) {
      closeEpoch();
    }
  }

  private void closeEpoch() {
    if (epochCoordinator != null) {
      if (epochCoordinator.hasCommitted()) {
        backoff.reset();
      }
      epochCoordinator.close();
      epochCoordinator = null;
      telemetry.accept(new TelemetryEvent.EpochClosed());
    }
  }
}
