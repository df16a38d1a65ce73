package io.urutau.source.mysql;

import io.urutau.plan.TableRoute;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.log.BinlogHistoryCheck;
import io.urutau.source.mysql.log.BinlogReader;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.relational.ServerRetries;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Takes positions in the binlog, checks that a pipeline can resume, and opens binlog readers.
 *
 * @param copyServer the server that tables are copied from, which may be {@code server} itself
 * @param serverId the id under which the pipeline reads the binlog
 */
record MySqlChangeLog(
    MySqlConnectionFactory server, MySqlConnectionFactory copyServer, long serverId)
    implements ChangeLog {
  private static final int DESCRIBE_ATTEMPTS = 3;
  private static final long MIN_OBSERVER_ID = 1L << 31;

  @Override
  public LogPosition parse(String token) {
    return GtidPosition.parse(token);
  }

  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    try (MySqlSession session = server.connect()) {
      return ServerRetries.firstResultOf(DESCRIBE_ATTEMPTS, () -> describeAtMark(session, routes))
          .orElseThrow(MySqlCodes.TABLE_CHANGING::error);
    }
  }

  /**
   * Describes the tables before and after taking the current position. If both descriptions are the
   * same, that is how the tables were at that position. Otherwise DDL ran in between, and the
   * result is empty.
   */
  private static Optional<AttachedTables> describeAtMark(
      MySqlSession session, List<TableRoute> routes) {
    List<SourceTable> before = describe(session, routes);
    LogPosition position = session.mark();
    List<SourceTable> after = describe(session, routes);
    return after.equals(before)
        ? Optional.of(new AttachedTables(position, after))
        : Optional.empty();
  }

  private static List<SourceTable> describe(MySqlSession session, List<TableRoute> routes) {
    InformationSchemaReader dictionary = new InformationSchemaReader(session);
    return routes.stream()
        .map(route -> dictionary.describe(route).toSourceTable(route.source()))
        .toList();
  }

  /**
   * Returns a position that covers everything that a copy can have seen. If the source is itself a
   * replica, the server that tables are copied from can be ahead of it, so both are asked.
   */
  @Override
  public LogPosition mark() {
    try (MySqlSession session = server.connect()) {
      if (copyServer.uri().address().equals(server.uri().address()) || !session.isReplica()) {
        return session.mark();
      }
      try (MySqlSession other = copyServer.connect()) {
        GtidPosition seen = other.mark().restrictedTo(session.lineage());
        return session.mark().latest(seen);
      }
    }
  }

  @Override
  public void checkResume(LogPosition from, List<FollowedTable> tables) {
    try (MySqlSession session = server.connect()) {
      BinlogHistoryCheck.checkResume(server, session, (GtidPosition) from, tables);
    }
  }

  @Override
  public boolean failedOverSince(LogPosition position) {
    String then = ((GtidPosition) position).server();
    if (then.isEmpty()) {
      return false;
    }
    try (MySqlSession session = server.connect()) {
      return !then.equals(session.executed().server());
    }
  }

  @Override
  public LogReader openLog(LogPosition from, List<FollowedTable> tables) {
    return openReader(serverId, (GtidPosition) from, tables);
  }

  @Override
  public LogReader openCatchUp(LogPosition from, List<FollowedTable> tables) {
    return observe(from, tables);
  }

  @Override
  public Optional<LogPosition> oldestPosition() {
    try (MySqlSession session = server.connect()) {
      GtidSet purged = session.purged();
      GtidPosition now = session.executed();
      return Optional.of(new GtidPosition(purged, purged, now.loggedBy(), now.server()));
    }
  }

  @Override
  public LogReader observe(LogPosition from, List<FollowedTable> tables) {
    return openReader(observerId(), (GtidPosition) from, tables);
  }

  /** Returns a random server id, for a reader that must not disconnect the pipeline's own. */
  static long observerId() {
    return ThreadLocalRandom.current().nextLong(MIN_OBSERVER_ID, 2 * MIN_OBSERVER_ID);
  }

  private LogReader openReader(long id, GtidPosition from, List<FollowedTable> tables) {
    try (MySqlSession session = server.connect()) {
      BinlogHistoryCheck.checkResume(server, session, from, tables);
      return new BinlogReader(server, session, id, from, tables);
    }
  }

  @Override
  public SourceTable backdated(SourceTable table, LogPosition describedAt) {
    return MySqlTableDefinition.of(table)
        .backdated(describedAt.label())
        .toSourceTable(table.name());
  }
}
