package io.urutau.source.mysql;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.TextEquality;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.ExcludedColumnCheck;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.mysql.table.TableListing;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Lists the tables of a MySQL server, and checks that those in the spec can be replicated.
 *
 * @param copyServer the server that tables are copied from, which may be {@code server} itself
 * @param serverId the id under which the pipeline reads the binlog
 */
record MySqlCatalog(
    MySqlConnectionFactory server,
    MySqlConnectionFactory copyServer,
    long serverId,
    TableListing listing)
    implements SourceCatalog {
  @Override
  public List<DiscoveredTable> tables(Predicate<String> namespaces) {
    try (MySqlSession session = server.borrow()) {
      TableNameComparison names = TableNameComparison.of(session);
      String named = server.uri().database();
      return listing.tables(
          session,
          database ->
              namespaces.test(database) || (names.same(database, named) && namespaces.test(named)));
    }
  }

  @Override
  public PipelinePlan withNameRules(PipelinePlan plan) {
    try (MySqlSession session = server.borrow()) {
      return TableNameComparison.of(session).caseSensitive() ? plan : plan.ignoringCase();
    }
  }

  @Override
  public List<TableSchema> check(List<TableRoute> routes) {
    // A new login shows whether the password and the global grants are still good.
    try (MySqlSession session = server.connect();
        MySqlServerCheck check =
            new MySqlServerCheck(server, copyServer, session, serverId, routes)) {
      return listing.allowingForNewKeys(session, routes, check::check);
    }
  }

  @Override
  public void checkSuccessor(SourceTable stored, TableRoute route) {
    MySqlTableDefinition known = MySqlTableDefinition.of(stored);
    if (known.selection().excluded().isEmpty()) {
      return;
    }
    try (MySqlSession session = server.borrow()) {
      Optional<String> column =
          new ExcludedColumnCheck(known, new InformationSchemaReader(session).describe(route))
              .find();
      if (column.isPresent()) {
        throw SourceCodes.EXCLUDED_COLUMN_RENAMED.error(route.source(), column.get());
      }
    } catch (UrutauException e) {
      if (!e.is(MySqlCodes.NO_TABLE)) {
        throw e;
      }
    }
  }

  @Override
  public TextEquality textEquality(SourceTable table, int column) {
    return MySqlTableDefinition.of(table)
            .column(column)
            .orElseThrow()
            .type()
            .collation()
            .ignoresCase()
        ? TextEquality.IGNORING_CASE
        : TextEquality.EXACT;
  }
}
