package io.urutau.source.mysql.ddl;

import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.CascadePath;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlForeignKey;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One DDL statement from the binlog, which can be asked what it does to a given table. The
 * statement is fully parsed only if it is an ALTER TABLE of that table.
 */
public final class DdlStatement {
  private static final Set<String> DROPPED_BESIDE_COLUMNS =
      Set.of("INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT", "DEFAULT", "PARTITION");

  private record RenameStep(TableName from, TableName to) {}

  private final SqlTokens sql;
  private final SessionSqlSettings settings;
  private final TableNameComparison names;
  private final List<RenameStep> renameSteps = new ArrayList<>();

  public DdlStatement(SqlTokens sql, SessionSqlSettings settings, TableNameComparison names) {
    this.sql = sql;
    this.settings = settings;
    this.names = names;
    if (sql.startsWith("RENAME", "TABLE") || sql.startsWith("RENAME", "TABLES")) {
      List<TableName> listed = tablesListedFrom(2);
      for (int i = 0; i + 1 < listed.size(); i += 2) {
        renameSteps.add(new RenameStep(listed.get(i), listed.get(i + 1)));
      }
    } else if (sql.startsWith("ALTER", "TABLE")) {
      for (int i = sql.afterTable(2); i < sql.size(); i++) {
        TokenCursor in = new TokenCursor(sql, i);
        if (in.takes("RENAME") && !in.sees("COLUMN", "INDEX", "KEY")) {
          renameSteps.clear();
          renameSteps.add(
              new RenameStep(sql.table(2), sql.table(i + (in.sees("TO", "AS", "=") ? 2 : 1))));
        }
      }
    }
  }

  /** Returns the statement in a form that takes no more memory than its text. */
  public UnparsedStatement unparsed() {
    return new UnparsedStatement(sql.text(), sql.database(), settings, names);
  }

  /** Returns the table's new name, if it gets one and no other table takes its old name. */
  public Optional<TableName> newNameOf(TableName table) {
    TableName next = renamed(table);
    return names.same(next, table) || replaces(table, false)
        ? Optional.empty()
        : Optional.of(names.asStored(next));
  }

  public boolean truncates(TableName table) {
    return sql.startsWith("TRUNCATE") && isAt(sql.is(1, "TABLE") ? 2 : 1, table);
  }

  public boolean mayNameTemporaryTable() {
    return settings.mayBeTemporary();
  }

  /**
   * Returns what this statement does to a table.
   *
   * @param alreadyApplied whether the definition was read after this statement had run
   * @throws UnfollowableChangeException if the table needs a new copy
   */
  public DdlEffect effectOn(
      TableName table, MySqlTableDefinition definition, boolean alreadyApplied) {
    if (replaces(table, definition.gone() || alreadyApplied)) {
      throw new UnfollowableChangeException("another table has taken its name");
    }
    if (definition.gone()) {
      return DdlEffect.of(definition);
    }
    if (drops(table) || !names.same(renamed(table), table)) {
      return DdlEffect.of(definition.dropped());
    }
    return effectBesidesRename(table, definition, alreadyApplied);
  }

  /** Like {@link #effectOn}, for a table that is followed under whatever name it has afterwards. */
  public DdlEffect effectBesidesRename(
      TableName table, MySqlTableDefinition definition, boolean alreadyApplied) {
    DdlEffect own = change(table, definition, alreadyApplied);
    MySqlTableDefinition next =
        own.next()
            .withCascades(
                cascades(table, own.next().cascades()),
                mayChangeForeignKeys(table, definition) ? null : definition.foreignKeys());
    String repairReason = own.repairReason();
    if (repairReason.isEmpty() && mayRebuild(table)) {
      repairReason = TableRebuildCheck.repairReason(definition, next, settings).orElse("");
    }
    return new DdlEffect(next, own.oldRows(), repairReason);
  }

