package io.urutau.source.mysql.copy;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.event.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ExactCopy;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Gives connections one view of a table, at a known position.
 *
 * <p>A read lock does that, and holds no writer up while it waits, so writers that always overlap
 * keep it waiting for good. A lock that went ahead of them would have the server end their
 * transactions as deadlocked. So the other way takes none: it tries for a snapshot during which the
 * table has no commit.
 */
public final class Snapshots {
  private static final Duration UNLOCKED_TURN = Duration.ofSeconds(1);

  /** Tells from the log whether the table was left alone between two positions. */
  public interface Witness {
    boolean sawNothing(GtidPosition from, GtidPosition to) throws InterruptedException;
  }

  private final Server server;
  private final TableName table;
  private final Witness witness;
  private final List<Session> sessions = new ArrayList<>();

  /** For one copy. */
  public Snapshots(Server server, TableName table, Witness witness) {
    this.server = server;
    this.table = table;
    this.witness = witness;
  }

  /**
   * Tries each way at least once, and then until the {@link System#nanoTime} is {@code deadline}.
   */
  public Optional<ExactCopy> open(ChunkPlan plan, int parallelism, long deadline)
      throws InterruptedException {
    try {
      do {
        Optional<GtidPosition> position = locked(Math.min(parallelism, plan.chunks()));
        if (position.isEmpty()) {
          position = unlocked();
        }
        if (position.isPresent()) {
          List<ChunkReader> readers =
              sessions.stream()
                  .<ChunkReader>map(session -> RangeReader.frozen(server, session))
                  .toList();
          sessions.clear();
          return Optional.of(new ExactCopy(position.orElseThrow(), plan, readers));
        }
      } while (System.nanoTime() - deadline < 0);
      return Optional.empty();
    } finally {
      sessions.forEach(Session::close);
    }
  }

  /** The table's writers wait for a few round trips, or two seconds if this process freezes. */
  private Optional<GtidPosition> locked(int readers) {
    connect(Math.max(1, readers));
    try (Session locker = server.connect()) {
      // The log shows a transaction before gtid_executed does.
      locker.mark();
      locker.execute("SET lock_wait_timeout = 1, wait_timeout = 2, net_write_timeout = 2");
      locker.execute("LOCK TABLES " + Session.quote(table) + " READ");
      sessions.forEach(this::begin);
      // An answer also proves that the lock has lasted.
      return Optional.of(locker.executed());
    } catch (UrutauException e) {
      return gaveWay(e);
    }
  }

  private Optional<GtidPosition> unlocked() throws InterruptedException {
    connect(1);
    Session session = sessions.get(0);
    long end = System.nanoTime() + UNLOCKED_TURN.toNanos();
    try {
      do {
        GtidPosition before = session.executed();
        begin(session);
        GtidPosition after = session.mark();
        if (before.covers(after) || witness.sawNothing(before, after)) {
          return Optional.of(after);
        }
      } while (System.nanoTime() - end < 0);
      return Optional.empty();
    } catch (UrutauException e) {
      return gaveWay(e);
    }
  }

  private void connect(int count) {
    sessions.forEach(Session::close);
    sessions.clear();
    while (sessions.size() < count) {
      Session session = server.connect(RangeReader.SCAN_SILENCE);
      sessions.add(session);
      session.execute("SET lock_wait_timeout = 1");
    }
  }

  private void begin(Session session) {
    session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    RangeReader.holdDefinition(session, table);
  }

  private static Optional<GtidPosition> gaveWay(UrutauException failure) {
    if (Session.answered(failure, MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT)
        || Session.answered(failure, MysqlErrorNumbers.ER_LOCK_DEADLOCK)) {
      return Optional.empty();
    }
    throw failure;
  }
}
