package io.urutau.source.postgres;

import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.TextEquality;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.PostgresTableLister;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.postgresql.core.Oid;

/** Lists the tables of a Postgres database, and checks that those in the spec can be replicated. */
final class PostgresCatalog implements SourceCatalog {
  private final PostgresSourceContext context;
  private final PostgresConnectionFactory server;
  private final PostgresPublication publication;
  private final PostgresTableLister lister = new PostgresTableLister();

  PostgresCatalog(PostgresSourceContext context) {
    this.context = context;
    server = context.server();
    publication = context.publication();
  }

  @Override
  public List<DiscoveredTable> tables(Predicate<String> namespaces) {
    return server.withSession(session -> lister.tables(session, namespaces));
  }

  @Override
  public List<TableSchema> check(List<TableRoute> routes) {
    try (PostgresSession session = server.open()) {
      PostgresServerRules.checkVersion(session);
      return PostgresPreflightCheck.stoppingAtFirstProblem(context, session)
          .checkAll(routes)
          .stream()
          .map(each -> each.identity().definition().schema())
          .toList();
    }
  }

  @Override
  public void checkSuccessor(SourceTable stored, TableRoute route) {
    if (PostgresTableDefinition.of(stored).selection().excluded().isEmpty()) {
      return;
    }
    try (PostgresSession session = server.open()) {
      CatalogTableReader tables = new CatalogTableReader(session, publication.name());
      Optional<String> column =
          Optional.ofNullable(tables.oidsOf(List.of(route.source())).get(route.source()))
              .flatMap(oid -> tables.byOid(oid.longValue()))
              .flatMap(
                  live -> PostgresTableDefinition.of(stored).excludedColumnExposedBy(route, live));
      if (column.isPresent()) {
        throw SourceCodes.EXCLUDED_COLUMN_RENAMED.error(route.source(), column.get());
      }
    }
  }

  @Override
  public TextEquality textEquality(SourceTable table, int column) {
    return PostgresTableDefinition.of(table).fields().stream()
            .anyMatch(field -> field.number() == column && field.base() == Oid.NUMERIC)
        ? TextEquality.NUMERIC
        : TextEquality.EXACT;
  }
}