  /**
   * Returns whether the server may have copied the rows into a new table. With old_alter_table on,
   * it does so for any change unless the statement's ALGORITHM forbids it, and the binlog does not
   * show that setting.
   */
  private boolean mayRebuild(TableName table) {
    if (sql.startsWith("OPTIMIZE")) {
      return tablesListedFrom(2).stream().anyMatch(other -> names.same(other, table));
    }
    boolean inPlace =
        Stream.of("INSTANT", "INPLACE")
                .anyMatch(way -> sql.has("ALGORITHM", "=", way) || sql.has("ALGORITHM", way))
            && !sql.has("COPY");
    return (alters(table) || (sql.changesIndex() && isAt(sql.find("ON") + 1, table))) && !inPlace;
  }

  /**
   * Returns whether this statement may have changed the table, or a table from which foreign keys
   * cascade to it.
   */
  public boolean concerns(TableName table, MySqlTableDefinition definition) {
    if (definition.cascades().stream()
        .anyMatch(way -> way.parent().equals(CascadePath.ANY_PARENT))) {
      return Stream.of("ALTER", "DROP", "RENAME").anyMatch(sql::startsWith);
    }
    return Stream.concat(Stream.of(table), definition.cascades().stream().map(CascadePath::parent))
        .anyMatch(any -> alters(any) || drops(any) || !names.same(renamed(any), any));
  }

  /**
   * Returns whether another table takes this table's name. CREATE TABLE IF NOT EXISTS is logged
   * even when it does nothing, so it counts only if the table may have been absent.
   */
  private boolean replaces(TableName table, boolean mayBeAbsent) {
    if (sql.startsWith("CREATE", "TABLE")) {
      return sql.is(2, "IF", "NOT", "EXISTS") ? mayBeAbsent && isAt(5, table) : isAt(2, table);
    }
    return renameSteps.stream()
        .map(RenameStep::from)
        .anyMatch(
            other ->
                !names.same(other, table)
                    && existsAtFirst(other)
                    && names.same(renamed(other), table));
  }

  /**
   * Returns whether a table had this name before the statement. That is false for {@code tmp} in
   * {@code RENAME TABLE a TO tmp, b TO a, tmp TO b}.
   */
  private boolean existsAtFirst(TableName table) {
    return renameSteps.stream()
        .filter(step -> names.same(step.from(), table) || names.same(step.to(), table))
        .limit(1)
        .allMatch(step -> names.same(step.from(), table));
  }

  private TableName renamed(TableName table) {
    TableName name = table;
    for (RenameStep step : renameSteps) {
      name = names.same(step.from(), name) ? step.to() : name;
    }
    return name;
  }

  private boolean drops(TableName table) {
    if (!sql.startsWith("DROP")) {
      return false;
    }
    int first = sql.is(2, "IF", "EXISTS") ? 4 : 2;
    if (sql.is(1, "DATABASE") || sql.is(1, "SCHEMA")) {
      return names.same(sql.name(first), table.namespace());
    }
    return (sql.is(1, "TABLE") || sql.is(1, "TABLES"))
        && tablesListedFrom(first).stream().anyMatch(other -> names.same(other, table));
  }

