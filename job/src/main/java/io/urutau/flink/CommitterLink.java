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

/** Connects the committers with the coordinator, and ends the job when that says so. */
@SuppressWarnings("FutureReturnValueIgnored") // Flink restarts a task whose event was lost.
final class CommitterLink implements OperatorCoordinator {
  private static final Logger LOG = LoggerFactory.getLogger(CommitterLink.class);

  private final Run run;
  private final Context context;
  private final Coordinator coordinator;
  private volatile boolean closed;

  CommitterLink(Run run, Context context) {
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
              if (!closed) {
                context.failJob(new SuppressRestartsException(error));
              }
            });
  }

  @Override
  public void executionAttemptReady(int committer, int attempt, SubtaskGateway gateway) {
    coordinator.arrived(
        Role.COMMITTER,
        committer,
        context.currentParallelism(),
        order -> gateway.sendEvent(new Envelope(order)));
  }

  @Override
  public void executionAttemptFailed(int committer, int attempt, @Nullable Throwable reason) {
    coordinator.lost(Role.COMMITTER, committer);
  }

  @Override
  public void subtaskReset(int committer, long checkpoint) {
    LOG.warn("coordinator: reset worker {}, since a task of the job failed", committer);
    coordinator.lost(Role.COMMITTER, committer);
  }

  @Override
  public void resetToCheckpoint(long checkpoint, byte @Nullable [] state) {
    coordinator.lostAll(Role.COMMITTER);
  }

  @Override
  public void handleEventFromOperator(int committer, int attempt, OperatorEvent event) {
    coordinator.hear(committer, Envelope.report(event));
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
      coordinator.lostAll(Role.COMMITTER);
      Coordinators.release(run);
    }
  }
}
