package io.urutau.source.mysql.copy;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.event.UrutauException;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ExactCopy;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Gives several connections one view of a table, at a known position. */
public final class Snapshots {
  private Snapshots() {}

  /** See {@link Source#openExactCopy}. The table's writers wait for a few round trips. */
  public static Optional<ExactCopy> open(
      Server server, SourceTable table, ChunkSizing sizing, Duration patience) {
    ChunkPlan plan = ChunkPlanner.plan(server, table, sizing, patience);
    long seconds = Math.max(1, patience.toSeconds());
    List<Session> sessions = new ArrayList<>();
    try (Session locker = server.connect(Server.SILENCE.plusSeconds(seconds))) {
      while (sessions.size() < Math.max(1, Math.min(sizing.parallelism(), plan.chunks()))) {
        Session session = server.connect(RangeReader.SCAN_SILENCE);
        sessions.add(session);
        session.execute("SET lock_wait_timeout = 1");
      }
      // The log shows a transaction before gtid_executed does.
      locker.mark();
      locker.execute("SET lock_wait_timeout = " + seconds);
      locker.execute("LOCK TABLES " + Session.quote(table.name()) + " READ");
      for (Session session : sessions) {
        session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
        RangeReader.holdDefinition(session, table.name());
      }
      GtidPosition position = locker.executed();
      locker.execute("UNLOCK TABLES");
      List<ChunkReader> readers = sessions.stream().<ChunkReader>map(RangeReader::frozen).toList();
      return Optional.of(new ExactCopy(position, plan, readers));
    } catch (UrutauException e) {
      sessions.forEach(Session::close);
      if (Session.answered(e, MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT)
          || Session.answered(e, MysqlErrorNumbers.ER_LOCK_DEADLOCK)) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
