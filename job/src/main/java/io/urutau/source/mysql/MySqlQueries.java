package io.urutau.source.mysql;

import io.urutau.plan.Route;
import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.Queries;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.copy.ChunkPlanner;
import io.urutau.source.mysql.copy.RangeReader;
import io.urutau.source.mysql.filter.RowFilter;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.Collation;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Dictionary;
import io.urutau.source.mysql.table.Family;
import io.urutau.source.mysql.table.SqlType;
import io.urutau.source.mysql.table.TableDefinition;
import io.urutau.source.mysql.table.TextParser;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;

/** MySQL without its binlog. */
record MySqlQueries(Server server) implements Queries {
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  @Override
  public SourceTable describe(Route route) {
    try (Session session = server.connect()) {
      TableDefinition definition = new Dictionary(session).describe(route);
      RowFilter.check(session, route.source(), definition);
      return definition.toSourceTable(route.source());
    }
  }

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    return ChunkPlanner.plan(server, table, sizing, ChronoUnit.FOREVER.getDuration());
  }

  @Override
  public ChunkReader openReader() {
    return RangeReader.open(server);
  }

  @Override
  public void select(String query, Function<List<Column>, Consumer<Row>> rows) {
    String from = " FROM (" + query + "\n) AS result";
    try (Session session = server.connect(PATIENCE)) {
      if (!server.uri().database().isEmpty()) {
        session.execute("USE " + quote(server.uri().database()));
      }
      session.execute("START TRANSACTION READ ONLY");
      List<ColumnDefinition> columns =
          session.describe("SELECT *" + from + " LIMIT 0", MySqlQueries::columns);
      TextParser.read(
          session,
          columns,
          List.of(),
          from,
          rows.apply(
              columns.stream()
                  .map(column -> new Column(column.id(), column.name(), column.inLake()))
                  .toList()));
    }
  }

  @Override
  public String quote(String name) {
    return Session.quote(name);
  }

  /** Only an account with PROCESS is shown the transactions of others. */
  @Override
  public boolean awaitOpenTransactions() {
    return false;
  }

  private static List<ColumnDefinition> columns(ResultSet result) throws SQLException {
    ResultSetMetaData about = result.getMetaData();
    List<ColumnDefinition> columns = new ArrayList<>();
    for (int at = 1; at <= about.getColumnCount(); at++) {
      String[] words = about.getColumnTypeName(at).toLowerCase(Locale.ROOT).split(" ", -1);
      SqlType type =
          new SqlType(
              Family.of(words[0]).orElse(Family.TEXT),
              words[0],
              words.length > 1,
              about.getPrecision(at),
              about.getScale(at),
              0,
              0,
              Collation.NONE,
              List.of());
      columns.add(
          new ColumnDefinition(
              at, about.getColumnLabel(at), type, true, false, false, ColumnDefinition.Use.VALUE));
    }
    return columns;
  }
}
