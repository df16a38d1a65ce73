package io.urutau.engine.coordinator;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.error.UrutauException;
import io.urutau.logging.LogContext;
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
 * Runs tasks one after another on a single thread, so that its owner's state needs no locks. A task
 * that would block that thread for long can run on a background thread instead.
 */
public final class EventLoop implements AutoCloseable {
  private final ScheduledThreadPoolExecutor thread;
  private final ExecutorService background;
  private final LogContext logContext;
  private final Consumer<Throwable> onFailure;

  /** A task, which may block. */
  public interface LoopTask {
    void run() throws InterruptedException;
  }

  /** Work with a result, which may block. */
  interface BackgroundWork<T> {
    T get() throws InterruptedException;
  }

  /** Creates a loop. When a task fails, {@code onFailure} is called on the loop's thread. */
  public EventLoop(String name, LogContext logContext, Consumer<Throwable> onFailure) {
    thread =
        new ScheduledThreadPoolExecutor(
            1, DaemonThreads.named(name), new ThreadPoolExecutor.DiscardPolicy());
    background = Executors.newCachedThreadPool(DaemonThreads.named(name + "-background"));
    this.logContext = logContext;
    this.onFailure = onFailure;
  }

  public Scope newScope() {
    return new Scope();
  }

  @Override
  public void close() {
    thread.shutdownNow();
    background.shutdownNow();
  }

  /** A group of tasks that are cancelled together, such as those of one epoch. */
  public final class Scope {
    private final List<Future<?>> backgroundTasks = new ArrayList<>();
    private volatile boolean cancelled;

    public void soon(LoopTask task) {
      later(Duration.ZERO, task);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failure.
    public void later(Duration delay, LoopTask task) {
      thread.schedule(() -> run(task, onFailure), delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    /**
     * Runs a task after a delay, and then again each time that the interval has passed since it
     * ended.
     */
    void repeat(Duration delay, Duration interval, LoopTask task) {
      later(
          delay,
          () -> {
            task.run();
            repeat(interval, interval, task);
          });
    }

    /** Runs a task on a background thread. Call this only from the loop's thread. */
    void inBackground(LoopTask task) {
      backgroundTasks.removeIf(Future::isDone);
      backgroundTasks.add(
          background.submit(() -> run(task, failure -> soon(() -> onFailure.accept(failure)))));
    }

    /**
     * Drops the tasks that have not begun, and interrupts those in the background. Call this only
     * from the loop's thread.
     */
    void cancel() {
      cancelled = true;
      backgroundTasks.forEach(task -> task.cancel(true));
    }

    /**
     * Whether the scope or the whole loop has ended. If so, a task may have failed only because it
     * was interrupted.
     */
    boolean isCancelled() {
      return cancelled || thread.isShutdown();
    }

    /**
     * Runs work on a background thread, and then gives its result or its coded error to the loop's
     * thread. Call this only from the loop's thread.
     */
    <T> void inBackground(
        BackgroundWork<T> work, Consumer<T> done, Consumer<UrutauException> failed) {
      inBackground(
          () -> {
            try {
              T result = work.get();
              soon(() -> done.accept(result));
            } catch (UrutauException e) {
              soon(() -> failed.accept(e));
            }
          });
    }

    private void run(LoopTask task, Consumer<Throwable> failed) {
      logContext.enter();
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
