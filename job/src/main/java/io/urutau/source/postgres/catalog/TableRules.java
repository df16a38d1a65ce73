package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.event.UrutauException;
import io.urutau.row.ColumnType.Kind;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import io.urutau.source.postgres.catalog.LiveTable.Member;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.List;
import java.util.Set;

/** What a table must be like to be mirrored exactly. */
public final class TableRules {
  /** The first version whose log has stored generated columns. */
  static final int GENERATED_SINCE = 18;

  private static final Set<Kind> NEVER_KEYS = Set.of(Kind.FLOAT, Kind.DOUBLE, Kind.LIST);
  private static final String LEAVE_OUT = "leave the table out of the spec";

  private final LiveTable table;

  private TableRules(LiveTable table) {
    this.table = table;
  }

  /**
   * Refuses a table that breaks a rule.
   *
   * @param key empty for an append table
   * @param all every table of the pipeline
   */
  public static void check(
      Session session, LiveTable table, List<String> key, List<LiveTable> all) {
    TableRules rules = new TableRules(table);
    rules.checkKind(all);
    rules.checkGrants(quote(session.uri().user()));
    rules.checkColumns(session.majorVersion());
    if (!key.isEmpty()) {
      key.forEach(rules::checkKeyColumn);
      rules.checkUnique(key);
    }
  }

  /** Whether the source keeps these columns unique and not null. */
  static boolean isKey(LiveTable table, List<String> key) {
    return table.uniqueKeys().stream().anyMatch(key::containsAll)
        && key.stream()
            .allMatch(name -> table.attribute(name).filter(Attribute::notNull).isPresent());
  }

  private void checkKind(List<LiveTable> all) {
    for (Member member : table.family()) {
      String subject = member.oid() == table.oid() ? "it" : "its partition " + member.name();
      if (member.oid() != table.oid() && !table.partitioned()) {
        throw unfit(
            member.name() + " inherits from it, and the log gives those rows under that name",
            "mirror the inheriting tables one by one, or use declarative partitioning");
      }
      if (member.kind() != 'r' && member.kind() != 'p') {
        throw unfit(
            subject + " is " + kindName(member.kind()) + ", whose rows are not in the log",
            "name the ordinary tables that hold the rows");
      }
      if (member.kind() == 'r' && !member.logged()) {
        throw unfit(
            subject + " is unlogged",
            "have its owner run ALTER TABLE " + quote(member.name()) + " SET LOGGED");
      }
    }
    for (LiveTable other : all) {
      if (table.ancestors().contains(other.oid())) {
        throw unfit(
            "it is a partition of " + other.name() + ", under which the log gives its rows",
            "mirror only one of the two");
      }
    }
  }

  private void checkGrants(String account) {
    if (!table.schemaUsable()) {
      throw PostgresCodes.MISSING_GRANT.error(
          "USAGE on the schema " + table.name().namespace(),
          "GRANT USAGE ON SCHEMA " + quote(table.name().namespace()) + " TO " + account);
    }
    if (!table.readable()) {
      throw PostgresCodes.MISSING_GRANT.error(
          "SELECT on " + table.name(), "GRANT SELECT ON " + quote(table.name()) + " TO " + account);
    }
    if (table.rowSecurity()) {
      throw PostgresCodes.MISSING_GRANT.error(
          "BYPASSRLS, so row security on " + table.name() + " could hide rows from the copy",
          "ALTER ROLE " + account + " BYPASSRLS");
    }
  }

  private void checkColumns(int version) {
    if (table.attributes().isEmpty()) {
      throw unfit("it has no columns", LEAVE_OUT);
    }
    for (Attribute column : table.attributes()) {
      if (column.generated().equals("v")) {
        throw unfit(
            "the log never has its virtual generated column " + column.name(),
            "make the column STORED, or " + LEAVE_OUT);
      }
      if (!column.generated().isEmpty() && version < GENERATED_SINCE) {
        throw unfit(
            "before Postgres 18 the log lacks its generated column " + column.name(),
            "upgrade the server, or " + LEAVE_OUT);
      }
    }
  }

  private void checkKeyColumn(String name) {
    Attribute column = table.attribute(name).orElseThrow(() -> missingColumn(name));
    Kind kind = new TypeMapping(table).of(column).kind();
    if (NEVER_KEYS.contains(kind)) {
      throw badKey(
          name + " is " + (kind == Kind.LIST ? "an array" : "a float"),
          "choose other columns, or set writeMode to append");
    }
    if (!column.notNull()) {
      throw badKey(
          name + " may be null",
          "choose other columns, or have the table's owner run ALTER TABLE %s ALTER %s SET NOT NULL"
              .formatted(quote(table.name()), quote(name)));
    }
  }

  private void checkUnique(List<String> key) {
    if (!isKey(table, key)) {
      throw badKey(
          "no unique index keeps " + key + " unique (a deferrable or partial one does not count)",
          table.uniqueKeys().isEmpty()
              ? "create such an index, or set writeMode to append"
              : "use " + table.uniqueKeys().get(0) + ", or create such an index");
    }
  }

  private UrutauException missingColumn(String name) {
    return badKey(
        "there is no column " + name,
        table.columnNames().stream()
            .filter(name::equalsIgnoreCase)
            .findFirst()
            .map(similar -> "write " + similar + ", as names are case-sensitive")
            .orElse("choose among " + table.columnNames()));
  }

  private static String kindName(char kind) {
    return switch (kind) {
      case 'v' -> "a view";
      case 'm' -> "a materialized view";
      case 'f' -> "a foreign table";
      default -> "an object other than a table";
    };
  }

  private UrutauException unfit(String reason, String remedy) {
    return PostgresCodes.UNFIT_TABLE.error(table.name(), reason, remedy);
  }

  private UrutauException badKey(String reason, String remedy) {
    return PostgresCodes.BAD_KEY.error(table.name(), reason, remedy);
  }
}
