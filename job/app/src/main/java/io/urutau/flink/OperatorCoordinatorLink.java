package io.urutau.flink;

import io.urutau.engine.MonitoringSettings;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.control.RunController;
import io.urutau.engine.control.TelemetryExporter;
import io.urutau.eventlog.EventLogWriter;
import io.urutau.web.WebServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.apache.flink.runtime.jobmanager.scheduler.NoResourceAvailableException;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkException;
import org.apache.iceberg.relocated.com.google.common.base.Throwables;
import org.jspecify.annotations.Nullable;

/**
 * Flink's {@link OperatorCoordinator} for one operator. It connects that operator's tasks with the
 * run's {@link RunController}.
 *
 * <p>The committers' link also fails the job for good, and the writers' link also restarts it.
 * These are different links because Flink ignores a second request from the same link while a
 * restart is in progress.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Flink restarts a task whose event was lost.
final class OperatorCoordinatorLink implements OperatorCoordinator {
  private final PipelineRun run;
  private final OperatorKind operatorKind;
  private final Context context;

  /** Null until Flink starts this link. */
  private volatile @Nullable RunController started;

  private volatile boolean closed;

  OperatorCoordinatorLink(PipelineRun run, OperatorKind operatorKind, Context context) {
    this.operatorKind = operatorKind;
    this.run = run;
    this.context = context;
  }

  @Override
  public void start() {
    started = RunControllerRegistry.retain(run, operatorKind, context.currentParallelism());
    if (operatorKind == OperatorKind.COMMITTER) {
      // Start the run here and not in the constructor. If a job fails while it is being set up,
      // Flink never closes its links, and the run would keep going.
      RunControllerRegistry.start(
          run, context.getJobID(), context.currentParallelism(), exporters());
      controller()
          .coordinator()
          .stopped()
          .thenAccept(error -> fail(new PipelineStoppedException(error)));
    } else if (operatorKind == OperatorKind.WRITER) {
      controller()
          .supervise(context.currentParallelism(), reason -> fail(new FlinkException(reason)));
    }
  }

  @Override
  public void executionAttemptReady(int slot, int attempt, SubtaskGateway gateway) {
    operatorKind
        .role()
        .ifPresent(
            role ->
                controller()
                    .arrived(
                        role,
                        slot,
                        context.currentParallelism(),
                        command -> gateway.sendEvent(new ControlEvent(command))));
  }

  /**
   * Flink calls this for every task of a restart. Only the task that caused the restart has a
   * reason.
   */
  @Override
  public void executionAttemptFailed(int slot, int attempt, @Nullable Throwable reason) {
    if (ExceptionUtils.findThrowable(reason, NoResourceAvailableException.class).isPresent()) {
      controller().unscheduled();
    } else if (reason != null) {
      controller()
          .failed(
              slot,
              ExceptionUtils.findThrowable(reason, TimeoutException.class).isPresent(),
              describe(reason));
    }
    operatorKind.role().ifPresent(role -> controller().lost(role, slot));
  }

  @Override
  public void subtaskReset(int slot, long checkpoint) {
    operatorKind.role().ifPresent(role -> controller().lost(role, slot));
  }

  @Override
  public void resetToCheckpoint(long checkpoint, byte @Nullable [] state) {
    if (started == null) {
      return;
    }
    if (operatorKind == OperatorKind.COMMITTER) {
      controller().failed(0, false, "Flink restarted the whole job");
    }
    operatorKind.role().ifPresent(controller().coordinator()::lostAll);
  }

  @Override
  public void handleEventFromOperator(int slot, int attempt, OperatorEvent event) {
    ControlEvent.deliver(event, slot, controller());
  }

  @Override
  public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
    state.complete(new byte[0]);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {}

  @Override
  public void close() {
    if (!closed && started != null) {
      closed = true;
      operatorKind.role().ifPresent(controller().coordinator()::lostAll);
      RunControllerRegistry.release(run, context.getJobID(), operatorKind);
    }
  }

  private RunController controller() {
    return Objects.requireNonNull(started);
  }

  private List<TelemetryExporter> exporters() {
    MonitoringSettings monitoring = run.monitoring();
    List<TelemetryExporter> exporters = new ArrayList<>();
    if (monitoring.eventLog() != null) {
      exporters.add(new EventLogWriter(run, monitoring.eventLog()));
    }
    if (monitoring.server() != null) {
      exporters.add(new WebServer(monitoring.server(), controller()));
    }
    return exporters;
  }

  private void fail(Throwable reason) {
    if (!closed) {
      context.failJob(reason);
    }
  }

  /**
   * Describes a failure by its outer exception and its root cause. Either alone may lack the useful
   * part.
   */
  private static String describe(Throwable reason) {
    Throwable failure = ExceptionUtils.stripCompletionException(reason);
    Throwable root = Throwables.getRootCause(failure);
    return root == failure ? failure.toString() : failure + " (" + root + ")";
  }
}
