package io.urutau.source;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import java.util.List;
import java.util.function.Predicate;

/** Passes every call on to another catalog. A subclass overrides the calls that it changes. */
public abstract class ForwardingSourceCatalog implements SourceCatalog {
  private final SourceCatalog delegate;

  protected ForwardingSourceCatalog(SourceCatalog delegate) {
    this.delegate = delegate;
  }

  @Override
  public List<DiscoveredTable> tables(Predicate<String> namespaces) {
    return delegate.tables(namespaces);
  }

  @Override
  public PipelinePlan withNameRules(PipelinePlan plan) {
    return delegate.withNameRules(plan);
  }

  @Override
  public List<TableSchema> check(List<TableRoute> routes) {
    return delegate.check(routes);
  }

  @Override
  public boolean blamesSpec(UrutauException error) {
    return delegate.blamesSpec(error);
  }

  @Override
  public void checkSuccessor(SourceTable stored, TableRoute route) {
    delegate.checkSuccessor(stored, route);
  }

  @Override
  public boolean onlyInserts(TableRoute route) {
    return delegate.onlyInserts(route);
  }

  @Override
  public TextEquality textEquality(SourceTable table, int column) {
    return delegate.textEquality(table, column);
  }
}
