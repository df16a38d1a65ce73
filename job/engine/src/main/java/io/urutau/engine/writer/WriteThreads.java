package io.urutau.engine.writer;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.engine.protocol.DataMessage;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a writer task's writes. The task waits for each, so normally only one is under way. A slow
 * one is left to finish in the background, as long as few others are and they hold little memory.
 */
final class WriteThreads implements AutoCloseable {
  static final int MAX_IN_BACKGROUND = 16;

  private static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

  private final ExecutorService threads =
      Executors.newCachedThreadPool(DaemonThreads.named("writer"));
  private final Map<Future<?>, Long> bytesInBackground = new HashMap<>();
  private final long maxBytes;

  /** {@code maxBytes} limits the rows that the writes in the background hold together. */
  WriteThreads(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /**
   * Starts a write, and waits until it is done or is left to the background.
   *
   * @param bytes the size of its rows
   * @param patience how long to wait before that; null if the write must not be left alone
   */
  CompletableFuture<DataMessage> run(
      Supplier<DataMessage> write, long bytes, @Nullable Duration patience) {
    CompletableFuture<DataMessage> result = CompletableFuture.supplyAsync(write, threads);
    if (!await(result, patience != null && hasRoomFor(bytes) ? patience : FOREVER)) {
      bytesInBackground.put(result, bytes);
    }
    return result;
  }

  /** Waits until a write has succeeded or failed. */
  static void await(Future<?> write) {
    await(write, FOREVER);
  }

  private static boolean await(Future<?> write, Duration timeout) {
    try {
      write.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
      return true;
    } catch (ExecutionException | TimeoutException e) {
      return write.isDone();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
  }

  private boolean hasRoomFor(long bytes) {
    bytesInBackground.keySet().removeIf(Future::isDone);
    return bytesInBackground.size() < MAX_IN_BACKGROUND
        && bytesInBackground.values().stream().reduce(bytes, Long::sum) <= maxBytes;
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
