package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck.IdentityPolicy;
import io.urutau.source.postgres.session.NonBlockingTableLock;
import io.urutau.source.postgres.session.PostgresSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/**
 * Sets REPLICA IDENTITY FULL on tables, and restores their original identities. Those are recorded
 * in the {@link PublicationComment}.
 */
public record ReplicaIdentitySetter(PostgresSession session, IdentityPolicy policy) {
  private static final String CURRENT_IDENTITY =
      """
      SELECT coalesce(
        (SELECT indexrelid::text FROM pg_index WHERE indrelid = ?::int8::oid AND indisreplident),
        (SELECT relreplident::text FROM pg_class WHERE oid = ?::int8::oid AND relreplident IN ('n', 'f')), 'd')
      """;

  /**
   * Finds the identity to restore. If the recorded index was dropped or is no longer usable, that
   * is the default identity. If nothing was recorded, it is the primary key or else a unique index,
   * whichever is included in every publication's column list.
   */
  private static final String ORIGINAL_IDENTITY =
      """
      SELECT nspname, c.relname, pg_has_role(c.relowner, 'USAGE'),
        (SELECT CASE WHEN recorded <> '' OR NOT indisprimary THEN i.relname END
          FROM pg_index JOIN pg_class i ON i.oid = indexrelid
          WHERE indrelid = c.oid AND indisvalid AND indisunique AND indimmediate
            AND indpred IS NULL AND indexprs IS NULL
            AND NOT EXISTS (
              SELECT FROM pg_attribute
              WHERE attrelid = c.oid AND attnum = ANY (indkey[0:indnkeyatts - 1]) AND NOT attnotnull)
            AND (indexrelid::text = recorded OR recorded = '' AND NOT EXISTS (
              SELECT FROM pg_publication_rel r
              WHERE prrelid = c.oid AND to_jsonb(r) ->> 'prattrs' IS NOT NULL
                AND NOT to_jsonb(r) -> 'prattrs' @> to_jsonb(indkey[0:indnkeyatts - 1])))
          ORDER BY indisprimary DESC, indexrelid LIMIT 1),
        EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate)
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, concat(?::text) AS recorded
      WHERE c.oid = ?::int8::oid AND relreplident = 'f'
      """;

  private static final String COMMENT_LOCK = "SELECT %s(hashtext('urutau'), hashtext(?))";

  private static final String PUBLISHED_IN_FULL =
      """
      WITH RECURSIVE family (oid) AS (
        SELECT c.oid FROM pg_publication_tables JOIN pg_namespace n ON nspname = schemaname
        JOIN pg_class c ON relnamespace = n.oid AND relname = tablename WHERE pubname = ?
        UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = family.oid)
      SELECT oid::int8 FROM family JOIN pg_class USING (oid) WHERE relreplident = 'f' AND relkind = 'r'
      """;

  /**
   * The replica identity that a table had before FULL.
   *
   * @param clause the SQL that follows REPLICA IDENTITY, such as {@code DEFAULT}
   * @param recorded whether we have a record of setting FULL. If not, the clause is a guess
   * @param identifiesRows whether Postgres allows updates of a published table with this identity
   */
  record OriginalIdentity(
      long oid,
      TableName table,
      String clause,
      boolean owned,
      boolean recorded,
      boolean identifiesRows) {
    String statement() {
      return "ALTER TABLE " + quote(table) + " REPLICA IDENTITY " + clause;
    }
  }

  /**
   * The result of one attempt to restore identities.
   *
   * @param lines messages for the user
   * @param complete false if a table was in use, so that another attempt is needed
   */
  public record IdentityRestoreResult(List<String> lines, boolean complete) {}

  /**
   * The oids of the published leaves that have FULL. It is empty if the policy rules out that we
   * set it.
   */
  public List<Long> publishedInFull() {
    return policy.ownPublication() || policy.mayAlter()
        ? session.query(PUBLISHED_IN_FULL, row -> row.getLong(1), policy.publication())
        : List.of();
  }

  /**
   * Restores the identity of those leaves whose updates fail under a FULL that we may have set
   * without a record. Urutau 0.1.0 kept no record, and none is kept with an administrator's
   * publication.
   *
   * <p>Call this before the leaves are dropped from the publication, because nothing identifies
   * them afterwards.
   */
  public IdentityRestoreResult restoreUnrecorded(Collection<Long> leaves) {
    Map<Long, List<PublicationCoverage>> coverages =
        PublicationCoverage.of(session, policy.mayAlter() ? leaves : List.of());
    List<String> lines = new ArrayList<>();
    boolean complete = true;
    for (long leaf : new TreeSet<>(coverages.keySet())) {
      boolean harmful =
          coverages.getOrDefault(leaf, List.of()).stream()
              .anyMatch(coverage -> coverage.conflicts() && !policy.owns(coverage));
      OriginalIdentity originalIdentity = harmful ? originalIdentity(leaf).orElse(null) : null;
      if (originalIdentity != null
          && !originalIdentity.recorded()
          && originalIdentity.owned()
          && originalIdentity.identifiesRows()) {
        complete &= restore(originalIdentity, lines);
      }
    }
    return new IdentityRestoreResult(lines, complete);
  }

