package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.error.CodedEvent;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck.IdentityPolicy;
import io.urutau.source.postgres.catalog.ReplicaIdentitySetter.OriginalIdentity;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicaIdentityCodes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds and resolves conflicts that make Postgres reject the application's updates of a published
 * table.
 *
 * <p>A conflict arises when a table with REPLICA IDENTITY FULL gains a column list in some
 * publication, or a generated column that is not published. If our identity or our publication is
 * the cause, we undo it, even though the table can then no longer be mirrored.
 */
public record ReplicaIdentityConflicts(PostgresSession session, ReplicaIdentityCheck identity) {
  private static final Log LOG = Log.of(ReplicaIdentityConflicts.class);

  /** A leaf, all publications that cover it, and one among them that causes the conflict. */
  private record IdentityConflict(
      PartitionMember leaf, List<PublicationCoverage> coverages, PublicationCoverage cause) {
    CodedEvent warning() {
      return ReplicaIdentityCodes.UPDATES_REJECTED.event(leaf.name(), cause.describe());
    }
  }

  /** Returns a warning for the first conflict, if there is one. */
  public Optional<CodedEvent> warning() {
    return find().stream().findFirst().map(IdentityConflict::warning);
  }

  /**
   * Resolves each conflict by restoring the original identity or unpublishing the table, or else
   * logs a warning.
   *
   * @return false if a table was in use, so that another attempt is needed
   */
  public boolean resolve() {
    IdentityPolicy policy = identity.policy();
    ReplicaIdentitySetter setter = new ReplicaIdentitySetter(session, policy);
    boolean complete = true;
    for (IdentityConflict conflict : find()) {
      OriginalIdentity originalIdentity =
          setter.originalIdentity(conflict.leaf().oid()).filter(this::isRemedy).orElse(null);
      if (originalIdentity != null) {
        if (setter.restore(originalIdentity)) {
          LOG.event(
              ReplicaIdentityCodes.IDENTITY_RESTORED.event(
                  originalIdentity.clause(),
                  originalIdentity.table(),
                  conflict.cause().describe()));
        } else {
          complete = false;
        }
      } else if (conflict.coverages().size() == 1 && policy.ownsPublication(session)) {
        unpublish(conflict.cause().describe());
        return true;
      } else {
        LOG.event(conflict.warning());
      }
    }
    return complete;
  }

  /**
   * Takes a table that has no identity out of our own publication, and returns whether it did. Call
   * it only if FULL cannot be set. A partitioned table stays, because its owner may be about to
   * give a new partition its identity.
   */
  boolean unpublishIfWithoutIdentity() {
    PartitionMember table = identity.table().partitionTree().get(0);
    boolean rejectsUpdates =
        table.kind() == 'r' && !table.fullIdentity() && table.identity().isEmpty();
    if (!rejectsUpdates
        || !identity.table().ancestors().isEmpty()
        || !find().isEmpty()
        || !identity.policy().ownsPublication(session)) {
      return false;
    }
    unpublish("it has no replica identity and Urutau may not give it one");
    return true;
  }

  private void unpublish(String reason) {
    IdentityPolicy policy = identity.policy();
    TableName table = identity.table().name();
    session.execute(
        "ALTER PUBLICATION %s DROP TABLE ONLY %s"
            .formatted(quote(policy.publication()), quote(table)));
    LOG.event(ReplicaIdentityCodes.TABLE_UNPUBLISHED.event(table, reason));
    new ReplicaIdentitySetter(session, policy).restoreUnpublished(List.of());
  }

  /**
   * Whether restoring this identity is allowed and ends the conflict. If there is no record of who
   * set FULL, we assume that we did wherever we would have.
   */
  private boolean isRemedy(OriginalIdentity originalIdentity) {
    return originalIdentity.owned()
        && originalIdentity.identifiesRows()
        && (originalIdentity.recorded() || identity.wouldSetFull(session));
  }

  /**
   * Finds the conflicts. A leaf without any identity counts too, because the conflict keeps us from
   * giving it FULL.
   */
  private List<IdentityConflict> find() {
    if (identity.table().memberships().isEmpty() || !identity.table().mayConflictWithFull()) {
      return List.of();
    }
    List<PartitionMember> leaves =
        identity.table().leaves().stream()
            .filter(
                leaf ->
                    leaf.fullIdentity()
                        || (leaf.identity().isEmpty() && identity.policy().ownPublication()))
            .toList();
    Map<Long, List<PublicationCoverage>> coverages =
        PublicationCoverage.of(session, leaves.stream().map(PartitionMember::oid).toList());
    return leaves.stream()
        .flatMap(leaf -> conflict(leaf, coverages.getOrDefault(leaf.oid(), List.of())))
        .toList();
  }

  private static Stream<IdentityConflict> conflict(
      PartitionMember leaf, List<PublicationCoverage> coverages) {
    return coverages.stream()
        .filter(PublicationCoverage::conflicts)
        .limit(1)
        .map(cause -> new IdentityConflict(leaf, coverages, cause));
  }
}
