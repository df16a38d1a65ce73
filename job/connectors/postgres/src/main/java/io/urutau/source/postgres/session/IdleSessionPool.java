package io.urutau.source.postgres.session;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps finished sessions open for a short while, so that the next task can use them. A new
 * connection costs the server far more than the copy of a small table does. Any thread may use
 * this.
 */
public final class IdleSessionPool implements AutoCloseable {
  /** A session that was idle for longer is tested before it is used. */
  private static final long TRUSTED_NANOS = Duration.ofMillis(500).toNanos();

  private record IdleSession(PostgresSession session, long sinceNanos) {}

  private final Supplier<PostgresSession> opener;
  private final Duration linger;

  /** The most recently used session is first. */
  private final Deque<IdleSession> idle = new ArrayDeque<>();

  private boolean sweeping;
  private boolean closed;

  IdleSessionPool(Supplier<PostgresSession> opener, Duration linger) {
    this.opener = opener;
    this.linger = linger;
  }

  /** Returns a session, which the caller must close or {@link #giveBack}. */
  public PostgresSession take() {
    for (IdleSession next = poll(); next != null; next = poll()) {
      PostgresSession session = next.session();
      if (System.nanoTime() - next.sinceNanos() < TRUSTED_NANOS
          ? !session.isClosed()
          : session.answers()) {
        return session;
      }
      session.abort();
    }
    return opener.get();
  }

  /** The session must be outside a transaction, and have the settings that it came with. */
  public synchronized void giveBack(PostgresSession session) {
    if (closed) {
      session.close();
      return;
    }
    idle.addFirst(new IdleSession(session, System.nanoTime()));
    if (!sweeping) {
      sweeping = true;
      Thread thread = new Thread(this::sweep, "urutau-idle-sessions");
      thread.setDaemon(true);
      thread.start();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    closeIdle();
    notifyAll();
  }

  private synchronized @Nullable IdleSession poll() {
    return idle.pollFirst();
  }

  private synchronized void sweep() {
    try {
      while (!idle.isEmpty()) {
        long left = idle.getLast().sinceNanos() + linger.toNanos() - System.nanoTime();
        if (left > 0) {
          TimeUnit.NANOSECONDS.timedWait(this, left);
        } else {
          idle.removeLast().session().close();
        }
      }
    } catch (InterruptedException e) {
      closeIdle();
      Thread.currentThread().interrupt();
    }
    sweeping = false;
  }

  private void closeIdle() {
    idle.forEach(each -> each.session().close());
    idle.clear();
  }
}
