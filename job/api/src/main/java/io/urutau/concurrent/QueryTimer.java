package io.urutau.concurrent;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Learns how long the queries of one table take, and gives up on one that takes much longer. It is
 * for a thread that other tables wait for, and that must therefore not wait for a lock. Any thread
 * may use it.
 */
public final class QueryTimer {
  private final Duration leastPatience;
  private long lastNanos = -1;

  /** The shorter of the last two queries, so that a single wait for a lock does not count. */
  private volatile long usualNanos;

  /** The last query that was given up. Another is of no use until it has ended. */
  private volatile CompletableFuture<?> abandoned = CompletableFuture.completedFuture(null);

  public QueryTimer(Duration leastPatience) {
    this.leastPatience = leastPatience;
  }

  /** Runs a query on this thread, and notes its duration if it succeeds. */
  public <T> T measure(Supplier<T> query) {
    long start = System.nanoTime();
    T result = query.get();
    note(System.nanoTime() - start);
    return result;
  }

  /**
   * Runs a query on another thread. Returns empty if it takes longer than the least patience, and
   * more than twice as long as usual. It then runs on, and no other begins until it has ended.
   */
  public <T> Optional<T> limit(Supplier<T> query) {
    if (!abandoned.isDone()) {
      return Optional.empty();
    }
    CompletableFuture<T> result =
        CompletableFuture.supplyAsync(
            () -> measure(query), task -> DaemonThreads.named("query").newThread(task).start());
    if (awaitDone(result, Math.max(leastPatience.toNanos(), 2 * usualNanos))) {
      return Optional.of(await(result));
    }
    abandoned = result;
    return Optional.empty();
  }

  /** Waits at most this long, and returns whether the query has succeeded or failed. */
  public static boolean awaitDone(CompletableFuture<?> query, long nanos) {
    return await(
        query
            .handle((unused, failure) -> true)
            .completeOnTimeout(false, nanos, TimeUnit.NANOSECONDS));
  }

  /** Waits for a query's result, and throws its error as it is. */
  public static <T> T await(CompletableFuture<T> query) {
    try {
      return query.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while waiting for a query");
    }
  }

  private synchronized void note(long nanos) {
    usualNanos = lastNanos < 0 ? nanos : Math.min(lastNanos, nanos);
    lastNanos = nanos;
  }
}
