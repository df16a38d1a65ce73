package io.urutau.engine.enrich;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/** The first loads of one table's references, in the order of its joins. */
record ReferenceLoads(List<CompletableFuture<ReferenceTable>> loads) {
  /** Whether each load has succeeded or failed. */
  boolean isDone() {
    return loads.stream().allMatch(CompletableFuture::isDone);
  }

  /** Waits until the loads are done, but not past a {@link System#nanoTime}. */
  void awaitUntil(long deadlineNanos) {
    await(
        CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new))
            .handle((unused, failure) -> true)
            .completeOnTimeout(false, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS));
  }

  /** Waits for the references, and throws the error of the first that could not be loaded. */
  List<ReferenceTable> references() {
    return loads.stream().map(ReferenceLoads::await).toList();
  }

  /** Waits for a result, and throws its error as it is. */
  static <T> T await(CompletableFuture<T> result) {
    try {
      return result.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while a reference was being read");
    }
  }
}
