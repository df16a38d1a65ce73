package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.event.UrutauException;
import io.urutau.row.Column;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.Definition.Field;
import io.urutau.source.postgres.catalog.LiveTable.Member;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares one table with what it was last seen as, to find what the log does not tell. Where the
 * catalog cannot show that the rows stayed the same, they count as changed.
 */
public final class TableWatch {
  private static final Logger LOG = LoggerFactory.getLogger(TableWatch.class);

  /** Transaction ids wrap around, so those further apart cannot be ordered. */
  private static final long COMPARABLE_IDS = 1L << 30;

  private final SourceTable table;
  private final Publication publication;
  private final List<String> key;
  private Definition known;

  public TableWatch(SourceTable table, Publication publication) {
    this.table = table;
    this.publication = publication;
    this.key = table.schema().keyColumns().stream().map(Column::name).toList();
    this.known = Definition.of(table);
  }

  /** What changed, as a phrase for the user. A harmless difference becomes the new baseline. */
  public Optional<String> change(Session session, LiveTable live) {
    Optional<String> change =
        ColumnChanges.between(table, known, live)
            .or(() -> keyOrPublication(live))
            .or(() -> rewrite(live))
            .or(() -> family(session, live))
            .or(() -> identity(session, live));
    if (change.isEmpty()) {
      known = Definition.of(known.server(), live);
    }
    return change;
  }

  private Optional<String> keyOrPublication(LiveTable live) {
    if (!key.isEmpty() && !TableRules.isKey(live, key)) {
      return Optional.of("its key " + key + " is no longer kept unique and not null");
    }
    if (!live.memberships().equals(known.memberships())) {
      return Optional.of(
          "it was removed from the publication " + publication.name() + ", or that was altered");
    }
    return Optional.empty();
  }

  /** A new file alone is VACUUM FULL or TRUNCATE. With an altered column, it may be new values. */
  private Optional<String> rewrite(LiveTable live) {
    if (live.leaves().stream().noneMatch(this::hasNewFile)) {
      return Optional.empty();
    }
    for (int i = 0; i < known.fields().size(); i++) {
      Field field = known.fields().get(i);
      if (!field.version().equals(live.attributes().get(i).version())) {
        return Optional.of("column " + field.name() + " was altered and the table was rewritten");
      }
    }
    return Optional.empty();
  }

  private Optional<String> family(Session session, LiveTable live) {
    if (!live.partitioned() && live.family().size() > 1) {
      return Optional.of(live.family().get(1).name() + " now inherits from it");
    }
    if (!live.leaves().stream().map(Member::oid).toList().containsAll(known.files().keySet())) {
      return Optional.of("a partition was detached or dropped");
    }
    for (Member leaf : live.leaves()) {
      if (leaf.kind() != 'r' || !leaf.logged()) {
        return Optional.of("the rows of " + leaf.name() + " are no longer logged");
      }
      if (isNew(leaf) && !leaf.bornAttached() && !isEmpty(session, leaf)) {
        return Optional.of("the partition " + leaf.name() + " was attached, and has rows");
      }
      if (live.partitioned() && hasNewFile(leaf) && !keptRows(session, live, leaf)) {
        return Optional.of("the partition " + leaf.name() + " was truncated");
      }
    }
    return Optional.empty();
  }

  /** A new partition inherits no replica identity, and may refuse updates until it has one. */
  private Optional<String> identity(Session session, LiveTable live) {
    ReplicaIdentity identity = new ReplicaIdentity(live, key);
    boolean ours = publication instanceof OwnPublication;
    List<Member> weak = ours ? identity.weak() : identity.weakAsPublished();
    if (weak.isEmpty()) {
      return Optional.empty();
    }
    if (!ours || !live.partitioned() || !weak.stream().allMatch(Member::owned)) {
      return Optional.of("the replica identity of " + weak.get(0).name() + " logs too little");
    }
    try {
      identity.strengthen(session);
    } catch (UrutauException e) {
      if (!e.is(PostgresCodes.LOCKED)) {
        throw e;
      }
      // The next look tries again. Meanwhile the log reader refuses an incomplete old row.
      LOG.warn(e.getMessage());
    }
    return Optional.empty();
  }

  private boolean isNew(Member leaf) {
    return !known.files().containsKey(leaf.oid());
  }

  private boolean hasNewFile(Member leaf) {
    return known.files().getOrDefault(leaf.oid(), leaf.file()) != leaf.file();
  }

  private static boolean isEmpty(Session session, Member leaf) {
    return session.test("SELECT pg_relation_size(?::int8::oid) = 0", leaf.oid());
  }

  /**
   * Tells VACUUM FULL from TRUNCATE, which the log omits for a partition: only the first leaves a
   * row that is older than our last look. The account may have SELECT on the root alone.
   */
  private boolean keptRows(Session session, LiveTable live, Member leaf) {
    if (live.horizon() - known.horizon() > COMPARABLE_IDS) {
      return false;
    }
    String bounds =
        session.text(
            "SELECT coalesce(pg_get_partition_constraintdef(?::int8::oid), 'true')", leaf.oid());
    return session.testVerbatim(
        "SELECT EXISTS (SELECT FROM %s WHERE tableoid = %s AND (%s) AND age(xmin) > age('%s'::xid8::xid))"
            .formatted(quote(live.name()), leaf.oid(), bounds, known.horizon()));
  }
}
