package io.urutau.engine.enrich;

import io.urutau.concurrent.DaemonThreads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Learns how long one reference's queries take, and gives up on a lookup that takes much longer. A
 * log reader waits for its lookups, so one that hangs would hold up all other tables. Any thread
 * may use it.
 */
final class ReferenceQueryTimer {
  private static final Duration LEAST_PATIENCE = Duration.ofSeconds(2);

  private final String reference;
  private long lastNanos = -1;

  /** The shorter of the last two queries, so that a single wait for a lock does not count. */
  private volatile long usualNanos;

  /** The last lookup that was given up. Another is of no use until it has ended. */
  private volatile CompletableFuture<?> abandoned = CompletableFuture.completedFuture(null);

  ReferenceQueryTimer(String reference) {
    this.reference = reference;
  }

  /** Runs a query on this thread, and notes its duration if it succeeds. */
  <T> T measure(Supplier<T> query) {
    long start = System.nanoTime();
    T result = query.get();
    note(System.nanoTime() - start);
    return result;
  }

  /** Runs a query on another thread, and throws if it takes unusually long. */
  <T> T limit(Supplier<T> query) {
    if (abandoned.isDone()) {
      CompletableFuture<T> result =
          CompletableFuture.supplyAsync(
              () -> measure(query),
              task -> DaemonThreads.named("enrich-lookup").newThread(task).start());
      long patience = Math.max(LEAST_PATIENCE.toNanos(), 2 * usualNanos);
      if (ReferenceLoads.await(
          result
              .handle((unused, failure) -> true)
              .completeOnTimeout(false, patience, TimeUnit.NANOSECONDS))) {
        return ReferenceLoads.await(result);
      }
      abandoned = result;
    }
    throw EnrichCodes.LOOK_UP_HANGS.error(reference);
  }

  private synchronized void note(long nanos) {
    usualNanos = lastNanos < 0 ? nanos : Math.min(lastNanos, nanos);
    lastNanos = nanos;
  }
}
