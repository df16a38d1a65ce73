package io.urutau.source.postgres.catalog;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck.IdentityPolicy;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicaIdentityCodes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Corrects the replica identities of published tables, without waiting for a table in use. */
public final class ReplicaIdentityCorrector {
  private static final Log LOG = Log.of(ReplicaIdentityCorrector.class);

  /** The listed tables whose updates could fail: all but the plain ones with a primary key. */
  private static final String AT_RISK =
      """
      SELECT c.oid::int8
      FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid JOIN pg_class c ON c.oid = prrelid
      WHERE pubname = ? AND NOT (relkind = 'r' AND relreplident = 'd' AND EXISTS (
        SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate AND indisvalid))
      """;

  private final IdentityPolicy policy;
  private final Set<TableName> reportedBusy = new HashSet<>();

  public ReplicaIdentityCorrector(IdentityPolicy policy) {
    this.policy = policy;
  }

  /**
   * Makes one attempt to let the application update every table of our own publication, including
   * those that are paused, have failed or were refused.
   */
  public void protectPublished(PostgresSession session) {
    for (CatalogTable table :
        new CatalogTableReader(session, policy.publication())
            .byOid(publishedAtRisk(session))
            .values()) {
      try {
        correct(session, table, PostgresTableDefinition.withoutColumns(table));
      } catch (UrutauException e) {
        if (!PostgresCodes.concernsOnlyItsTable(e)) {
          throw e;
        }
        LOG.debug("The monitor will correct a replica identity later", e);
      }
    }
  }

  /** The oids of the tables whose updates could fail because of our own publication. */
  List<Long> publishedAtRisk(PostgresSession session) {
    return policy.ownPublication()
        ? session.query(AT_RISK, row -> row.getLong(1), policy.publication())
        : List.of();
  }

  /** Corrects what it can, and returns true if the table need not be checked again. */
  boolean correct(PostgresSession session, CatalogTable table, PostgresTableDefinition definition) {
    if (table.memberships().isEmpty()) {
      return true;
    }
    ReplicaIdentityCheck identity = new ReplicaIdentityCheck(table, definition, policy);
    List<PartitionMember> insufficient = identity.alterableLeaves(session);
    for (PartitionMember leaf : insufficient) {
      if (identity.trySetFull(session, leaf)) {
        reportedBusy.remove(leaf.name());
      } else if (reportedBusy.add(leaf.name())) {
        LOG.event(ReplicaIdentityCodes.IDENTITY_DELAYED.event(leaf.name()));
      }
    }
    ReplicaIdentityConflicts conflicts = new ReplicaIdentityConflicts(session, identity);
    if (insufficient.isEmpty() && conflicts.unpublishIfWithoutIdentity()) {
      return true;
    }
    return conflicts.resolve() && insufficient.isEmpty();
  }

  /** Whether some table could not be altered because it was in use. */
  boolean isWaiting() {
    return !reportedBusy.isEmpty();
  }

  void forgetWaiting() {
    reportedBusy.clear();
  }
}
