package io.urutau.engine.writemode;

import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.source.LogReader;
import io.urutau.state.TableContents;

/** {@code writeMode: upsert}: the target holds the source's current row for each key. */
final class UpsertStrategy extends KeyedStrategy {
  UpsertStrategy(TableRoute route) {
    super(route);
  }

  @Override
  public ChangeEncoder newEncoder(TableContents contents, LogReader log, ChangeOutput output) {
    return new UpsertEncoder(route, contents, log, output);
  }

  @Override
  public boolean mirrorsPresentRows() {
    TablePolicies policies = route.policies();
    return !route.polled()
        && !route.selection().skipDeletes()
        && policies.onTruncate() == TablePolicies.OnTruncate.PROPAGATE
        && (policies.bootstrap() == TablePolicies.Bootstrap.SNAPSHOT
            || policies.bootstrap() == TablePolicies.Bootstrap.ADOPT_VERIFY);
  }
}
