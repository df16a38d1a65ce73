package io.urutau.engine.enrich;

import io.urutau.concurrent.QueryTimer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The first loads of one table's references, in the order of its joins. */
record ReferenceLoads(List<CompletableFuture<ReferenceTable>> loads) {
  /** Whether each load has succeeded or failed. */
  boolean isDone() {
    return loads.stream().allMatch(CompletableFuture::isDone);
  }

  /** Waits until the loads are done, but not past a {@link System#nanoTime}. */
  void awaitUntil(long deadlineNanos) {
    QueryTimer.awaitDone(
        CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new)),
        deadlineNanos - System.nanoTime());
  }

  /** Waits for the references, and throws the error of the first that could not be loaded. */
  List<ReferenceTable> references() {
    return loads.stream().map(QueryTimer::await).toList();
  }
}
