package io.urutau.engine.committer;

import io.urutau.concurrent.DaemonThreads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads on which a committer task commits. Copies have threads of their own, so that a
 * streaming table never waits behind the commits of many copies, or behind a long repair.
 */
final class CommitThreads implements AutoCloseable {
  private static final int THREADS = 8;
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final ScheduledThreadPoolExecutor streaming = newPool("committer");
  private final ScheduledThreadPoolExecutor copying = newPool("copy-committer");

  /** Runs a task after a delay, during which it holds no thread. */
  Future<?> schedule(boolean ofCopy, Runnable task, long delayNanos) {
    return (ofCopy ? copying : streaming).schedule(task, delayNanos, TimeUnit.NANOSECONDS);
  }

  /** Gives the commits that are under way a few seconds to end. */
  @Override
  public void close() {
    List<ScheduledThreadPoolExecutor> pools = List.of(streaming, copying);
    pools.forEach(ScheduledThreadPoolExecutor::shutdown);
    long deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos();
    try {
      for (ScheduledThreadPoolExecutor pool : pools) {
        pool.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    pools.forEach(ScheduledThreadPoolExecutor::shutdownNow);
  }

  private static ScheduledThreadPoolExecutor newPool(String name) {
    ScheduledThreadPoolExecutor pool =
        new ScheduledThreadPoolExecutor(
            THREADS, DaemonThreads.named(name), new ThreadPoolExecutor.DiscardPolicy());
    pool.setRemoveOnCancelPolicy(true);
    return pool;
  }
}
