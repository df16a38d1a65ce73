package io.urutau.engine.coordinator;

import io.urutau.engine.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * The coordinator's one thread, on which all its state changes, and the threads that wait for it.
 */
final class Agenda implements AutoCloseable {
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1, Threads.named("coordinator"), new ThreadPoolExecutor.DiscardPolicy());
  private final ExecutorService background =
      Executors.newCachedThreadPool(Threads.named("coordinator-background"));
  private final Consumer<Throwable> onFailure;

  /** Work that may wait. */
  interface Task {
    void run() throws InterruptedException;
  }

  /** {@code onFailure} is called on the coordinator's thread. */
  Agenda(Consumer<Throwable> onFailure) {
    this.onFailure = onFailure;
  }

  Scope newScope() {
    return new Scope();
  }

  @Override
  public void close() {
    thread.shutdownNow();
    background.shutdownNow();
  }

  /** Tasks that are dropped together, with their failures. */
  final class Scope {
    private final List<Future<?>> waiting = new ArrayList<>();
    private volatile boolean cancelled;

    void soon(Task task) {
      later(Duration.ZERO, task);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failure.
    void later(Duration delay, Task task) {
      thread.schedule(() -> run(task, onFailure), delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Only from the coordinator's thread. */
    void inBackground(Task task) {
      waiting.removeIf(Future::isDone);
      waiting.add(
          background.submit(() -> run(task, failure -> soon(() -> onFailure.accept(failure)))));
    }

    /** Only from the coordinator's thread. */
    void cancel() {
      cancelled = true;
      waiting.forEach(task -> task.cancel(true));
    }

    private void run(Task task, Consumer<Throwable> failed) {
      try {
        if (!cancelled) {
          task.run();
        }
      } catch (InterruptedException | RuntimeException | Error e) {
        if (!thread.isShutdown()) {
          failed.accept(e);
        }
      }
    }
  }
}
