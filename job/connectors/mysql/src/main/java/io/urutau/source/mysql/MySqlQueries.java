package io.urutau.source.mysql;

import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.QuerySource;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.copy.KeyRangePlanner;
import io.urutau.source.mysql.copy.KeyRangeReader;
import io.urutau.source.mysql.filter.MySqlRowFilter;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlCollation;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlColumnType;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.mysql.table.MySqlTypeFamily;
import io.urutau.source.mysql.table.QueryValueParser;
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

/** Reads a MySQL server with queries alone, as polling and enrichment do. It needs no binlog. */
record MySqlQueries(MySqlConnectionFactory server) implements QuerySource {
  private static final Duration QUERY_TIMEOUT = Duration.ofMinutes(5);

  @Override
  public SourceTable describe(TableRoute route) {
    try (MySqlSession session = server.borrow()) {
      MySqlTableDefinition definition = new InformationSchemaReader(session).describe(route);
      MySqlRowFilter.check(session, route.source(), definition);
      return definition.toSourceTable(route.source());
    }
  }

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    return KeyRangePlanner.plan(server, table, sizing, ChronoUnit.FOREVER.getDuration());
  }

  @Override
  public ChunkReader openReader() {
    return KeyRangeReader.open(server);
  }

  @Override
  public void select(String query, Function<List<Column>, Consumer<Row>> rows) {
    String from = " FROM (" + query + "\n) AS result";
    try (MySqlSession session = server.connect(QUERY_TIMEOUT)) {
      if (!server.uri().database().isEmpty()) {
        session.execute("USE " + quote(server.uri().database()));
      }
      session.execute("START TRANSACTION READ ONLY");
      List<MySqlColumnDefinition> columns =
          session.describe("SELECT *" + from + " LIMIT 0", MySqlQueries::columns);
      QueryValueParser.read(
          session,
          columns,
          List.of(),
          from,
          rows.apply(
              columns.stream()
                  .map(column -> new Column(column.id(), column.name(), column.targetType()))
                  .toList()));
    }
  }

  @Override
  public String quote(String name) {
    return MySqlSession.quote(name);
  }

  /**
   * Returns false, because MySQL shows other sessions' transactions only to an account with the
   * PROCESS privilege.
   */
  @Override
  public boolean awaitOpenTransactions() {
    return false;
  }

  private static List<MySqlColumnDefinition> columns(ResultSet result) throws SQLException {
    ResultSetMetaData metadata = result.getMetaData();
    List<MySqlColumnDefinition> columns = new ArrayList<>();
    for (int at = 1; at <= metadata.getColumnCount(); at++) {
      String[] words = metadata.getColumnTypeName(at).toLowerCase(Locale.ROOT).split(" ", -1);
      MySqlColumnType type =
          new MySqlColumnType(
              MySqlTypeFamily.of(words[0]).orElse(MySqlTypeFamily.TEXT),
              words[0],
              words.length > 1,
              metadata.getPrecision(at),
              metadata.getScale(at),
              0,
              0,
              MySqlCollation.NONE,
              List.of());
      columns.add(
          new MySqlColumnDefinition(
              at,
              metadata.getColumnLabel(at),
              type,
              true,
              false,
              false,
              MySqlColumnDefinition.ColumnUse.VALUE));
    }
    return columns;
  }
}
