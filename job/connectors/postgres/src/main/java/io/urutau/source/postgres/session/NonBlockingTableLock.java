package io.urutau.source.postgres.session;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs an ALTER TABLE without stalling the application. Every statement on a table queues behind a
 * request for its exclusive lock. So we request the lock only while all transactions that use the
 * table are short, and withdraw the request after {@link #LONGEST_WAIT}.
 */
public record NonBlockingTableLock(PostgresSession session, long oid, TableName table) {
  private static final Duration LONGEST_WAIT = Duration.ofMillis(40);
  private static final int CHECKS = 4;

  /**
   * Lists the transactions that use the table. It leaves out a vacuum, which {@link #ALTER} waits
   * for, and predicate locks, which block nobody.
   */
  private static final String USERS =
      """
      SELECT virtualtransaction FROM pg_locks
      WHERE locktype = 'relation' AND relation = ?::int8::oid
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND mode NOT IN ('ShareUpdateExclusiveLock', 'SIReadLock')
        AND NOT (? AND mode IN ('AccessShareLock', 'RowShareLock'))
      """;

  /**
   * The first lock blocks no read or write, so it is safe to wait for it until an autovacuum
   * yields. The commit does not wait for the disk, because the exclusive lock would be held
   * meanwhile.
   */
  private static final String ALTER =
      """
      BEGIN;
      LOCK TABLE ONLY %1$s IN SHARE UPDATE EXCLUSIVE MODE;
      %2$s
      SET LOCAL lock_timeout = %3$s;
      SET LOCAL synchronous_commit = off;
      ALTER TABLE ONLY %1$s %4$s;
      COMMIT
      """;

  /** Like {@link #ALTER}, but the lock covers the partitions too, and lets reads go on. */
  private static final String WITHOUT_WRITERS =
      """
      BEGIN;
      LOCK TABLE %1$s IN SHARE UPDATE EXCLUSIVE MODE;
      SET LOCAL lock_timeout = %2$s;
      SET LOCAL synchronous_commit = off;
      LOCK TABLE %1$s IN SHARE MODE;
      %3$s;
      COMMIT
      """;

  /**
   * Makes one attempt to commit a statement while no open transaction has written to the table, and
   * returns whether it did.
   */
  public boolean tryWithoutWriters(String statement) {
    return !hasSlowUser(true)
        && tryCommit(WITHOUT_WRITERS.formatted(quote(table), LONGEST_WAIT.toMillis(), statement));
  }

  /**
   * Makes one attempt, and returns whether the table was altered.
   *
   * @param action the SQL that follows the table's name
   * @param alongside statements to commit together with the change. They must not lock any table
   */
  public boolean tryAlter(String action, List<String> alongside) {
    if (hasSlowUser(false)) {
      return false;
    }
    String others = String.join("", alongside.stream().map(each -> each + ";").toList());
    return tryCommit(ALTER.formatted(quote(table), others, LONGEST_WAIT.toMillis(), action));
  }

  private boolean tryCommit(String transaction) {
    try {
      session.execute(transaction);
      return true;
    } catch (UrutauException e) {
      if (!e.is(PostgresCodes.UNREACHABLE)) {
        session.execute("ROLLBACK");
      }
      if (e.is(PostgresCodes.LOCKED)) {
        return false;
      }
      throw e;
    }
  }

  private boolean hasSlowUser(boolean writersOnly) {
    Set<String> remaining = users(writersOnly);
    for (int check = 0; check < CHECKS && !remaining.isEmpty(); check++) {
      LockSupport.parkNanos(LONGEST_WAIT.toNanos() / CHECKS);
      remaining.retainAll(users(writersOnly));
    }
    return !remaining.isEmpty();
  }

  private Set<String> users(boolean writersOnly) {
    return new HashSet<>(session.query(USERS, row -> row.getString(1), oid, writersOnly));
  }
}
