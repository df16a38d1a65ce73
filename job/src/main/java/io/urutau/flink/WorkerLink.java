package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Coordinator;
import io.urutau.engine.coordinator.Role;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.operators.coordination.OperatorEvent;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects one operator's tasks with the coordinator. The committers' link also ends the job. */
@SuppressWarnings("FutureReturnValueIgnored") // Flink restarts a task whose event was lost.
final class WorkerLink implements OperatorCoordinator {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerLink.class);

  private final Run run;
  private final Role role;
  private final Context context;
  private final Coordinator coordinator;
  private volatile boolean closed;

  WorkerLink(Run run, Role role, Context context) {
    this.role = role;
    this.run = run;
    this.context = context;
    this.coordinator = Coordinators.acquire(run);
  }

  @Override
  public void start() {
    coordinator
        .stopped()
        .thenAccept(
            error -> {
              if (!closed && role == Role.COMMITTER) {
                context.failJob(new SuppressRestartsException(error));
              }
            });
  }

  @Override
  public void executionAttemptReady(int worker, int attempt, SubtaskGateway gateway) {
    coordinator.arrived(
        role,
        worker,
        context.currentParallelism(),
        order -> gateway.sendEvent(new Envelope(order)));
  }

  @Override
  public void executionAttemptFailed(int worker, int attempt, @Nullable Throwable reason) {
    coordinator.lost(role, worker);
  }

  @Override
  public void subtaskReset(int worker, long checkpoint) {
    if (role == Role.COMMITTER) {
      LOG.warn("coordinator: reset worker {}, since a task of the job failed", worker);
    }
    coordinator.lost(role, worker);
  }

  @Override
  public void resetToCheckpoint(long checkpoint, byte @Nullable [] state) {
    coordinator.lostAll(role);
  }

  @Override
  public void handleEventFromOperator(int worker, int attempt, OperatorEvent event) {
    coordinator.hear(worker, Envelope.report(event));
  }

  @Override
  public void checkpointCoordinator(long checkpoint, CompletableFuture<byte[]> state) {
    state.complete(new byte[0]);
  }

  @Override
  public void notifyCheckpointComplete(long checkpoint) {}

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      coordinator.lostAll(role);
      Coordinators.release(run);
    }
  }
}
