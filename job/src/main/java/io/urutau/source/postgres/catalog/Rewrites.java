package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.event.UrutauException;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import io.urutau.source.postgres.catalog.LiveTable.Member;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.postgresql.core.Oid;

/**
 * Tells whether rows may have changed between a definition and the catalog without being logged.
 * Where nothing shows that they stayed the same, they count as changed.
 *
 * @param truncations transactions in which the log showed a TRUNCATE of the table
 */
record Rewrites(Session session, Definition known, LiveTable live, Collection<String> truncations) {
  static final String PARTITION_GONE = "a partition was detached or dropped";

  /** Transaction ids wrap around, so those further apart cannot be ordered. */
  private static final long COMPARABLE_IDS = 1L << 30;

  private static final Set<Long> PLAIN_TEXT = Set.of((long) Oid.TEXT, (long) Oid.VARCHAR);

  /** The account may have SELECT on the root alone. */
  private static final String SAMPLE =
      "SELECT EXISTS (SELECT FROM (SELECT xmin AS writer FROM %s WHERE tableoid = %s AND (%s) LIMIT 10000) AS sample WHERE %s)";

  /** A column's values may be printed or filtered otherwise, even though no row was touched. */
  static Optional<String> ofColumns(Definition before, Definition after) {
    for (Field is : after.used()) {
      Field was = before.field(is.number()).orElse(is);
      if (was.base() != is.base()
          && was.held().equals(is.held())
          && !(PLAIN_TEXT.contains(was.base()) && PLAIN_TEXT.contains(is.base()))) {
        return Optional.of("column " + is.name() + " changed its type");
      }
      if (!was.collation().equals(is.collation())
          && after.choice().filtered().containsValue(is.number())) {
        return Optional.of("column " + is.name() + " of its filter changed its collation");
      }
      if (is.formula() != 0 && was.formula() != is.formula()) {
        return Optional.of("the expression of column " + is.name() + " changed");
      }
    }
    return Optional.empty();
  }

  /** What happened, as a phrase for the user. Rows that the target never got are an obstacle. */
  Optional<String> find(Definition now) {
    checkFamily();
    if (!now.baseline().files().keySet().containsAll(known.baseline().files().keySet())) {
      return Optional.of(PARTITION_GONE);
    }
    for (Map.Entry<String, String> was : known.baseline().spellings().entrySet()) {
      if (!was.getValue()
          .equals(now.baseline().spellings().getOrDefault(was.getKey(), was.getValue()))) {
        return Optional.of(
            was.getKey().startsWith("label")
                ? "the enum label " + was.getValue() + " was renamed"
                : "a composite type that it uses changed its fields");
      }
    }
    return live.leaves().stream().flatMap(leaf -> ofLeaf(leaf, now).stream()).findFirst();
  }

  private void checkFamily() {
    if (!live.partitioned() && live.family().size() > 1) {
      throw new Obstacle(live.family().get(1).name() + " now inherits from it");
    }
    for (Member member : live.family()) {
      String attachment =
          known.baseline().attachments().getOrDefault(member.oid(), member.attachment());
      if (!member.attachment().isEmpty() && !member.attachment().equals(attachment)) {
        throw new Obstacle("the partition " + member.name() + " was detached and attached again");
      }
    }
    boolean branchAttached =
        live.family().stream()
            .anyMatch(
                member ->
                    member.kind() == 'p'
                        && known.baseline().lacks(member)
                        && !member.bornAttached());
    for (Member leaf : live.leaves()) {
      if (leaf.kind() != 'r' || !leaf.logged()) {
        throw new Obstacle("the rows of " + leaf.name() + " are no longer logged");
      }
      if (known.baseline().lacks(leaf)
          && (branchAttached || !leaf.bornAttached())
          && !isEmpty(leaf)) {
        throw new Obstacle("the partition " + leaf.name() + " was attached, and has rows");
      }
    }
  }

  /** A new file alone is VACUUM FULL, which keeps the rows' ages, or a TRUNCATE. */
  private Optional<String> ofLeaf(Member leaf, Definition now) {
    boolean isNew = known.baseline().lacks(leaf);
    if (!isNew && !known.baseline().hadOtherFile(leaf)) {
      return Optional.empty();
    }
    List<Field> altered =
        now.used().stream().filter(field -> !field.version().equals(versionOf(field))).toList();
    if (truncations.contains(leaf.version())
        && altered.stream().noneMatch(field -> field.version().equals(leaf.version()))) {
      return Optional.empty();
    }
    if (known.baseline().missedFirstFile(leaf)
        || (!isNew && (live.partitioned() || !live.listed()) && !keptRows(leaf))) {
      return Optional.of(
          live.partitioned()
              ? "the partition " + leaf.name() + " was truncated or rewritten"
              : "it was rewritten, perhaps after being unlogged");
    }
    for (Field field : altered) {
      boolean changed = versionOf(field).isEmpty() ? hidesOldValue(leaf, field) : !keptRows(leaf);
      if (changed && !isEmpty(leaf)) {
        return Optional.of("column " + field.name() + " was altered and the table was rewritten");
      }
    }
    return Optional.empty();
  }

  /** Empty for a column that is newer than the baseline. */
  private String versionOf(Field field) {
    return known.field(field.number()).map(Field::version).orElse("");
  }

  /** Not if the column's old values were already reported as unknown. */
  private boolean hidesOldValue(Member leaf, Field field) {
    Attribute column = live.attribute(field.number()).orElseThrow();
    return !leaf.oldValues().containsKey(column.name())
        && (!column.filled()
            || live.leaves().stream()
                .anyMatch(other -> other.oldValues().containsKey(column.name())));
  }

  private boolean isEmpty(Member leaf) {
    return session.test("SELECT coalesce(pg_relation_size(?::int8::oid) = 0, false)", leaf.oid());
  }

  /** Whether some row is older than the baseline, which none is after ALTER or TRUNCATE. */
  private boolean keptRows(Member leaf) {
    long horizon = known.baseline().horizon();
    if (live.horizon() - horizon > COMPARABLE_IDS) {
      return false;
    }
    try {
      String bounds =
          session.text(
              "SELECT coalesce(pg_get_partition_constraintdef(?::int8::oid), 'true')", leaf.oid());
      return session.testVerbatim(
          SAMPLE.formatted(
              quote(live.name()),
              leaf.oid(),
              bounds,
              "age(writer) > age('" + horizon + "'::xid8::xid)"));
    } catch (UrutauException e) {
      if (e.is(PostgresCodes.VANISHED)) {
        return false;
      }
      throw e;
    }
  }
}
