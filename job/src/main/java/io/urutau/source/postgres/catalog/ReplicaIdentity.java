package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.journal.Log;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.SourcePlan.ReplicaIdentityMode;
import io.urutau.row.Column;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import io.urutau.source.postgres.catalog.LiveTable.Member;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether updates and deletes of a table log enough of the old row. Each partition has its own
 * setting, which it does not inherit.
 */
public record ReplicaIdentity(LiveTable table, Definition definition, Policy policy) {
  private static final Log LOG = Log.of(ReplicaIdentity.class);

  /** What the spec allows, and whether it is we who publish the tables. */
  public record Policy(ReplicaIdentityMode mode, boolean ownPublication) {
    public static Policy of(SourcePlan plan) {
      return new Policy(plan.replicaIdentity(), plan.publication() == null);
    }

    boolean mayAlter() {
      return mode == ReplicaIdentityMode.FULL
          || (mode == ReplicaIdentityMode.AUTO && ownPublication);
    }
  }

  /** The numbers of the columns whose old values must be logged. */
  public static List<Integer> needed(Definition definition, @Nullable LiveTable table) {
    List<Integer> columns = definition.key();
    if (columns.isEmpty() && !definition.choice().skipDeletes()) {
      columns = definition.used().stream().map(Field::number).toList();
    }
    return table == null ? columns : logged(columns, table).map(Attribute::number).toList();
  }

  /** Fails unless each table logs enough, or can be made to. */
  void check() {
    List<Member> weak = weak();
    boolean full = table.leaves().stream().anyMatch(Member::fullIdentity);
    if (hasVirtualColumn() && (!weak.isEmpty() || (full && policy.ownPublication()))) {
      throw PostgresCodes.UNFIT_TABLE.error(
          table.name(),
          "Postgres refuses updates of a published table with REPLICA IDENTITY FULL and a virtual generated column",
          "make that column STORED, or mirror the table by its primary key under the default identity");
    }
    if (policy.mayAlter()) {
      for (Member leaf : weak) {
        if (!leaf.owned()) {
          throw PostgresCodes.NOT_OWNER.error(leaf.name(), "set its replica identity");
        }
      }
    } else if (!weak.isEmpty()) {
      throw PostgresCodes.WEAK_IDENTITY.error(
          weak.get(0).name(),
          needs(),
          String.join("; ", weak.stream().map(ReplicaIdentity::statement).toList()));
    }
  }

  /** What {@link #strengthen} would run. */
  public List<String> statements() {
    return alterable().stream().map(ReplicaIdentity::statement).toList();
  }

  /** Locks one table at a time, and only for as long as the session waits for a lock. */
  public void strengthen(Session session) {
    for (Member leaf : alterable()) {
      session.execute(statement(leaf));
      if (policy.mode() == ReplicaIdentityMode.FULL) {
        LOG.info("Set REPLICA IDENTITY FULL on {}", leaf.name());
      } else {
        LOG.event(PostgresCodes.IDENTITY_SET.event(leaf.name(), needs()));
      }
    }
  }

  private List<Member> alterable() {
    return policy.mayAlter() && !hasVirtualColumn()
        ? weak().stream().filter(leaf -> leaf.owned() && leaf.kind() == 'r').toList()
        : List.of();
  }

  private boolean hasVirtualColumn() {
    return table.attributes().stream().anyMatch(column -> column.generated().equals("v"));
  }

  private List<Member> weak() {
    List<String> needed = new ArrayList<>();
    needed(definition, table)
        .forEach(number -> table.attribute(number).ifPresent(column -> needed.add(column.name())));
    if (definition.key().isEmpty() && policy.mayAlter()) {
      // The row of an update has an untouched large value only if the old row is logged.
      logged(definition.used().stream().map(Field::number).toList(), table)
          .filter(Attribute::toastable)
          .forEach(column -> needed.add(column.name()));
    }
    return table.leaves().stream()
        .filter(leaf -> !leaf.fullIdentity() && !suffices(leaf.identity(), needed))
        .toList();
  }

  /**
   * With no identity at all, the server refuses updates and deletes of a published table. An
   * administrator may want that of a table that is only appended to, but we must never cause it.
   */
  private boolean suffices(List<String> identity, List<String> needed) {
    if (policy.mode() == ReplicaIdentityMode.FULL) {
      return false;
    }
    return identity.isEmpty()
        ? !policy.ownPublication() && definition.key().isEmpty()
        : identity.containsAll(needed);
  }

  /** The columns, with each that the log lacks replaced by those that it is worked out from. */
  private static Stream<Attribute> logged(List<Integer> columns, LiveTable table) {
    return columns.stream()
        .flatMap(number -> table.attribute(number).stream())
        .flatMap(
            column ->
                table.omitsFromLog(column) ? logged(column.inputs(), table) : Stream.of(column));
  }

  private String needs() {
    return definition.key().isEmpty()
        ? "the whole old row, which an append table needs"
        : "the old key " + definition.schema().keyColumns().stream().map(Column::name).toList();
  }

  private static String statement(Member leaf) {
    return "ALTER TABLE " + quote(leaf.name()) + " REPLICA IDENTITY FULL";
  }
}
