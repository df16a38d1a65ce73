package io.urutau.source.mysql;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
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
import io.urutau.source.mysql.table.TableListing;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Takes positions in the binlog, checks that a pipeline can resume, and opens binlog readers.
 *
 * @param copyServer the server that tables are copied from, which may be {@code server} itself
 * @param serverId the id under which the pipeline reads the binlog
 */
record MySqlChangeLog(
    MySqlConnectionFactory server,
    MySqlConnectionFactory copyServer,
    long serverId,
    TableListing listing)
    implements ChangeLog {
  /** The engine splits a list that fails, which helps more than trying the whole list again. */
  private static final int ATTEMPTS_FOR_SEVERAL = 2;

  private static final int ATTEMPTS_FOR_ONE = 10;

  @Override
  public LogPosition parse(String token) {
    return GtidPosition.parse(token);
  }

  /**
   * Describes the tables before and after taking the current position. If both descriptions are the
   * same, that is how the tables were at that position. Otherwise DDL ran in between.
   */
  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    int attempts = routes.size() == 1 ? ATTEMPTS_FOR_ONE : ATTEMPTS_FOR_SEVERAL;
    try (MySqlSession session = server.borrow()) {
      List<SourceTable> before = describe(session, routes);
      while (true) {
        LogPosition position = session.mark();
        List<SourceTable> after = describe(session, routes);
        Optional<TableName> changed = firstChanged(before, after);
        if (changed.isEmpty()) {
          return new AttachedTables(position, after);
        }
        if (--attempts == 0) {
          throw MySqlCodes.TABLE_CHANGING.error(changed.get());
        }
        before = after;
      }
    }
  }

  private static Optional<TableName> firstChanged(
      List<SourceTable> before, List<SourceTable> after) {
    return IntStream.range(0, after.size())
        .filter(at -> !after.get(at).equals(before.get(at)))
        .mapToObj(at -> after.get(at).name())
        .findFirst();
  }

  private List<SourceTable> describe(MySqlSession session, List<TableRoute> routes) {
    InformationSchemaReader dictionary = InformationSchemaReader.forRoutes(session, routes);
    return listing.allowingForNewKeys(
        session,
        routes,
        () ->
            routes.stream()
                .map(route -> dictionary.describe(route).toSourceTable(route.source()))
                .toList());
  }

  /**
   * Returns a position that covers everything that a copy can have seen. If the source is itself a
   * replica, the server that tables are copied from can be ahead of it, so both are asked.
   */
  @Override
  public LogPosition mark() {
    try (MySqlSession session = server.borrow()) {
      if (copyServer.uri().address().equals(server.uri().address()) || !session.isReplica()) {
        return session.mark();
      }
      try (MySqlSession other = copyServer.borrow()) {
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
    return openReader(BinlogReader.observerId(), (GtidPosition) from, tables);
  }

  private LogReader openReader(long id, GtidPosition from, List<FollowedTable> tables) {
    try (MySqlSession session = server.connect()) {
      BinlogHistoryCheck.checkResume(
          server, session, from, tables.stream().filter(MySqlChangeLog::hasDefinition).toList());
      return new BinlogReader(server, session, id, from, tables);
    }
  }

  /** A table without a MySQL definition must not keep the log from opening. The reader fails it. */
  private static boolean hasDefinition(FollowedTable table) {
    try {
      MySqlTableDefinition.of(table.table());
      return true;
    } catch (UrutauException e) {
      return false;
    }
  }

  @Override
  public SourceTable backdated(SourceTable table, LogPosition describedAt) {
    return MySqlTableDefinition.of(table)
        .backdated(describedAt.label())
        .toSourceTable(table.name());
  }
}
