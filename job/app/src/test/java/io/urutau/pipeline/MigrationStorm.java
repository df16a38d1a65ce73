package io.urutau.pipeline;

import io.urutau.testing.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Makes random migrations and writes in a source database. The same seed gives the same statements.
 * Every table has a primary key at all times.
 */
final class MigrationStorm {
  private static final int FIRST_ROWS = 8;
  private static final String DECIMAL = "decimal(12,2)";
  private static final List<String> KEY_TYPES =
      List.of("int", "bigint", "varchar(40)", "varchar(200)");
  private static final List<String> TYPES =
      List.of("int", "bigint", "varchar(40)", "varchar(200)", DECIMAL);

  final List<MigrationStormTable> tables = new ArrayList<>();

  private final TestDatabase source;
  private final boolean postgres;
  private final Random random;
  private final List<String> migrations = new ArrayList<>();

  /** The names of tables that were dropped or renamed. Later tables take some of them. */
  private final List<String> freeNames = new ArrayList<>();

  private final List<Consumer<MigrationStormTable>> deck = new ArrayList<>();
  private int lastNumber;

  MigrationStorm(SqlEngine engine, TestDatabase source, long seed, int tableCount) {
    this.source = source;
    postgres = engine == SqlEngine.POSTGRES;
    random = new Random(seed);
    while (tables.size() < tableCount) {
      createTable();
    }
  }

  /** Commits one transaction that writes to several tables. */
  void write() {
    source.execute("BEGIN");
    for (int count = 2 + random.nextInt(4); count > 0; count--) {
      source.execute(any(tables).write(random));
    }
    source.execute("COMMIT");
  }

  /**
   * Makes a burst of migrations on one table, with writes to it in between. In Postgres, every
   * other burst is one transaction.
   */
  void migrate() {
    MigrationStormTable table = any(tables);
    boolean atomic = postgres && random.nextBoolean();
    if (atomic) {
      source.execute("BEGIN");
    }
    source.execute(table.write(random));
    for (int count = 1 + random.nextInt(3); count > 0 && tables.contains(table); count--) {
      nextMigration().accept(table);
      if (tables.contains(table) && random.nextInt(4) > 0) {
        source.execute(table.write(random));
      }
    }
    if (atomic) {
      source.execute("COMMIT");
    }
  }

  /** Inserts a row into each table. */
  void touchAll() {
    tables.forEach(table -> source.execute(table.insert(random)));
  }

  /** Returns the migrations that have named a table, in their order. */
  String historyOf(String table) {
    return migrations.stream()
        .filter(Pattern.compile("\\b" + table + "\\b").asPredicate())
        .collect(Collectors.joining(";\n"));
  }

  /** Deals the kinds from a shuffled deck, so that even a short storm has each of them. */
  private Consumer<MigrationStormTable> nextMigration() {
    if (deck.isEmpty()) {
      deck.addAll(
          List.of(
              this::addColumn,
              this::addColumn,
              this::addColumn,
              this::dropColumn,
              this::dropColumn,
              table -> renameColumn(table, any(List.copyOf(table.columns.keySet()))),
              table -> renameColumn(table, table.key),
              this::retypeColumn,
              this::retypeColumn,
              this::changeDefault,
              this::changeKey,
              this::changeKey,
              this::truncate,
              unused -> createTable(),
              this::dropTable,
              this::renameTable,
              this::swapTables,
              this::rebuildTable));
      Collections.shuffle(deck, random);
    }
    return deck.remove(0);
  }

  private void addColumn(MigrationStormTable table) {
    // A name that the table had before comes back, often with another type.
    String column = table.columns.containsKey("note") ? newName("c") : "note";
    table.columns.put(column, any(TYPES));
    String fill = random.nextBoolean() ? " DEFAULT " + MigrationStormTable.value(random) : "";
    alter(table, "ADD COLUMN " + table.definition(column) + fill);
  }

  private void dropColumn(MigrationStormTable table) {
    if (!table.plainColumns().isEmpty()) {
      String column = any(table.plainColumns());
      table.columns.remove(column);
      alter(table, "DROP COLUMN " + column);
    }
  }

  private void renameColumn(MigrationStormTable table, String column) {
    String next = newName("c");
    table.renameColumn(column, next);
    alter(table, "RENAME COLUMN " + column + " TO " + next);
  }

