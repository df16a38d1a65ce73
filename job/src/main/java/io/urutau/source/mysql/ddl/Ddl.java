package io.urutau.source.mysql.ddl;

import io.urutau.plan.TableName;
import io.urutau.source.mysql.table.TableDefinition;
import io.urutau.source.mysql.table.TableDefinition.Cascade;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** What one statement does to tables. Only an ALTER TABLE of a table asked about is ever parsed. */
public final class Ddl {
  private static final Set<String> DROPPED_BESIDE_COLUMNS =
      Set.of("INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT", "DEFAULT", "PARTITION");

  private final Sql sql;
  private final Comparator<String> names;

  /** {@code names} compares the names of tables and databases as the server does. */
  public Ddl(Sql sql, Comparator<String> names) {
    this.sql = sql;
    this.names = names;
  }

  public boolean truncates(TableName table) {
    return sql.startsWith("TRUNCATE") && isAt(sql.is(1, "TABLE") ? 2 : 1, table);
  }

  /** A phrase for how the table's columns, key or rows changed; empty if they did not. */
  public Optional<String> alteration(TableName table, TableDefinition definition) {
    Optional<String> own = removal(table).or(() -> change(table, definition));
    if (own.isPresent()) {
      return own;
    }
    return definition.cascades().stream()
        .map(Cascade::parent)
        .filter(parent -> removal(parent).isPresent() || (alters(parent) && movesCascades()))
        .map(parent -> parent + ", from which a foreign key cascades to it, was changed")
        .findFirst();
  }

  private Optional<String> removal(TableName table) {
    if (sql.startsWith("DROP", "DATABASE") || sql.startsWith("DROP", "SCHEMA")) {
      boolean ours =
          names.compare(sql.name(sql.is(2, "IF", "EXISTS") ? 4 : 2), table.namespace()) == 0;
      return ours ? Optional.of("its database was dropped") : Optional.empty();
    }
    boolean aboutTables = sql.is(1, "TABLE") || sql.is(1, "TABLES");
    if (aboutTables && sql.startsWith("DROP") && lists(sql.is(2, "IF", "EXISTS") ? 4 : 2, table)) {
      return Optional.of("the table was dropped");
    }
    if (aboutTables && sql.startsWith("RENAME") && lists(2, table)) {
      return Optional.of("the table was renamed or swapped with another");
    }
    return Optional.empty();
  }

  private Optional<String> change(TableName table, TableDefinition definition) {
    if (sql.startsWith("DROP", "INDEX") && isAt(4, table)) {
      return AlterTable.ofIndex(sql.name(2), definition);
    }
    if (sql.startsWith("ALTER", "TABLE")
        && sql.has("WITH", "TABLE")
        && isAt(sql.find("WITH", "TABLE") + 2, table)) {
      return Optional.of("its rows were exchanged with a partition of another table");
    }
    if (!alters(table)) {
      return Optional.empty();
    }
    if (addsCascade()) {
      return Optional.of("a cascading foreign key was added");
    }
    return new AlterTable(definition).alteration(sql.plain());
  }

  private boolean alters(TableName table) {
    return sql.startsWith("ALTER", "TABLE") && isAt(2, table);
  }

  private boolean addsCascade() {
    return sql.has("REFERENCES") && (sql.has("CASCADE") || sql.has("SET", "NULL"));
  }

  /** Whether an ALTER TABLE of a parent may move its columns, rename it, or give it a parent. */
  private boolean movesCascades() {
    for (int i = sql.afterTable(2); i < sql.size(); i++) {
      String next = sql.name(i + 1).toUpperCase(Locale.ROOT);
      if (sql.is(i, "FIRST")
          || sql.is(i, "AFTER")
          || (sql.is(i, "DROP") && !DROPPED_BESIDE_COLUMNS.contains(next))
          || (sql.is(i, "RENAME") && !Set.of("COLUMN", "INDEX", "KEY").contains(next))) {
        return true;
      }
    }
    return addsCascade();
  }

  /** Whether the table is among names that a comma or a TO separates. */
  private boolean lists(int first, TableName table) {
    for (int index = first; index < sql.size(); index = sql.afterTable(index) + 1) {
      if (isAt(index, table)) {
        return true;
      }
    }
    return false;
  }

  private boolean isAt(int index, TableName table) {
    TableName named = sql.table(index);
    return names.compare(named.namespace(), table.namespace()) == 0
        && names.compare(named.name(), table.name()) == 0;
  }
}
