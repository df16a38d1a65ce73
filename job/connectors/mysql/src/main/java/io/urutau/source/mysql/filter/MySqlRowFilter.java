package io.urutau.source.mysql.filter;

import io.urutau.plan.RowFilter;
import io.urutau.plan.RowFilter.Truth;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.source.mysql.ddl.UnfollowableChangeException;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlColumnDefinition.ColumnUse;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.relational.ConditionResultCache;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A table's filter, in two forms that give the same results: SQL for a copy, and a test of the
 * binlog's rows.
 */
public final class MySqlRowFilter {
  private final List<MySqlColumnDefinition> inputColumns;
  private final List<Consumer<Row>> previews = new ArrayList<>();
  private final Function<Row, Truth> test;

  /** Compiles the filter, and fails if one of its values does not suit its column. */
  public MySqlRowFilter(
      TableName table,
      MySqlTableDefinition definition,
      RowFilter filter,
      CollationEvaluator evaluator) {
    this.inputColumns =
        definition.columns().stream()
            .map(
                column ->
                    column.with(
                        definition.selection().filtersOn(column)
                            ? inputUse(column)
                            : ColumnUse.NONE))
            .toList();
    this.test =
        filter.compile(
            where -> test(new BoundFilterCondition(table, definition, where), evaluator));
  }

  /** Returns the SQL condition that selects the rows to replicate. */
  public static String sql(TableName table, MySqlTableDefinition definition) {
    RowFilter filter = definition.selection().filter();
    return filter == null
        ? "TRUE"
        : filter.toSql(where -> new BoundFilterCondition(table, definition, where).sql());
  }

  /** Fails if one of the filter's values does not suit its column's type or character set. */
  public static void check(MySqlSession session, TableName table, MySqlTableDefinition definition) {
    RowFilter filter = definition.selection().filter();
    if (filter != null) {
      filter
          .conditions()
          .forEach(
              where ->
                  new BoundFilterCondition(table, definition, where)
                      .checkValuesFitCharset(session));
    }
  }

  /**
   * Returns the table's columns, set up so that decoding a row with them gives the input of {@link
   * #passes}. Only the columns that the filter reads become fields.
   */
  public List<MySqlColumnDefinition> inputColumns() {
    return inputColumns;
  }

  /**
   * Returns whether the filter queries the server. If so, passing an event's rows to {@link
   * #preview} first saves round trips.
   */
  public boolean asksServer() {
    return !previews.isEmpty();
  }

  /**
   * Announces a row that is about to be tested, so that one query can evaluate many rows' values.
   *
   * @throws UnfollowableChangeException if the row has text that is not valid Unicode, which only a
   *     copy can filter
   */
  public void preview(Row input) {
    previews.forEach(preview -> preview.accept(input));
  }

  public boolean passes(Row input) {
    return test.apply(input) == Truth.TRUE;
  }

  private static ColumnUse inputUse(MySqlColumnDefinition column) {
    return switch (column.family()) {
      case FLOAT, DOUBLE, BYTES, SPATIAL, VECTOR -> ColumnUse.VALUE;
      default -> ColumnUse.TEXT;
    };
  }

  private Function<Row, Truth> test(BoundFilterCondition condition, CollationEvaluator evaluator) {
    int field =
        inputColumns.stream()
            .filter(MySqlColumnDefinition::replicated)
            .map(MySqlColumnDefinition::id)
            .toList()
            .indexOf(condition.column().id());
    Truth ofNull = condition.where().ofNull();
    if (!condition.needsCollation()) {
      return row -> row.isNull(field) ? ofNull : Truth.of(condition.holds(row, field));
    }
    ConditionResultCache results =
        new ConditionResultCache(values -> evaluator.evaluate(condition, values));
    previews.add(
        row -> {
          if (row.isUnfit(field)) {
            throw new UnfollowableChangeException(
                "its filter cannot be evaluated for column "
                    + condition.column().name()
                    + ", which has "
                    + row.unfitKind(field));
          }
          if (!row.isNull(field)) {
            results.expect(row.stringAt(field));
          }
        });
    return row -> row.isNull(field) ? ofNull : Truth.of(results.holdsFor(row.stringAt(field)));
  }
}
