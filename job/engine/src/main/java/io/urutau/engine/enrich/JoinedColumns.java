package io.urutau.engine.enrich;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.ReferenceJoin;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.FollowedTable;
import io.urutau.source.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Adds and removes the columns that joins give a table. Those columns have negative ids and come
 * after the table's own, and the connector never sees them.
 */
public final class JoinedColumns {
  private JoinedColumns() {}

  /**
   * Returns the schema with the columns that the route's joins add now. Fails if a join does not
   * fit the table.
   */
  static TableSchema addTo(TableSchema schema, TableRoute route, ReferenceTableCache references) {
    List<Column> columns = new ArrayList<>(schema.columns());
    List<ReferenceJoin> joins = route.input().enrichments();
    for (int index = 0; index < joins.size(); index++) {
      ReferenceJoin join = joins.get(index);
      List<Column> added = references.describe(join, index);
      ReferenceJoiner.keyFields(route, join, columns, references.testLoad(join, added), added);
      columns.addAll(added);
    }
    return new TableSchema(columns, schema.key());
  }

  /** Returns the table as its connector knows it. */
  public static SourceTable removeFrom(SourceTable table) {
    return withColumns(
        table, table.schema().columns().stream().filter(column -> column.id() > 0).toList());
  }

  /**
   * Returns the tables as the connector knows them. A target whose join drops rows is not {@link
   * FollowedTable#whole}, because it lacks the values of those rows.
   */
  static List<FollowedTable> removeFrom(List<FollowedTable> tables, PipelinePlan plan) {
    return tables.stream()
        .map(
            each ->
                new FollowedTable(
                    removeFrom(each.table()),
                    each.position(),
                    each.whole() && !each.table().routeIn(plan).input().filters()))
        .toList();
  }

  /**
   * Returns the connector's {@code table} with the joined columns of an {@code earlier} description
   * of it.
   */
  static SourceTable copyInto(SourceTable table, SourceTable earlier) {
    return withColumns(
        table,
        Stream.concat(
                table.schema().columns().stream(),
                earlier.schema().columns().stream().filter(column -> column.id() < 0))
            .toList());
  }

  private static SourceTable withColumns(SourceTable table, List<Column> columns) {
    return new SourceTable(
        table.name(), new TableSchema(columns, table.schema().key()), table.definition());
  }
}
