package io.urutau.engine.polling;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.source.ChangeLog;
import io.urutau.source.CheckFinding;
import io.urutau.source.ForwardingSourceCatalog;
import io.urutau.source.QuerySource;
import io.urutau.source.Source;
import io.urutau.source.SourceAdministration;
import io.urutau.source.SourceCatalog;
import io.urutau.source.TableCopier;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Wraps a database so that some of its tables, or all, are polled. The database's log is not
 * touched unless another table needs it.
 */
public final class PollingSource implements Source {
  private final Source inner;
  private final QuerySource database;
  private final PolledTables polledTables;
  private final PollingChangeLog log;

  public PollingSource(PipelinePlan plan, Source inner, QuerySource database) {
    this.inner = inner;
    this.database = database;
    polledTables = new PolledTables(plan);
    log = new PollingChangeLog(plan, polledTables, inner, database);
  }

  @Override
  public SourceCatalog catalog() {
    return new PollingCatalog();
  }

  @Override
  public ChangeLog log() {
    return log;
  }

  @Override
  public SourceAdministration admin() {
    return new PollingAdministration();
  }

  @Override
  public Optional<TableCopier> copier() {
    return inner
        .copier()
        .map(copier -> new PollingTableCopier(copier, database, polledTables, log));
  }

  @Override
  public Optional<QuerySource> queries() {
    return Optional.of(database);
  }

  @Override
  public void close() {
    inner.close();
  }

  private final class PollingCatalog extends ForwardingSourceCatalog {
    PollingCatalog() {
      super(inner.catalog());
    }

    @Override
    public List<TableSchema> check(List<TableRoute> routes) {
      Iterator<TableSchema> logged =
          (polledTables.anyLogged()
                  ? super.check(PolledTables.logged(routes))
                  : List.<TableSchema>of())
              .iterator();
      return routes.stream()
          .map(
              route ->
                  route.polled()
                      ? polledTables.checkAndDescribe(route, database).schema()
                      : logged.next())
          .toList();
    }
  }

  private final class PollingAdministration implements SourceAdministration {
    @Override
    public List<CheckFinding> examine(List<TableRoute> routes) {
      List<CheckFinding> findings =
          new ArrayList<>(
              polledTables.anyLogged()
                  ? inner.admin().examine(PolledTables.logged(routes))
                  : List.of());
      routes.stream().filter(TableRoute::polled).map(this::examinePolled).forEach(findings::add);
      return findings;
    }

    @Override
    public OptionalLong retainedLogBytes() {
      return polledTables.anyLogged() ? inner.admin().retainedLogBytes() : OptionalLong.empty();
    }

    @Override
    public List<String> release() {
      return inner.admin().release();
    }

    private CheckFinding examinePolled(TableRoute route) {
      return CheckFinding.of(
          () -> {
            polledTables.checkAndDescribe(route, database);
            return route.source() + " can be polled, which shows no deletes";
          });
    }
  }
}
