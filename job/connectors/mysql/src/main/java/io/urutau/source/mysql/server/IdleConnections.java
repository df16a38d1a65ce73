package io.urutau.source.mysql.server;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Keeps a server's connections between uses, since a login costs several round trips and a TLS
 * handshake. Any thread may use this.
 */
final class IdleConnections {
  private static final int MAX_IDLE = 16;
  private static final Duration IDLE_TIME = Duration.ofSeconds(40);

  /** A connection keeps the global grants that it logged in with, so none is kept for long. */
  private static final Duration MAX_AGE = Duration.ofMinutes(5);

  /** A connection that was idle for longer is tested before it is used. */
  private static final Duration TRUSTED_TIME = Duration.ofMillis(500);

  private record IdleConnection(ServerConnection connection, long sinceNanos) {}

  private final Deque<IdleConnection> idle = new ArrayDeque<>();
  private String serverUuid = "";
  private boolean sweepScheduled;
  private boolean closed;

  /** Returns the connection that was used last, if there is one that still works. */
  Optional<ServerConnection> take() {
    IdleConnection last;
    synchronized (this) {
      last = idle.pollLast();
    }
    if (last == null) {
      return Optional.empty();
    }
    if (!isOlder(last.sinceNanos(), TRUSTED_TIME) || last.connection().answers()) {
      return Optional.of(last.connection());
    }
    // Whatever cut this one off has most likely cut off the others too.
    last.connection().abort();
    removeIf(other -> true).forEach(ServerConnection::abort);
    return Optional.empty();
  }

  /** Keeps the connection, or closes it if it is not worth keeping. */
  void put(ServerConnection connection) {
    synchronized (this) {
      if (!closed
          && idle.size() < MAX_IDLE
          && connection.isOpen()
          && connection.serverUuid().equals(serverUuid)
          && !isOlder(connection.openedNanos(), MAX_AGE)) {
        idle.addLast(new IdleConnection(connection, System.nanoTime()));
        scheduleSweep();
        return;
      }
    }
    connection.close();
  }

  /** Notes which server the address leads to now. After a failover, that is another one. */
  void opened(ServerConnection connection) {
    synchronized (this) {
      serverUuid = connection.serverUuid();
    }
    removeIf(other -> !other.connection().serverUuid().equals(connection.serverUuid()))
        .forEach(ServerConnection::abort);
  }

  /** Closes the idle connections, and each one that is returned from now on. */
  void close() {
    synchronized (this) {
      closed = true;
    }
    removeIf(other -> true).forEach(ServerConnection::close);
  }

  private synchronized void scheduleSweep() {
    if (!sweepScheduled && !idle.isEmpty()) {
      sweepScheduled = true;
      CompletableFuture.delayedExecutor(IDLE_TIME.toSeconds() / 4, TimeUnit.SECONDS)
          .execute(this::sweep);
    }
  }

  private void sweep() {
    removeIf(other -> isOlder(other.sinceNanos(), IDLE_TIME)).forEach(ServerConnection::close);
    synchronized (this) {
      sweepScheduled = false;
      scheduleSweep();
    }
  }

  private synchronized List<ServerConnection> removeIf(Predicate<IdleConnection> test) {
    List<IdleConnection> removed = idle.stream().filter(test).toList();
    idle.removeAll(removed);
    return removed.stream().map(IdleConnection::connection).toList();
  }

  private static boolean isOlder(long sinceNanos, Duration age) {
    return System.nanoTime() - sinceNanos > age.toNanos();
  }
}