  /**
   * Restores the identity of each table that we altered and no longer publish, unless another
   * publication may now rely on FULL.
   *
   * @param suspects further tables, which Urutau 0.1.0 may have altered without a record. They are
   *     only reported to the user
   */
  public IdentityRestoreResult restoreUnpublished(Collection<Long> suspects) {
    Set<Long> leaves = new TreeSet<>(comment().identities().keySet());
    leaves.addAll(suspects);
    Map<Long, List<PublicationCoverage>> coverages = PublicationCoverage.of(session, leaves);
    List<String> lines = new ArrayList<>();
    boolean complete = true;
    for (long leaf : leaves) {
      List<PublicationCoverage> users = coverages.getOrDefault(leaf, List.of());
      if (users.stream().anyMatch(coverage -> coverage.name().equals(policy.publication()))) {
        continue;
      }
      OriginalIdentity originalIdentity = originalIdentity(leaf).orElse(null);
      Optional<String> reason =
          originalIdentity == null ? Optional.empty() : reasonToLeave(originalIdentity, users);
      if (originalIdentity == null || reason.isPresent()) {
        reason.ifPresent(lines::add);
        whileCommentIsLocked(
            () -> {
              commentUpdate(comment -> comment.with(leaf, null)).forEach(session::execute);
              return true;
            });
      } else {
        complete &= restore(originalIdentity, lines);
      }
    }
    return new IdentityRestoreResult(lines, complete);
  }

  /**
   * Sets FULL and records the original identity. Returns false, and changes nothing, if the table
   * is in use.
   */
  boolean setFull(PartitionMember leaf) {
    return whileCommentIsLocked(
        () -> {
          String present = session.text(CURRENT_IDENTITY, leaf.oid(), leaf.oid());
          return present.equals("f")
              || new NonBlockingTableLock(session, leaf.oid(), leaf.name())
                  .tryAlter(
                      "REPLICA IDENTITY FULL",
                      commentUpdate(comment -> comment.with(leaf.oid(), present)));
        });
  }

  /**
   * Restores the identity and removes its record. Returns false, and changes nothing, if the table
   * is in use.
   */
  boolean restore(OriginalIdentity originalIdentity) {
    return whileCommentIsLocked(
        () ->
            new NonBlockingTableLock(session, originalIdentity.oid(), originalIdentity.table())
                .tryAlter(
                    "REPLICA IDENTITY " + originalIdentity.clause(),
                    commentUpdate(comment -> comment.with(originalIdentity.oid(), null))));
  }

  private boolean restore(OriginalIdentity originalIdentity, List<String> lines) {
    boolean done = restore(originalIdentity);
    if (done) {
      lines.add(
          "put back REPLICA IDENTITY "
              + originalIdentity.clause()
              + " on "
              + originalIdentity.table());
    }
    return done;
  }

  /** Finds the identity to restore. It is empty unless the table exists and has FULL. */
  Optional<OriginalIdentity> originalIdentity(long leaf) {
    String recorded = comment().identities().getOrDefault(leaf, "");
    boolean none = recorded.equals("n");
    return session
        .query(
            ORIGINAL_IDENTITY,
            row -> {
              String index = row.getString(4);
              return new OriginalIdentity(
                  leaf,
                  new TableName(row.getString(1), row.getString(2)),
                  index != null ? "USING INDEX " + quote(index) : none ? "NOTHING" : "DEFAULT",
                  row.getBoolean(3),
                  !recorded.isEmpty(),
                  index != null || (!none && row.getBoolean(5)));
            },
            recorded,
            leaf)
        .stream()
        .findFirst();
  }

  private Optional<String> reasonToLeave(
      OriginalIdentity originalIdentity, List<PublicationCoverage> others) {
    String left = "left REPLICA IDENTITY FULL on " + originalIdentity.table();
    boolean harmful = others.stream().anyMatch(PublicationCoverage::conflicts);
    if (!originalIdentity.recorded() || !originalIdentity.owned()) {
      return Optional.of(left + "; if nothing else needs it, run " + originalIdentity.statement());
    }
    return others.stream()
        .filter(
            coverage -> !harmful && (coverage.needsFull() || !originalIdentity.identifiesRows()))
        .map(coverage -> left + ", because the publication " + coverage.name() + " may need it")
        .findFirst();
  }

  /**
   * The monitor and a table's start may change the comment at the same time, and one would then
   * overwrite the other's record.
   */
  private boolean whileCommentIsLocked(BooleanSupplier change) {
    session.query(COMMENT_LOCK.formatted("pg_advisory_lock"), row -> true, policy.publication());
    try {
      return change.getAsBoolean();
    } finally {
      session.query(
          COMMENT_LOCK.formatted("pg_advisory_unlock"), row -> true, policy.publication());
    }
  }

  private PublicationComment comment() {
    return policy.ownPublication()
        ? PublicationComment.read(session, policy.publication())
        : new PublicationComment(policy.publication(), null, Map.of());
  }

  /**
   * Returns the statement that applies a change to the comment. The list is empty if nothing
   * changes, or if we do not own the publication.
   */
  private List<String> commentUpdate(UnaryOperator<PublicationComment> change) {
    PublicationComment before = comment();
    PublicationComment after = change.apply(before);
    return !after.equals(before) && policy.ownsPublication(session)
        ? List.of(after.statement())
        : List.of();
  }
}
