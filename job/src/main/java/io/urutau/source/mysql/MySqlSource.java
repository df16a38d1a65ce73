package io.urutau.source.mysql;

import io.urutau.plan.Route;
import io.urutau.row.TableSchema;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ExactCopy;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.copy.ChunkPlanner;
import io.urutau.source.mysql.copy.RangeReader;
import io.urutau.source.mysql.copy.Snapshots;
import io.urutau.source.mysql.log.BinlogReader;
import io.urutau.source.mysql.log.LogHistory;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.Dictionary;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** A MySQL server as a source. It keeps no connection, and never changes anything on the server. */
final class MySqlSource implements Source {
  private static final int DESCRIBE_ATTEMPTS = 3;
  private static final Duration VISIBILITY_POLL = Duration.ofMillis(50);

  private final Server server;
  private final long serverId;

  MySqlSource(Server server, long serverId) {
    this.server = server;
    this.serverId = serverId;
  }

  @Override
  public Position parse(String token) {
    return GtidPosition.parse(token);
  }

  @Override
  public List<TableSchema> check(List<Route> routes) {
    try (Session session = server.connect()) {
      ServerCheck check = new ServerCheck(server, session);
      check.settings(serverId);
      check.logs(routes);
      LogHistory.checkAccess(server, session);
      List<SourceTable> tables = describe(session, routes);
      check.canLock(routes);
      return tables.stream().map(SourceTable::schema).toList();
    }
  }

  @Override
  public void checkResume(Position from, List<FollowedTable> tables) {
    try (Session session = server.connect()) {
      LogHistory.checkResume(server, session, (GtidPosition) from, tables);
    }
  }

  @Override
  public Catalog attach(List<Route> routes, boolean resuming) {
    try (Session session = server.connect()) {
      // A definition that is the same before and after the mark is the one at the mark.
      List<SourceTable> before = describe(session, routes);
      for (int attempt = 0; attempt < DESCRIBE_ATTEMPTS; attempt++) {
        Position position = session.mark();
        List<SourceTable> after = describe(session, routes);
        if (after.equals(before)) {
          return new Catalog(position, after);
        }
        before = after;
      }
      throw MySqlCodes.TABLE_CHANGING.error();
    }
  }

  private static List<SourceTable> describe(Session session, List<Route> routes) {
    Dictionary dictionary = new Dictionary(session);
    return routes.stream()
        .map(route -> dictionary.describe(route).toSourceTable(route.source()))
        .toList();
  }

  @Override
  public Position mark() {
    try (Session session = server.connect()) {
      return session.mark();
    }
  }

  @Override
  public void awaitVisible(Position position) throws InterruptedException {
    try (Session session = server.connect()) {
      while (!session.executed().covers(position)) {
        Thread.sleep(VISIBILITY_POLL.toMillis());
      }
    }
  }

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    return ChunkPlanner.plan(server, table, sizing, ChronoUnit.FOREVER.getDuration());
  }

  @Override
  public ChunkReader openChunkReader() {
    return RangeReader.open(server);
  }

  @Override
  public Optional<ExactCopy> openExactCopy(
      SourceTable table, ChunkSizing sizing, Duration patience) {
    return Snapshots.open(server, table, sizing, patience);
  }

  @Override
  public LogReader openLog(Position from, List<FollowedTable> tables) {
    try (Session session = server.connect()) {
      LogHistory.checkResume(server, session, (GtidPosition) from, tables);
      return new BinlogReader(server, session, serverId, (GtidPosition) from, tables);
    }
  }
}
