package io.urutau.engine.polling;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.source.ChunkReader;
import io.urutau.source.QuerySource;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when each table is polled, and on which thread. Normally one thread with one connection
 * polls all tables in turn. While its poll is slow, another thread takes over the tables that wait.
 */
final class PollScheduler implements AutoCloseable {
  /** Each thread takes a connection of the database. */
  private static final int MAX_THREADS = 16;

  /** Another thread is started if tables wait, and no poll has begun for this long. */
  private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private final QuerySource database;
  private final long intervalNanos;
  private final Set<ScheduledPoll> polls = new LinkedHashSet<>();

  /** The polls that wait or run. */
  private final Set<ScheduledPoll> unfinished = new HashSet<>();

  private final Queue<ScheduledPoll> waiting = new ArrayDeque<>();
  private final Set<PollThread> threads = new HashSet<>();
  private long nextRoundNanos;
  private long lastBegunNanos = System.nanoTime();

  /** The poll of one table. It reports its own errors, and never runs on two threads at once. */
  interface ScheduledPoll {
    /** Returns false if the poll has failed, so that the reader must not be used again. */
    boolean run(Supplier<ChunkReader> reader);
  }

  PollScheduler(QuerySource database, Duration interval) {
    this.database = database;
    intervalNanos = interval.toNanos();
    nextRoundNanos = lastBegunNanos + intervalNanos;
  }

  /** Adds a poll, which is due at once and then in every round. */
  synchronized void add(ScheduledPoll poll) {
    polls.add(poll);
    enqueue(poll);
  }

  /** Removes a poll, and aborts it if it is running. */
  synchronized void remove(ScheduledPoll poll) {
    polls.remove(poll);
    waiting.remove(poll);
    unfinished.remove(poll);
    threads.stream().filter(thread -> poll.equals(thread.current)).toList().forEach(this::abort);
  }

  /** Starts the polls that are due. It does not block, and must be called often. */
  synchronized void startDue() {
    long now = System.nanoTime();
    if (now - nextRoundNanos >= 0) {
      nextRoundNanos = now + intervalNanos;
      polls.forEach(this::enqueue);
    }
    if (!waiting.isEmpty()
        && (threads.isEmpty()
            || (now - lastBegunNanos >= SLOW_NANOS && threads.size() < MAX_THREADS))) {
      lastBegunNanos = now;
      PollThread added = new PollThread();
      threads.add(added);
      added.thread.start();
    }
  }

  @Override
  public synchronized void close() {
    polls.clear();
    waiting.clear();
    List.copyOf(threads).forEach(this::abort);
  }

  private void enqueue(ScheduledPoll poll) {
    if (unfinished.add(poll)) {
      waiting.add(poll);
    }
  }

  /** Returns the thread's next poll, or null if the thread is to end. */
  private synchronized @Nullable ScheduledPoll next(PollThread thread) {
    unfinished.remove(thread.current);
    thread.current = threads.contains(thread) ? waiting.poll() : null;
    if (thread.current == null) {
      threads.remove(thread);
    } else {
      lastBegunNanos = System.nanoTime();
    }
    return thread.current;
  }

  private void abort(PollThread aborted) {
    threads.remove(aborted);
    aborted.thread.interrupt();
    aborted.closeReader();
  }

  /** Runs polls for as long as any are waiting. */
  private final class PollThread {
    private final Thread thread = DaemonThreads.named("poller").newThread(this::run);
    private final AtomicReference<@Nullable ChunkReader> reader = new AtomicReference<>();
    private @Nullable ScheduledPoll current;

    private void run() {
      try {
        for (ScheduledPoll poll = next(this); poll != null; poll = next(this)) {
          if (!poll.run(this::openReader)) {
            closeReader();
          }
        }
      } finally {
        closeReader();
      }
    }

    private ChunkReader openReader() {
      ChunkReader open = reader.get();
      if (open == null) {
        open = database.openReader();
        reader.set(open);
      }
      return open;
    }

    private void closeReader() {
      ChunkReader open = reader.getAndSet(null);
      if (open != null) {
        open.close();
      }
    }
  }
}
