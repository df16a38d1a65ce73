package io.urutau.engine.reader;

import io.urutau.engine.protocol.Message;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Hands messages from a reader's threads to its task, and makes the threads wait when it lags. */
public final class Outbox {
  private static final int CAPACITY = 16;

  private final BlockingQueue<Message> messages = new ArrayBlockingQueue<>(CAPACITY);
  private CompletableFuture<Void> available = new CompletableFuture<>();
  private boolean woken;

  public @Nullable Message poll() {
    return messages.poll();
  }

  /** Completes when there is a message, or after {@link #wake}. */
  public synchronized CompletableFuture<Void> available() {
    if (available.isDone() && messages.isEmpty() && !woken) {
      available = new CompletableFuture<>();
    }
    return available;
  }

  /** Makes this available for good, so that the task looks at why. */
  public synchronized void wake() {
    woken = true;
    available.complete(null);
  }

  boolean offer(Message message, Duration patience) throws InterruptedException {
    if (!messages.offer(message, patience.toMillis(), TimeUnit.MILLISECONDS)) {
      return false;
    }
    synchronized (this) {
      available.complete(null);
    }
    return true;
  }
}
