package io.urutau.engine.reader;

import io.urutau.source.LogPosition;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Where tables move from a catch-up stream to the main stream.
 *
 * <p>A table can move only if the main stream has not passed its position. So the main stream
 * stands still between two transactions until the other has read that far. It does so only when the
 * other is already close, and gives up after a short time.
 */
final class JoinGate {

  private final Queue<JoinRequest> requests = new ConcurrentLinkedQueue<>();
  private volatile LogPosition mainPosition;

  /**
   * One attempt to move tables.
   *
   * @param patience how long the main stream waits
   * @param stoppedAt completes with the position at which the main stream waits
   * @param tables completes with the tables that move, or with none when the main stream gives up.
   *     The side that completes it first decides
   */
  record JoinRequest(
      Duration patience,
      CompletableFuture<LogPosition> stoppedAt,
      CompletableFuture<List<TableReader>> tables) {}

  JoinGate(LogPosition mainPosition) {
    this.mainPosition = mainPosition;
  }

  /** Where the main stream was a moment ago. */
  LogPosition mainPosition() {
    return mainPosition;
  }

  /** Asks the main stream to stand still. A catch-up stream calls this. */
  JoinRequest request(Duration patience) {
    JoinRequest request =
        new JoinRequest(patience, new CompletableFuture<>(), new CompletableFuture<>());
    requests.add(request);
    return request;
  }

  /**
   * Serves the next request, if there is one. The main stream calls this between transactions.
   *
   * @return the tables that the main stream now has to follow
   */
  List<TableReader> admit(LogPosition position, Runnable whileWaiting) throws InterruptedException {
    mainPosition = position;
    JoinRequest request = requests.poll();
    if (request == null) {
      return List.of();
    }
    request.stoppedAt().complete(position);
    long deadline = System.nanoTime() + request.patience().toNanos();
    while (!request.tables().isDone() && System.nanoTime() - deadline < 0) {
      whileWaiting.run();
      Thread.sleep(1);
    }
    request.tables().complete(List.of());
    return request.tables().join();
  }
}
