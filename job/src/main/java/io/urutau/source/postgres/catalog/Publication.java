package io.urutau.source.postgres.catalog;

import io.urutau.plan.SourcePlan;
import io.urutau.source.postgres.session.Session;
import java.util.List;

/** What makes the server decode our tables: either ours to shape, or an administrator's. */
public sealed interface Publication permits OwnPublication, GivenPublication {
  /**
   * A table to be published.
   *
   * @param key empty for an append table
   */
  record Wanted(LiveTable table, List<String> key) {
    ReplicaIdentity identity() {
      return new ReplicaIdentity(table, key);
    }
  }

  static Publication of(SourcePlan plan) {
    return plan.publication() == null
        ? new OwnPublication(plan.slotName() + "_pub")
        : new GivenPublication(plan.publication());
  }

  String name();

  /** Fails if {@link #publish} would, and changes nothing. */
  void check(Session session, List<Wanted> tables);

  /** Has all changes to these tables decoded from now on, each with enough of its old row. */
  void publish(Session session, List<Wanted> tables);
}
