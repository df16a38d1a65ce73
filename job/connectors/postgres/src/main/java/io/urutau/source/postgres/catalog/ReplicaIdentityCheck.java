package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.error.CodedEvent;
import io.urutau.logging.Log;
import io.urutau.row.Column;
import io.urutau.source.postgres.catalog.CatalogTable.Attribute;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicaIdentityCodes;
import io.urutau.source.postgres.spec.PostgresSettings;
import io.urutau.source.postgres.spec.ReplicaIdentityMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a table's updates and deletes log enough of the old row, and finds the leaves that
 * need REPLICA IDENTITY FULL. Each partition has its own replica identity, and does not inherit
 * one.
 */
public record ReplicaIdentityCheck(
    CatalogTable table, PostgresTableDefinition definition, IdentityPolicy policy) {
  private static final Log LOG = Log.of(ReplicaIdentityCheck.class);

  /** The columns of a table's primary key. Every new partition inherits that key. */
  private static final String PRIMARY_KEY =
      """
      SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid
      WHERE indrelid = ?::int8::oid AND indisprimary AND indimmediate
        AND attnum = ANY (indkey[0:indnkeyatts - 1])
      """;

  /** The spec's {@code replicaIdentity} mode, and whether Urutau manages the publication. */
  public record IdentityPolicy(
      ReplicaIdentityMode mode, boolean ownPublication, String publication) {
    public static IdentityPolicy of(PostgresSettings settings, PostgresPublication publication) {
      return new IdentityPolicy(
          settings.replicaIdentity(), settings.publication() == null, publication.name());
    }

    /** Whether our own publication exists, and the account may alter it. */
    public boolean ownsPublication(PostgresSession session) {
      return ownPublication
          && PublicationOptions.read(session, publication)
              .filter(options -> options.owned() && !options.allTables())
              .isPresent();
    }

    boolean owns(PublicationCoverage coverage) {
      return ownPublication && coverage.name().equals(publication);
    }

    boolean mayAlter() {
      return mode == ReplicaIdentityMode.FULL
          || (mode == ReplicaIdentityMode.AUTO && ownPublication);
    }
  }

  /** The numbers of the columns whose old values must be logged. */
  public static List<Integer> neededColumns(
      PostgresTableDefinition definition, @Nullable CatalogTable table) {
    List<Integer> columns = definition.key();
    if (columns.isEmpty() && !definition.selection().skipDeletes()) {
      columns = definition.usedFields().stream().map(PostgresColumnDefinition::number).toList();
    }
    return table == null ? columns : logged(columns, table).map(Attribute::number).toList();
  }

  /**
   * Fails unless every leaf logs enough of its old rows, or we are able and allowed to make it do
   * so.
   */
  void check(PostgresSession session) {
    List<PartitionMember> insufficient = insufficientLeaves();
    // ReplicaIdentityConflicts handles a table that is already published.
    boolean aboutToConflict =
        policy.ownPublication()
            && table.memberships().isEmpty()
            && table.leaves().stream().anyMatch(PartitionMember::fullIdentity);
    if (hasVirtualColumn() && (!insufficient.isEmpty() || aboutToConflict)) {
      throw PostgresTableCodes.UNFIT_TABLE.error(
          table.name(),
          "Postgres refuses updates of a published table with REPLICA IDENTITY FULL and a virtual generated column",
          "make that column STORED, or mirror the table by its primary key with the default replica identity");
    }
    Optional<PublicationCoverage> conflict = conflicts(session, insufficient).stream().findFirst();
    if (conflict.isPresent()) {
      throw ReplicaIdentityCodes.IDENTITY_CONFLICT.error(
          table.name(), describeNeededValues(), conflict.get().describe());
    }
    if (policy.mayAlter()) {
      for (PartitionMember leaf : insufficient) {
        if (!leaf.owned()) {
          throw PostgresTableCodes.NOT_OWNER.error(leaf.name(), "set its replica identity");
        }
      }
    } else if (!insufficient.isEmpty()) {
      throw ReplicaIdentityCodes.WEAK_IDENTITY.error(
          insufficient.get(0).name(),
          describeNeededValues(),
          String.join("; ", insufficient.stream().map(ReplicaIdentityCheck::statement).toList()));
    }
  }

  /** The ALTER TABLE statements that a start would run. */
  public List<String> statements(PostgresSession session) {
    return alterableLeaves(session).stream().map(ReplicaIdentityCheck::statement).toList();
  }

  /** The leaves that log too little, and that we can set to FULL without making updates fail. */
  public List<PartitionMember> alterableLeaves(PostgresSession session) {
    if (!policy.mayAlter() || hasVirtualColumn()) {
      return List.of();
    }
    List<PartitionMember> insufficient =
        insufficientLeaves().stream().filter(leaf -> leaf.owned() && leaf.kind() == 'r').toList();
    List<Long> barred =
        conflicts(session, insufficient).stream().map(PublicationCoverage::leaf).toList();
    return insufficient.stream().filter(leaf -> !barred.contains(leaf.oid())).toList();
  }

  /** Makes one attempt to set a leaf to FULL, and returns false if the leaf is in use. */
  public boolean trySetFull(PostgresSession session, PartitionMember leaf) {
    if (!new ReplicaIdentitySetter(session, policy).setFull(leaf)) {
      return false;
    }
    if (policy.mode() == ReplicaIdentityMode.FULL) {
      LOG.info("Set REPLICA IDENTITY FULL on {}", leaf.name());
    } else {
      LOG.event(ReplicaIdentityCodes.IDENTITY_SET.event(leaf.name(), describeNeededValues()));
    }
    return true;
  }

  /** Returns a warning if a future partition would log too little until its identity is set. */
  public Optional<CodedEvent> newPartitionWarning(PostgresSession session) {
    if (!table.partitioned()) {
      return Optional.empty();
    }
    List<String> key = primaryKey(session);
    if (!key.isEmpty() && key.containsAll(neededNames())) {
      return Optional.empty();
    }
    return Optional.of(
        ReplicaIdentityCodes.NEW_PARTITION.event(
            table.name(),
            key.isEmpty()
                ? "has no key, so Postgres rejects its updates and deletes"
                : "does not log "
                    + describeNeededValues()
                    + ", so a change there can force a new copy",
            policy.mayAlter()
                ? "a running pipeline sets that within moments, and a stopped one cannot"
                : "Urutau is not allowed to set that"));
  }

  /** Whether we would have set FULL on this table if it had the default identity. */
  boolean wouldSetFull(PostgresSession session) {
    return policy.mayAlter() && !suffices(primaryKey(session), neededNames());
  }

  private List<String> primaryKey(PostgresSession session) {
    return session.query(PRIMARY_KEY, row -> row.getString(1), table.oid());
  }

  /**
   * Finds the publications that are incompatible with FULL on these leaves. Our own does not count,
   * because a start gives it the options that FULL needs.
   */
  private List<PublicationCoverage> conflicts(
      PostgresSession session, List<PartitionMember> leaves) {
    if (!table.mayConflictWithFull()) {
      return List.of();
    }
    return PublicationCoverage.of(session, leaves.stream().map(PartitionMember::oid).toList())
        .values()
        .stream()
        .flatMap(List::stream)
        .filter(PublicationCoverage::conflicts)
        .filter(coverage -> !policy.owns(coverage))
        .toList();
  }

  private boolean hasVirtualColumn() {
    return table.attributes().stream().anyMatch(column -> column.generated().equals("v"));
  }

  private List<PartitionMember> insufficientLeaves() {
    List<String> needed = neededNames();
    return table.leaves().stream()
        .filter(leaf -> !leaf.fullIdentity() && !suffices(leaf.identity(), needed))
        .toList();
  }

  private List<String> neededNames() {
    List<String> needed = new ArrayList<>();
    neededColumns(definition, table)
        .forEach(number -> table.attribute(number).ifPresent(column -> needed.add(column.name())));
    if (definition.key().isEmpty() && policy.mayAlter()) {
      // An append table needs every value. If an update leaves a large value untouched, the log has
      // that value only in the old row.
      logged(definition.usedFields().stream().map(PostgresColumnDefinition::number).toList(), table)
          .filter(Attribute::toastable)
          .forEach(column -> needed.add(column.name()));
    }
    return needed;
  }

  /**
   * Whether an identity with these columns logs enough.
   *
   * <p>If a published table has no identity at all, Postgres rejects its updates and deletes. An
   * administrator may want that for a table that only gets inserts, but our own publication must
   * never cause it.
   */
  private boolean suffices(List<String> identity, List<String> needed) {
    if (policy.mode() == ReplicaIdentityMode.FULL) {
      return false;
    }
    return identity.isEmpty()
        ? !policy.ownPublication() && definition.key().isEmpty()
        : identity.containsAll(needed);
  }

  /** Returns the columns, with each generated one that the log omits replaced by its inputs. */
  private static Stream<Attribute> logged(List<Integer> columns, CatalogTable table) {
    return columns.stream()
        .flatMap(number -> table.attribute(number).stream())
        .flatMap(
            column ->
                table.omitsFromLog(column) ? logged(column.inputs(), table) : Stream.of(column));
  }

  private String describeNeededValues() {
    if (definition.fields().isEmpty()) {
      return "an old key, which Postgres requires for updates of a published table";
    }
    return definition.key().isEmpty()
        ? "the whole old row, which an append table needs"
        : "the old key " + definition.schema().keyColumns().stream().map(Column::name).toList();
  }

  private static String statement(PartitionMember leaf) {
    return "ALTER TABLE " + quote(leaf.name()) + " REPLICA IDENTITY FULL";
  }
}
