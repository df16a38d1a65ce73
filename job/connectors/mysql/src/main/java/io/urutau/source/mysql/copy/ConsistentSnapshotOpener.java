package io.urutau.source.mysql.copy;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.relational.ServerRetries;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Opens connections that all see a table as it was at one known binlog position, for the copy of an
 * append table. It tries two ways in turn.
 *
 * <p>The first way starts the snapshots under a brief read lock. A read lock that is waiting delays
 * no writer, so writers whose transactions always overlap can keep it waiting for ever. A lock that
 * went ahead of those writers is no answer, because the server would end their transactions as
 * deadlocked.
 *
 * <p>The second way takes no lock. It starts one snapshot, and keeps it if the binlog shows that
 * the table had no commit while the snapshot was starting.
 */
public final class ConsistentSnapshotOpener {
  private static final Duration UNLOCKED_ATTEMPT_TIME = Duration.ofSeconds(1);

  /** Finds out from the binlog whether the table had no commit between two positions. */
  public interface CommitLookup {
    boolean isUnchangedBetween(GtidPosition from, GtidPosition to) throws InterruptedException;
  }

  private final MySqlConnectionFactory server;
  private final TableName table;
  private final MySqlTableDefinition definition;
  private final CommitLookup commitLookup;
  private final List<MySqlSession> sessions = new ArrayList<>();

  /** Creates an opener, which serves one copy only. */
  public ConsistentSnapshotOpener(
      MySqlConnectionFactory server, SourceTable table, CommitLookup commitLookup) {
    this.server = server;
    this.table = table.name();
    this.definition = MySqlTableDefinition.of(table);
    this.commitLookup = commitLookup;
  }

  /** Tries each way at least once, and then again until the timeout has passed. */
  public Optional<ConsistentCopy> open(ChunkPlan plan, int parallelism, Duration timeout)
      throws InterruptedException {
    try {
      Optional<GtidPosition> position =
          ServerRetries.firstResultWithin(
              timeout,
              () -> {
                Optional<GtidPosition> underLock =
                    beginUnderLock(Math.min(parallelism, plan.chunks()));
                return underLock.isPresent() ? underLock : beginWithoutLock();
              });
      if (position.isEmpty()) {
        return Optional.empty();
      }
      // The snapshot's metadata lock keeps the columns as they are from here on.
      if (!definition.readsLike(new InformationSchemaReader(sessions.get(0)).columns(table))) {
        throw SourceCodes.COPY_OUTDATED.error(table, "its columns have changed");
      }
      List<ChunkReader> readers =
          sessions.stream()
              .<ChunkReader>map(session -> KeyRangeReader.inSnapshot(server, session))
              .toList();
      sessions.clear();
      return Optional.of(new ConsistentCopy(position.orElseThrow(), plan, readers));
    } finally {
      sessions.forEach(MySqlSession::close);
    }
  }

  /**
   * Starts the snapshots under a read lock. The table's writers wait for a few round trips, or for
   * two seconds if this process freezes.
   */
  private Optional<GtidPosition> beginUnderLock(int readers) {
    connect(Math.max(1, readers));
    try (MySqlSession locker = server.connect()) {
      // A transaction appears in the binlog before it appears in gtid_executed, so wait for those
      // that are committing.
      locker.mark();
      locker.execute("SET lock_wait_timeout = 1, wait_timeout = 2, net_write_timeout = 2");
      locker.execute("LOCK TABLES " + MySqlSession.quote(table) + " READ");
      sessions.forEach(this::begin);
      // The server closes an idle connection, so an answer also proves that the lock is still held.
      return Optional.of(locker.executed());
    } catch (UrutauException e) {
      return emptyIfLockUnavailable(e);
    }
  }

  private Optional<GtidPosition> beginWithoutLock() throws InterruptedException {
    connect(1);
    MySqlSession session = sessions.get(0);
    try {
      return ServerRetries.firstResultWithin(
          UNLOCKED_ATTEMPT_TIME,
          () -> {
            GtidPosition before = session.executed();
            begin(session);
            GtidPosition after = session.mark();
            return before.covers(after) || commitLookup.isUnchangedBetween(before, after)
                ? Optional.of(after)
                : Optional.empty();
          });
    } catch (UrutauException e) {
      return emptyIfLockUnavailable(e);
    }
  }

  private void connect(int count) {
    sessions.forEach(MySqlSession::close);
    sessions.clear();
    while (sessions.size() < count) {
      MySqlSession session = server.connect(KeyRangeReader.SCAN_TIMEOUT);
      sessions.add(session);
      session.execute("SET lock_wait_timeout = 1");
    }
  }

  private void begin(MySqlSession session) {
    session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    KeyRangeReader.takeMetadataLock(session, table);
  }

  private Optional<GtidPosition> emptyIfLockUnavailable(UrutauException failure) {
    if (MySqlSession.hasErrorNumber(failure, MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT)
        || MySqlSession.hasErrorNumber(failure, MysqlErrorNumbers.ER_LOCK_DEADLOCK)) {
      return Optional.empty();
    }
    throw KeyRangeReader.asOutdated(failure, table);
  }
}
