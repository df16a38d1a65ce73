package io.urutau.engine.polling;

import io.urutau.source.ChangeListener;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Passes what the polls find to the thread that reads the log, in bounded memory. */
final class PollDeliveries {
  private static final int CAPACITY = 16;

  /** The queue is fair, so that a poll with many rows cannot keep another from delivering. */
  private final BlockingQueue<Consumer<ChangeListener>> queue =
      new ArrayBlockingQueue<>(CAPACITY, true);

  /** Waits for room, and adds a delivery. */
  void add(Consumer<ChangeListener> delivery) {
    try {
      queue.put(delivery);
    } catch (InterruptedException e) {
      throw aborted();
    }
  }

  /** Waits until everything that was added so far has been delivered. */
  void awaitDelivered() {
    CountDownLatch delivered = new CountDownLatch(1);
    add(listener -> delivered.countDown());
    try {
      delivered.await();
    } catch (InterruptedException e) {
      throw aborted();
    }
  }

  /**
   * Makes some deliveries, and waits up to {@code timeout} for the first. Returns false if there
   * was none.
   */
  boolean drain(ChangeListener listener, Duration timeout) throws InterruptedException {
    Consumer<ChangeListener> next = queue.poll(timeout.toMillis(), TimeUnit.MILLISECONDS);
    boolean any = next != null;
    for (int taken = 1; next != null; taken++) {
      next.accept(listener);
      next = taken < CAPACITY ? queue.poll() : null;
    }
    return any;
  }

  /** Drops the deliveries, which also frees a thread that has lost its interrupt. */
  void clear() {
    queue.clear();
  }

  private static CancellationException aborted() {
    Thread.currentThread().interrupt();
    return new CancellationException("the poll was aborted");
  }
}
