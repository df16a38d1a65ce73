package io.urutau.source.mysql.ddl;

import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.table.Choice;
import io.urutau.source.mysql.table.Collation;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.ColumnDefinition.Use;
import io.urutau.source.mysql.table.TableDefinition;
import io.urutau.source.mysql.table.TextParser;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies the column clauses of one ALTER TABLE in the server's order: first each old column meets
 * the clause that names it, so that names can be swapped, and then columns are placed clause by
 * clause.
 */
final class Relayout {
  /** A clause about a column. */
  sealed interface Edit {
    /** The name that the column had; empty for a new one. */
    default String column() {
      return "";
    }
  }

  record Add(ColumnSyntax declared) implements Edit {}

  record Change(String column, ColumnSyntax declared) implements Edit {}

  record Rename(String column, String name) implements Edit {}

  record Drop(String column) implements Edit {}

  private final TableDefinition table;
  private final Dialect dialect;
  private final Collation tableDefault;
  private final @Nullable Collation conversion;
  private final List<String> primaryKey;
  private final Map<Integer, Literal> initial = new HashMap<>();
  private String rewritten = "";

  /**
   * Starts from a definition.
   *
   * @param conversion that of CONVERT TO CHARACTER SET
   * @param primaryKey the columns of a primary key that the statement adds
   */
  Relayout(
      TableDefinition table,
      Dialect dialect,
      Collation tableDefault,
      @Nullable Collation conversion,
      List<String> primaryKey) {
    this.table = table;
    this.dialect = dialect;
    this.tableDefault = tableDefault;
    this.conversion = conversion;
    this.primaryKey = primaryKey;
  }

  Effect apply(List<Edit> edits, String keyIndex) {
    List<ColumnDefinition> columns = new ArrayList<>();
    Map<Edit, ColumnDefinition> changed = new HashMap<>();
    for (ColumnDefinition old : table.columns()) {
      Edit edit = edits.stream().filter(any -> old.hasName(any.column())).findFirst().orElse(null);
      if (edit instanceof Drop) {
        checkDrop(old);
        continue;
      }
      ColumnDefinition column = successor(old, edit, keyIndex);
      judge(old, column, edit instanceof Change);
      columns.add(column);
      if (edit != null) {
        changed.put(edit, column);
      }
    }
    int lastId = table.lastColumnId();
    for (Edit edit : edits) {
      if (edit instanceof Add add) {
        ColumnDefinition declared = finish(add.declared().resolve(tableDefault), false);
        ColumnDefinition column =
            declared.as(++lastId, declared.name(), table.choice().useOf(declared.name(), false));
        initial.put(column.id(), add.declared().initial(column));
        add.declared().place(column, columns);
      } else if (ColumnDefinition.find(table.columns(), edit.column()).isEmpty()) {
        throw new Unfollowable(
            "column " + edit.column() + " was altered, which it was not known to have");
      } else if (edit instanceof Change change) {
        change.declared().place(Objects.requireNonNull(changed.get(edit)), columns);
      }
    }
    TableDefinition next = table.withLayout(tableDefault, List.copyOf(columns), lastId, keyIndex);
    if (next.carried().isEmpty()) {
      throw new Unfollowable("its last carried column was dropped");
    }
    return new Effect(next, oldRows(next), rewritten);
  }

  private void checkDrop(ColumnDefinition column) {
    if (inKey(column) || table.choice().filtersOn(column)) {
      String part = inKey(column) ? "key" : "filter";
      throw new Unfollowable("column " + column.name() + " of its " + part + " was dropped");
    }
  }

  /**
   * A column that is left out stays out under any name, and one that takes an excluded name goes.
   */
  private ColumnDefinition successor(ColumnDefinition old, @Nullable Edit edit, String keyIndex) {
    ColumnDefinition column =
        edit instanceof Change change ? change.declared().resolve(tableDefault) : old;
    String name = edit instanceof Rename rename ? rename.name() : column.name();
    Use use = table.choice().excludes(name) && !inKey(old) ? Use.NONE : old.use();
    return finish(column.as(old.id(), name, use), inKey(old) && keyIndex.equals("PRIMARY"));
  }

  private ColumnDefinition finish(ColumnDefinition column, boolean primary) {
    return column.with(
        conversion == null ? column.type() : TypeSyntax.converted(column.type(), conversion),
        column.nullable() && !primary && primaryKey.stream().noneMatch(column::hasName));
  }

  private void judge(ColumnDefinition old, ColumnDefinition column, boolean declared) {
    if (inKey(old) && (column.nullable() || column.family().floating())) {
      throw new Unfollowable("column " + old.name() + " can no longer be part of its key");
    }
    Choice choice = table.choice();
    if (conversion != null
        && choice.needs(column)
        && !Conversion.keepsLabels(old.type(), conversion)) {
      throw new Unfollowable("converting its character set changed the labels of " + old.name());
    }
    boolean retyped = !old.type().equals(column.type());
    boolean touched = declared || retyped || old.nullable() != column.nullable();
    boolean kept =
        !touched
            || (!(declared && column.generated()) && Conversion.keepsValues(old, column, dialect));
    if (!kept && choice.needs(column)) {
      rewritten = "column " + old.name() + " was changed in a way that may change its values";
    } else if (choice.filtersOn(old) && !Conversion.comparesAlike(old.type(), column.type())) {
      rewritten = "column " + old.name() + " has another collation, which its filter depends on";
    } else if ((!kept || retyped) && GeneratedColumn.feedsNeededColumn(old, table)) {
      // The same value in another type may give another result, as when a DATETIME is hashed.
      rewritten = "column " + old.name() + " was changed, and a generated column depends on it";
    }
  }

  private boolean inKey(ColumnDefinition column) {
    return table.key().contains(column.id());
  }

  private @Nullable Row oldRows(TableDefinition next) {
    List<ColumnDefinition> fields = next.carried();
    RowBuilder row = new RowBuilder().begin(fields.size());
    TextParser parser = new TextParser(row, next.carried(), next.key());
    boolean any = false;
    for (int field = 0; field < fields.size(); field++) {
      ColumnDefinition column = fields.get(field);
      Literal literal = initial.get(column.id());
      if (literal != null && !literal.isNullIn(column)) {
        any = true;
        Optional<byte[]> value = literal.storedIn(column.type(), dialect);
        if (value.isPresent()) {
          parser.set(field, value.orElseThrow());
        } else {
          row.setUnfit(field, "a value that the server computed");
        }
      }
    }
    return any ? row.row() : null;
  }
}
