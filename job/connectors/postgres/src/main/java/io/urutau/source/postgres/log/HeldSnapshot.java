package io.urutau.source.postgres.log;

import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.TransactionSnapshot;
import java.time.Duration;

/**
 * An open snapshot of the source, on a connection of its own, which is kept until the log reader
 * has caught up with it. It holds no table lock between reads.
 */
final class HeldSnapshot implements AutoCloseable {
  /** The snapshot is given up after this long, because it keeps VACUUM from removing dead rows. */
  private static final Duration MAX_AGE = Duration.ofMinutes(1);

  private final PostgresSession session;
  private final long takenNanos = System.nanoTime();
  private final Lsn end;

  /**
   * Takes a snapshot on {@code session}, which this object then owns. {@code marker} is used once,
   * to mark the log.
   */
  HeldSnapshot(PostgresSession session, PostgresSession marker) {
    this.session = session;
    try {
      session.setLockTimeout(SlotReader.MAIN_LOCK_TIMEOUT);
      session.execute("SET idle_in_transaction_session_timeout = " + 2 * MAX_AGE.toMillis());
      session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      TransactionSnapshot seen =
          TransactionSnapshot.parse(session.text("SELECT pg_current_snapshot()::text"));
      session.execute("SAVEPOINT unlocked");
      Lsn mark = marker.mark();
      end = new Lsn(mark.offset(), mark.timeline(), seen);
    } catch (RuntimeException e) {
      session.abort();
      throw e;
    }
  }

  /** Whether the snapshot sees a transaction. See {@link Lsn#includes}. */
  boolean sees(long commit, int transaction) {
    return end.includes(commit, transaction);
  }

  /** A log position after every transaction that the snapshot sees. */
  long end() {
    return end.offset();
  }

  boolean isTooOld() {
    return System.nanoTime() - takenNanos > MAX_AGE.toNanos();
  }

  /** The session for querying the snapshot. Call {@link #unlock} after each query. */
  PostgresSession session() {
    return session;
  }

  /**
   * Releases the locks of the last query. If that query failed, this also makes the session usable
   * again.
   */
  void unlock() {
    session.execute("ROLLBACK TO unlocked");
  }

  @Override
  public void close() {
    session.close();
  }
}