  private DdlEffect change(
      TableName table, MySqlTableDefinition definition, boolean alreadyApplied) {
    if (sql.startsWith("DROP", "INDEX")
        && isAt(4, table)
        && sql.name(2).equalsIgnoreCase(definition.keyIndex())) {
      throw AlterTableParser.lostKeyIndex(definition);
    }
    if (alters(table)) {
      if (settings.mayBeTemporary() && !settings.atomic()) {
        throw new UnfollowableChangeException(
            "it or a temporary table of the same name was altered");
      }
      try {
        return crossChecked(
            table,
            definition,
            new AlterTableParser(sql, settings, definition).apply(alreadyApplied));
      } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException e) {
        throw UnfollowableChangeException.unparsed();
      }
    }
    boolean exchanged =
        sql.startsWith("ALTER", "TABLE")
            && sql.has("WITH", "TABLE")
            && isAt(sql.find("WITH", "TABLE") + 2, table);
    return new DdlEffect(
        definition,
        null,
        exchanged ? "its rows were exchanged with a partition of another table" : "");
  }

  private DdlEffect crossChecked(
      TableName table, MySqlTableDefinition definition, DdlEffect effect) {
    List<String> before = definition.columns().stream().map(MySqlColumnDefinition::name).toList();
    List<String> after = effect.next().columns().stream().map(MySqlColumnDefinition::name).toList();
    boolean places = sql.has("FIRST") || sql.has("AFTER");
    return places
            && !before.equals(after)
            && sql.depth() <= ColumnOrderCrossCheck.MAX_DEPTH
            && ColumnOrderCrossCheck.isDisputed(sql.text(), table, before, after)
        ? new DdlEffect(
            effect.next(), effect.oldRows(), "the new order of its columns is uncertain")
        : effect;
  }

  /**
   * Returns the table's cascade paths after this statement. When in doubt, it watches too many
   * parents and columns. The exact paths are read from information_schema once the reader has
   * caught up.
   */
  private List<CascadePath> cascades(TableName table, List<CascadePath> known) {
    Set<CascadePath> next = new LinkedHashSet<>();
    boolean onTheWay = alters(table);
    for (CascadePath cascade : known) {
      TableName parent = cascade.parent();
      onTheWay |= alters(parent);
      TableName moved = renamed(parent);
      boolean unknown =
          (alters(parent) && mayMove(cascade.onUpdate()))
              || drops(parent)
              || !names.same(moved, parent);
      CascadePath kept = unknown ? cascade.withUnknownColumns() : cascade;
      next.add(kept);
      next.add(
          new CascadePath(kept.via(), moved, kept.onDelete(), kept.onUpdate(), kept.onAnyUpdate()));
    }
    boolean onDelete = declaresCascadeOn("DELETE");
    boolean onUpdate = declaresCascadeOn("UPDATE");
    if (onTheWay && (onDelete || onUpdate) && sql.has("REFERENCES")) {
      // A delete in a table further up can reach the new parent as an update, through SET NULL.
      next.add(new CascadePath("", CascadePath.ANY_PARENT, true, List.of(), onUpdate));
    }
    return List.copyOf(next);
  }

  /**
   * Returns whether the table's stored foreign keys may be out of date after this statement. A
   * stored key has its own columns by name and its parent's columns by position, so renames and
   * moves count too.
   */
  private boolean mayChangeForeignKeys(TableName table, MySqlTableDefinition definition) {
    List<MySqlForeignKey> keys = Objects.requireNonNullElse(definition.foreignKeys(), List.of());
    return concerns(table, definition)
        && (!sql.startsWith("ALTER", "TABLE")
            || !renameSteps.isEmpty()
            || Stream.of("FOREIGN", "REFERENCES", "CONSTRAINT").anyMatch(sql::has)
            || (alters(table) && Stream.of("CHANGE", "RENAME").anyMatch(sql::has))
            || keys.stream().anyMatch(key -> alters(key.parent()) && mayMove(key.parentColumns())));
  }

  /**
   * Returns whether this statement may move a parent's referenced columns from these positions. A
   * referenced column cannot be dropped. So the first column, where most keys are, stays in place
   * when other columns are dropped or are added after it.
   */
  private boolean mayMove(List<Integer> positions) {
    return movesColumns()
        && (positions.stream().anyMatch(position -> position > 0)
            || Stream.of("FIRST", "MODIFY", "CHANGE").anyMatch(sql::has));
  }

  private boolean declaresCascadeOn(String change) {
    return sql.has("ON", change, "CASCADE") || sql.has("ON", change, "SET", "NULL");
  }

  private boolean movesColumns() {
    for (int i = sql.afterTable(2); i < sql.size(); i++) {
      String next = sql.name(i + 1).toUpperCase(Locale.ROOT);
      if (sql.is(i, "FIRST")
          || sql.is(i, "AFTER")
          || (sql.is(i, "DROP") && !DROPPED_BESIDE_COLUMNS.contains(next))) {
        return true;
      }
    }
    return false;
  }

  private boolean alters(TableName table) {
    return sql.startsWith("ALTER", "TABLE") && isAt(2, table);
  }

  /** Returns the table names from this token on, which are separated by commas or by TO. */
  private List<TableName> tablesListedFrom(int first) {
    List<TableName> tables = new ArrayList<>();
    for (int index = first; index < sql.size(); index = sql.afterTable(index) + 1) {
      tables.add(sql.table(index));
    }
    return tables;
  }

  private boolean isAt(int index, TableName table) {
    return names.same(sql.table(index), table);
  }
}
