package io.urutau.source.postgres;

import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.catalog.PostgresPublication.TableToPublish;
import io.urutau.source.postgres.catalog.PostgresTableRules;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck;
import io.urutau.source.postgres.catalog.ReplicaIdentityConflicts;
import io.urutau.source.postgres.catalog.ReplicaIdentityCorrector;
import io.urutau.source.postgres.catalog.ReplicaIdentitySetter;
import io.urutau.source.postgres.catalog.ReplicaIdentitySetter.IdentityRestoreResult;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicaIdentityCodes;
import io.urutau.source.relational.ServerRetries;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Creates and removes the pipeline's publication, together with the replica identities that it
 * needs.
 *
 * <p>Postgres rejects updates of a published table that has no replica identity. So a table gets
 * its identity before it is published, and loses it only after it has left the publication.
 */
record PublicationSetup(
    PostgresSession session,
    PostgresPublication publication,
    ReplicaIdentityCheck.IdentityPolicy policy) {
  private static final Log LOG = Log.of(PublicationSetup.class);
  private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(100);

  /**
   * Makes the publication cover some more tables from now on.
   *
   * @param inspection reads those tables from the catalog, and throws if one cannot be replicated
   * @param hasSlot whether a slot exists, whose reader will decode this change
   * @return the tables as they are afterwards
   */
  List<TableToPublish> publish(Supplier<List<TableToPublish>> inspection, boolean hasSlot) {
    List<TableToPublish> tables = inspection.get();
    tables.forEach(this::checkNoPublishedAncestor);
    publication.preparation(session).forEach(session::execute);
    List<ReplicaIdentityConflicts> conflicts =
        tables.stream()
            .map(each -> new ReplicaIdentityConflicts(session, each.identity()))
            .filter(each -> each.warning().isPresent())
            .toList();
    if (!conflicts.isEmpty()) {
      conflicts.forEach(each -> requireCompleted(retryWhileInUse(each::resolve)));
      tables = inspection.get();
    }
    tables.forEach(this::setFullIdentity);
    List<CatalogTable> additions = publication.additions(session, tables);
    PublicationMemberEditor members = new PublicationMemberEditor(session, publication);
    if (hasSlot
        && !additions.isEmpty()
        && PublicationMemberEditor.keepsStaleCache(
            Integer.parseInt(session.text("SHOW server_version_num")))) {
      additions.forEach(
          table -> requireCompleted(retryWhileInUse(() -> members.tryAddWithoutWriters(table))));
    } else {
      members.add(additions);
    }
    return inspection.get();
  }

  /**
   * Takes all other tables out of our own publication, and restores their replica identities. If a
   * table is in use, its original identity stays on record, and a later call tries again. A table
   * that stays gets an identity if it has none.
   */
  void keepOnly(Set<TableName> kept) {
    if (!policy.ownsPublication(session)) {
      return;
    }
    publication.checkOwner(session);
    ReplicaIdentitySetter setter = new ReplicaIdentitySetter(session, policy);
    Map<Long, TableName> leaving = publication.removals(session, kept);
    List<String> lines = new ArrayList<>();
    List<TableName> ready = new ArrayList<>();
    for (CatalogTable table :
        new CatalogTableReader(session, publication.name()).byOid(leaving.keySet()).values()) {
      IdentityRestoreResult restored =
          setter.restoreUnrecorded(
              table.leaves().stream()
                  .filter(PartitionMember::fullIdentity)
                  .map(PartitionMember::oid)
                  .toList());
      lines.addAll(restored.lines());
      if (restored.complete()) {
        ready.add(table.name());
      }
    }
    new PublicationMemberEditor(session, publication).dropWhereFree(ready);
    lines.addAll(setter.restoreUnpublished(List.of()).lines());
    lines.forEach(line -> LOG.info("{}", line));
    new ReplicaIdentityCorrector(policy).protectPublished(session);
  }

  /**
   * Drops the publication if it is ours, and restores the replica identities that we replaced. It
   * fails if a table is in use, and can then be repeated.
   *
   * @return a line for the user on each thing that was removed, restored or left
   */
  List<String> release() {
    ReplicaIdentitySetter setter = new ReplicaIdentitySetter(session, policy);
    List<Long> suspects = setter.publishedInFull();
    List<String> lines = new ArrayList<>();
    restore(() -> setter.restoreUnrecorded(suspects), lines);
    if (policy.ownsPublication(session)) {
      new PublicationMemberEditor(session, publication)
          .drop(publication.removals(session, Set.of()).values());
    }
    restore(() -> setter.restoreUnpublished(suspects), lines);
    lines.add(0, publication.release(session));
    return lines;
  }

  /**
   * Repeats a restore until it is complete, and adds its messages for the user to {@code lines}.
   */
  private void restore(Supplier<IdentityRestoreResult> attempts, List<String> lines) {
    requireCompleted(
        retryWhileInUse(
            () -> {
              IdentityRestoreResult attempt = attempts.get();
              attempt.lines().stream().filter(line -> !lines.contains(line)).forEach(lines::add);
              return attempt.complete();
            }));
  }

  /**
   * Sets REPLICA IDENTITY FULL on each leaf that needs it, and fails if one stays in use.
   *
   * <p>One case does not delay the start: a leaf that is already published and has no identity at
   * all. Postgres rejects its updates and deletes, so the log misses nothing. It gets its identity
   * later, when it is free.
   */
  private void setFullIdentity(TableToPublish tableToPublish) {
    List<PartitionMember> remaining =
        new ArrayList<>(tableToPublish.identity().alterableLeaves(session));
    boolean published = !tableToPublish.table().memberships().isEmpty();
    boolean done =
        retryWhileInUse(
            () -> {
              remaining.removeIf(
                  leaf ->
                      tableToPublish.identity().trySetFull(session, leaf)
                          || (published && leaf.identity().isEmpty()));
              return remaining.isEmpty();
            });
    if (!done) {
      LOG.event(ReplicaIdentityCodes.IDENTITY_DELAYED.event(remaining.get(0).name()));
    }
    requireCompleted(done);
  }

  /** Fails for a partition of a table that was attached earlier. */
  private void checkNoPublishedAncestor(TableToPublish tableToPublish) {
    CatalogTable table = tableToPublish.table();
    if (policy.ownPublication() && !table.ancestors().isEmpty()) {
      new CatalogTableReader(session, publication.name())
          .byOid(table.ancestors()).values().stream()
              .filter(ancestor -> !ancestor.memberships().isEmpty())
              .findFirst()
              .ifPresent(
                  ancestor -> {
                    throw PostgresTableRules.partitionOf(table, ancestor);
                  });
    }
  }

  private void requireCompleted(boolean locked) {
    if (!locked) {
      throw PostgresCodes.LOCKED.error(session.uri());
    }
  }

  private static boolean retryWhileInUse(BooleanSupplier attempt) {
    return ServerRetries.awaitTrueUnlessInterrupted(attempt, RETRY_PAUSE, LOCK_TIMEOUT);
  }
}
