package io.urutau.source.postgres;

import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.QuerySource;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.PostgresTableRules;
import io.urutau.source.postgres.catalog.PostgresTypeMapping;
import io.urutau.source.postgres.copy.CopyTextParser;
import io.urutau.source.postgres.copy.PageRangeReader;
import io.urutau.source.postgres.session.OpenTransactionWaiter;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresQuoting;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.value.TextValueDecoder;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.postgresql.jdbc.PgResultSet;

/**
 * Reads Postgres with plain queries, for polled tables and reference joins. It needs no slot and no
 * publication, so the server may be a standby.
 */
record PostgresQueries(PostgresConnectionFactory server) implements QuerySource {
  private static final String NO_PUBLICATION = "";

  @Override
  public SourceTable describe(TableRoute route) {
    try (PostgresSession session = server.open()) {
      PostgresServerRules.checkVersion(session);
      CatalogTable table =
          new CatalogTableReader(session, NO_PUBLICATION).byName(List.of(route.source())).get(0);
      PostgresTableDefinition definition =
          PostgresTableDefinition.of(session.systemIdentifier(), table, route);
      definition.checkNames(table.name());
      PostgresTableRules.of(session, table, route, List.of()).forEach(Runnable::run);
      return definition.describe(table.name());
    }
  }

  /**
   * Plans a single chunk. An update can move a row to another page, so without the log only one
   * snapshot of all pages is sure to contain every row.
   */
  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    try (PageRangeReader reader = new PageRangeReader(server, NO_PUBLICATION)) {
      return new ChunkPlan(1, reader.plan(table, sizing).estimatedRows(), ChunkPlan.WHOLE.bounds());
    }
  }

  @Override
  public ChunkReader openReader() {
    return new PageRangeReader(server, NO_PUBLICATION);
  }

  @Override
  public void select(String query, Function<List<Column>, Consumer<Row>> rows) {
    String all = "SELECT * FROM (" + query + "\n) AS result";
    try (PostgresSession session = server.openForCopy()) {
      session.setLockTimeout(PostgresConnectionFactory.COPY_LOCK_TIMEOUT);
      session.execute("RESET search_path; BEGIN READ ONLY");
      List<Column> columns = session.describe(all + " LIMIT 0", PostgresQueries::columns);
      CopyTextParser lines =
          new CopyTextParser(
              columns.stream()
                  .map(column -> new TextValueDecoder(column.type(), ','))
                  .toArray(TextValueDecoder[]::new));
      Consumer<Row> taker = rows.apply(columns);
      session.copy(all, line -> taker.accept(lines.decode(line)));
    }
  }

  @Override
  public String quote(String name) {
    return PostgresQuoting.quote(name);
  }

  @Override
  public boolean awaitOpenTransactions() throws InterruptedException {
    try (PostgresSession session = server.open()) {
      if (session.test("SELECT pg_is_in_recovery()")) {
        return false;
      }
    }
    awaitOlderTransactions("copying");
    return true;
  }

  /**
   * Waits until the transactions that are open now have ended.
   *
   * @param action what has to wait, such as "copying", for the warning about a long wait
   */
  void awaitOlderTransactions(String action) throws InterruptedException {
    try (PostgresSession session = server.open()) {
      new OpenTransactionWaiter(session).await(action);
    }
  }

  /** The columns of a query's result. Arrays and money are read as text. */
  private static List<Column> columns(ResultSet result) throws SQLException {
    ResultSetMetaData about = result.getMetaData();
    List<Column> columns = new ArrayList<>();
    for (int at = 1; at <= about.getColumnCount(); at++) {
      columns.add(
          new Column(
              at,
              about.getColumnLabel(at),
              PostgresTypeMapping.scalar(
                  result.unwrap(PgResultSet.class).getColumnOID(at),
                  about.getPrecision(at),
                  about.getScale(at))));
    }
    return columns;
  }
}
