package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.error.UrutauException;
import io.urutau.plan.RowFilter;
import io.urutau.plan.TableRoute;
import io.urutau.row.ColumnType.Kind;
import io.urutau.source.postgres.catalog.CatalogTable.Attribute;
import io.urutau.source.postgres.catalog.CatalogTable.PartitionMember;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The requirements that a table must meet to be mirrored exactly: its kind, the grants on it, its
 * key, its casts and its filter.
 */
public final class PostgresTableRules {
  /** The first Postgres version that can log stored generated columns. */
  static final int GENERATED_SINCE = 18;

  private static final String LEAVE_OUT = "leave the table out of the spec";

  private final CatalogTable table;

  private PostgresTableRules(CatalogTable table) {
    this.table = table;
  }

  /**
   * Returns one check for each rule. A check throws if the table breaks its rule.
   *
   * @param all every table of the pipeline
   */
  public static List<Runnable> of(
      PostgresSession session, CatalogTable table, TableRoute route, List<CatalogTable> all) {
    PostgresTableRules rules = new PostgresTableRules(table);
    List<Runnable> checks = new ArrayList<>();
    checks.add(() -> rules.checkKind(all));
    checks.addAll(grants(session, table));
    checks.add(() -> rules.checkColumns(route));
    List<String> key = route.primaryKey();
    if (!key.isEmpty()) {
      checks.add(
          () -> {
            key.forEach(rules::checkKeyColumn);
            rules.checkUnique(key);
          });
    }
    String chunkColumn = route.selection().chunkColumn();
    checks.add(
        () -> {
          if (chunkColumn != null && !key.contains(chunkColumn)) {
            throw PostgresTableCodes.BAD_CHUNK_COLUMN.error(chunkColumn, table.name());
          }
        });
    RowFilter filter = route.selection().filter();
    if (filter != null && table.schemaUsable() && table.readable() && !table.rowSecurity()) {
      filter
          .conditions()
          .forEach(where -> checks.add(() -> new FilterSqlWriter(table).check(session, where)));
    }
    return checks;
  }

  /** Returns the checks that the session's account may read all of the table's rows. */
  public static List<Runnable> grants(PostgresSession session, CatalogTable table) {
    String account = quote(session.uri().user());
    String schema = table.name().namespace();
    return List.of(
        () ->
            require(
                table.schemaUsable(),
                "USAGE on the schema " + schema,
                "GRANT USAGE ON SCHEMA " + quote(schema) + " TO " + account),
        () ->
            require(
                table.readable(),
                "SELECT on " + table.name(),
                "GRANT SELECT ON " + quote(table.name()) + " TO " + account),
        () ->
            require(
                !table.rowSecurity(),
                "BYPASSRLS, so row security on " + table.name() + " could hide rows from the copy",
                "ALTER ROLE " + account + " BYPASSRLS"));
  }

  /** Whether the column's type can be part of a key. Floats and arrays cannot. */
  static boolean canBeKey(CatalogTable table, Attribute column) {
    return new PostgresTypeMapping(table).of(column).canBeKey();
  }

  /** Whether these columns are all NOT NULL and include every column of some unique index. */
  static boolean isKey(CatalogTable table, List<String> key) {
    return table.uniqueKeys().stream().anyMatch(key::containsAll)
        && key.stream()
            .allMatch(name -> table.attribute(name).filter(Attribute::notNull).isPresent());
  }

  private void checkKind(List<CatalogTable> all) {
    for (PartitionMember member : table.partitionTree()) {
      String subject = member.oid() == table.oid() ? "it" : "its partition " + member.name();
      if (member.oid() != table.oid() && !table.partitioned()) {
        throw unsupportedTable(
            member.name()
                + " inherits from it, and the log reports those rows under the inheriting table's name",
            "mirror the inheriting tables one by one, or use declarative partitioning");
      }
      if (member.kind() != 'r' && member.kind() != 'p') {
        throw unsupportedTable(
            subject + " is " + kindName(member.kind()) + ", whose rows are not in the log",
            "name the ordinary tables that hold the rows");
      }
      if (member.kind() == 'r' && !member.logged()) {
        throw unsupportedTable(
            subject + " is unlogged",
            "have its owner run ALTER TABLE " + quote(member.name()) + " SET LOGGED");
      }
    }
    for (CatalogTable other : all) {
      if (table.ancestors().contains(other.oid())) {
        throw partitionOf(table, other);
      }
    }
  }

  /** The error for a table that is mirrored together with a table that it is a partition of. */
  public static UrutauException partitionOf(CatalogTable table, CatalogTable ancestor) {
    return PostgresTableCodes.UNFIT_TABLE.error(
        table.name(),
        "it is a partition of "
            + ancestor.name()
            + ", and the log reports its rows under that table's name",
        "mirror only one of the two");
  }

  private static void require(boolean granted, String right, String statement) {
    if (!granted) {
      throw PostgresTableCodes.MISSING_TABLE_GRANT.error(right, statement);
    }
  }

  private void checkColumns(TableRoute route) {
    List<Attribute> replicated =
        table.attributes().stream()
            .filter(column -> route.selection().replicates(column.name(), route.primaryKey()))
            .toList();
    if (replicated.isEmpty()) {
      throw unsupportedTable("it has no columns to replicate", LEAVE_OUT);
    }
    for (Attribute column : replicated) {
      Optional<String> objection =
          Optional.ofNullable(route.selection().casts().get(column.name()))
              .flatMap(cast -> TextTypeCastRules.reasonToRefuse(table, column, cast));
      if (objection.isPresent()) {
        throw unsupportedTable(
            objection.get(), "remove that cast, and the column is replicated as text");
      }
      if (table.omitsFromLog(column) && column.inputs().stream().anyMatch(input -> input < 1)) {
        throw unsupportedTable(
            "its generated column " + column.name() + " uses tableoid, which the log lacks",
            "name the column in columnExclude");
      }
    }
  }

  private void checkKeyColumn(String name) {
    Attribute column = table.attribute(name).orElseThrow(() -> missingColumn(name));
    Kind kind = new PostgresTypeMapping(table).of(column).kind();
    if (!canBeKey(table, column)) {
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

  private UrutauException unsupportedTable(String reason, String remedy) {
    return PostgresTableCodes.UNFIT_TABLE.error(table.name(), reason, remedy);
  }

  private UrutauException badKey(String reason, String remedy) {
    return PostgresTableCodes.BAD_KEY.error(table.name(), reason, remedy);
  }
}
