package io.urutau.source.mysql.filter;

import io.urutau.plan.Filter;
import io.urutau.plan.Filter.Truth;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.source.mysql.ddl.Unfollowable;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.ColumnDefinition.Use;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A table's filter: as SQL for a copy, and as a test of the log's rows that gives the same answers.
 */
public final class RowFilter {
  private final List<ColumnDefinition> probed;
  private final List<Consumer<Row>> previews = new ArrayList<>();
  private final Function<Row, Truth> test;

  /** Fails if a value does not suit its column. */
  public RowFilter(TableName table, TableDefinition definition, Filter filter, Arbiter arbiter) {
    this.probed =
        definition.columns().stream()
            .map(
                column ->
                    column.with(
                        definition.choice().filtersOn(column) ? probeUse(column) : Use.NONE))
            .toList();
    this.test = filter.compile(where -> test(new Condition(table, definition, where), arbiter));
  }

  /** The condition that selects the rows to carry. */
  public static String sql(TableName table, TableDefinition definition) {
    Filter filter = definition.choice().filter();
    return filter == null
        ? "TRUE"
        : filter.toSql(where -> new Condition(table, definition, where).sql());
  }

  /** Fails if a value does not suit its column. */
  public static void check(Session session, TableName table, TableDefinition definition) {
    Filter filter = definition.choice().filter();
    if (filter != null) {
      filter
          .conditions()
          .forEach(where -> new Condition(table, definition, where).checkSpelling(session));
    }
  }

  /** The table's columns, with the uses that make the rows which this judges. */
  public List<ColumnDefinition> probed() {
    return probed;
  }

  /** Whether showing rows to {@link #preview} saves round trips. */
  public boolean asksServer() {
    return !previews.isEmpty();
  }

  /**
   * Notes a row that is about to be judged.
   *
   * @throws Unfollowable if only a copy can judge it
   */
  public void preview(Row probe) {
    previews.forEach(preview -> preview.accept(probe));
  }

  public boolean passes(Row probe) {
    return test.apply(probe) == Truth.TRUE;
  }

  private static Use probeUse(ColumnDefinition column) {
    return switch (column.family()) {
      case FLOAT, DOUBLE, BYTES, SPATIAL, VECTOR -> Use.VALUE;
      default -> Use.TEXT;
    };
  }

  private Function<Row, Truth> test(Condition condition, Arbiter arbiter) {
    int field =
        probed.stream()
            .filter(ColumnDefinition::carried)
            .map(ColumnDefinition::id)
            .toList()
            .indexOf(condition.column().id());
    Truth ofNull = condition.where().ofNull();
    if (!condition.needsCollation()) {
      return row -> row.isNull(field) ? ofNull : Truth.of(condition.holds(row, field));
    }
    Verdicts verdicts = new Verdicts(condition, arbiter);
    previews.add(
        row -> {
          if (row.isUnfit(field)) {
            throw new Unfollowable(
                "its filter cannot judge column "
                    + condition.column().name()
                    + ", which has "
                    + row.stringAt(field));
          }
          if (!row.isNull(field)) {
            verdicts.expect(row.stringAt(field));
          }
        });
    return row -> row.isNull(field) ? ofNull : Truth.of(verdicts.holdsFor(row.stringAt(field)));
  }
}