  private void retypeColumn(MigrationStormTable table) {
    String column = any(List.copyOf(table.columns.keySet()));
    String from = table.columns.get(column);
    // A decimal's text has a fraction, so it could not become an int again.
    String to =
        from.equals(DECIMAL)
            ? any(List.of("int", "bigint"))
            : any(table.identifiesRows(column) ? KEY_TYPES : TYPES);
    table.columns.put(column, to);
    String using = from.startsWith("varchar") ? " USING %s::%s".formatted(column, to) : "";
    alter(
        table,
        postgres
            ? "ALTER %s DROP DEFAULT, ALTER %s TYPE %s%s".formatted(column, column, to, using)
            : "MODIFY " + table.definition(column));
  }

  private void changeDefault(MigrationStormTable table) {
    if (!table.plainColumns().isEmpty()) {
      String value = random.nextInt(4) == 0 ? "NULL" : MigrationStormTable.value(random);
      alter(table, "ALTER " + any(table.plainColumns()) + " SET DEFAULT " + value);
    }
  }

  /** Makes the spare key the primary key. The old key is dropped, or becomes the spare one. */
  private void changeKey(MigrationStormTable table) {
    if (table.spareKey == null) {
      addSpareKey(table);
    }
    String old = table.key;
    String drop = postgres ? "CONSTRAINT " + table.constraint : "PRIMARY KEY";
    table.key = table.spareKey;
    table.spareKey = old;
    if (random.nextInt(3) > 0) {
      drop = "COLUMN " + old;
      table.columns.remove(old);
      table.spareKey = null;
    }
    table.constraint = newName("key");
    alter(
        table,
        "DROP %s, ADD CONSTRAINT %s PRIMARY KEY (%s)".formatted(drop, table.constraint, table.key));
  }

  private void addSpareKey(MigrationStormTable table) {
    String column = newName("c");
    table.columns.put(column, "varchar(40)");
    alter(table, "ADD COLUMN " + table.definition(column));
    run("UPDATE %s SET %s = %s".formatted(table.name, column, table.key));
    table.spareKey = column;
    alter(
        table,
        postgres ? "ALTER " + column + " SET NOT NULL" : "MODIFY " + table.definition(column));
  }

  private void truncate(MigrationStormTable table) {
    table.rows.clear();
    run("TRUNCATE " + table.name);
  }

  private void createTable() {
    MigrationStormTable table = new MigrationStormTable(freeName());
    table.constraint = newName("key");
    tables.add(table);
    run(table.create(table.name));
    for (int row = 0; row < FIRST_ROWS; row++) {
      source.execute(table.insert(random));
    }
  }

  private void dropTable(MigrationStormTable table) {
    tables.remove(table);
    freeNames.add(table.name);
    run("DROP TABLE " + table.name);
  }

  private void renameTable(MigrationStormTable table) {
    String old = table.name;
    table.name = freeName();
    freeNames.add(old);
    rename(old, table.name);
  }

  private void swapTables(MigrationStormTable table) {
    MigrationStormTable other = any(tables.stream().filter(each -> each != table).toList());
    String name = table.name;
    String aside = newName("t");
    rename(name, aside, other.name, name, aside, other.name);
    table.name = other.name;
    other.name = name;
  }

  /** Replaces a table by a filled copy of it, as the tools for online schema changes do. */
  private void rebuildTable(MigrationStormTable table) {
    String copy = newName("t");
    String aside = newName("t");
    table.constraint = newName("key");
    run(table.create(copy));
    run("INSERT INTO " + copy + " SELECT * FROM " + table.name);
    rename(table.name, aside, copy, table.name);
    run("DROP TABLE " + aside);
  }

  /** Takes pairs of an old and a new name, and renames those tables at once. */
  private void rename(String... names) {
    List<String> steps = new ArrayList<>();
    for (int at = 0; at < names.length; at += 2) {
      steps.add(
          (postgres ? "ALTER TABLE %s RENAME TO %s" : "%s TO %s")
              .formatted(names[at], names[at + 1]));
    }
    run(postgres ? String.join("; ", steps) : "RENAME TABLE " + String.join(", ", steps));
  }

  private void alter(MigrationStormTable table, String change) {
    run("ALTER TABLE " + table.name + " " + change);
  }

  private void run(String migration) {
    migrations.add(migration);
    source.execute(migration);
  }

  private String freeName() {
    return freeNames.isEmpty() || random.nextBoolean()
        ? newName("t")
        : freeNames.remove(random.nextInt(freeNames.size()));
  }

  private String newName(String prefix) {
    return prefix + ++lastNumber;
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
