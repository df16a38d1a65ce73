package io.urutau.engine.transform;

import io.urutau.plan.ColumnCast;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.source.ChangeListener;
import io.urutau.source.SourceTable;
import io.urutau.state.TableContents;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Whether a target can follow a change of its source's columns without a new copy. */
public sealed interface SchemaEvolutionCheck {
  /**
   * The target can follow.
   *
   * @param defaults the values that its existing rows get in the added columns
   */
  record InPlace(TableContents next, List<ColumnDefault> defaults) implements SchemaEvolutionCheck {
    /**
     * Checks further that the existing rows can get the source's values in the added columns.
     *
     * @param before the target's schema before the change
     * @param oldRows see {@link ChangeListener#evolved}
     * @param holdsDefaults whether the target can give a new column a default for its existing rows
     */
    public SchemaEvolutionCheck withDefaults(
        TableRoute route, TableSchema before, Row oldRows, boolean holdsDefaults) {
      RowTransformer transformer = new RowTransformer(route, next, RowOrigin.copy(next));
      List<ColumnDefault> found = new ArrayList<>();
      for (int field = 0; field < next.schema().columns().size(); field++) {
        Column column = next.schema().columns().get(field);
        if (before.column(column.id()).isPresent() || oldRows.isNull(field)) {
          continue;
        }
        Optional<Row> converted = transformer.transformFields(oldRows, List.of(field));
        if (!holdsDefaults
            || converted.isEmpty()
            || !column.type().canBeDefault(converted.get(), field)) {
          return new Impossible(
              "column " + column.name() + " was added with values in the old rows");
        }
        RowBuilder value = new RowBuilder().begin(1);
        value.copy(0, converted.get(), field, column.type().heldAsLong());
        RowBatch batch = new RowBatch();
        batch.add(value.row());
        found.add(new ColumnDefault(column.id(), column.type(), batch));
      }
      return new InPlace(next, found);
    }
  }

  /** The target cannot follow. The reason is a phrase for the user. */
  record Impossible(String reason) implements SchemaEvolutionCheck {}

  /**
   * Checks the columns' types, and leaves added columns null in the existing rows.
   *
   * @param source the source table after the change
   * @param keptTypes the target's columns that keep their type if it holds the source's new one
   */
  static SchemaEvolutionCheck of(
      TableRoute route, TableContents contents, SourceTable source, List<Column> keptTypes) {
    TableSchema before = contents.schema();
    TableSchema kept = new TableSchema(keptTypes, List.of());
    TableSchema plain =
        TargetSchemaBuilder.of(
            route,
            source.schema(),
            column -> kept.column(column.id()).map(Column::type),
            column -> before.column(column.id()).map(Column::type));
    TableSchema after =
        contents.append() == null
            ? plain
            : AppendChangeColumns.addTo(route, plain, before.columns());

    for (int field = 0; field < after.columns().size(); field++) {
      Column column = after.columns().get(field);
      Optional<Column> old = before.column(column.id());
      if (old.isEmpty()) {

        continue;
      }
      ColumnType type = old.get().type();
      ColumnCast cast = route.selection().casts().get(column.name());
      boolean sameCast = Objects.equals(cast, route.selection().casts().get(old.get().name()));
      boolean sameKey =
          !after.key().contains(field) || type.heldAsLong() == column.type().heldAsLong();
      if (!sameCast || !sameKey || !(type.equals(column.type()) || type.widensTo(column.type()))) {
        return new Impossible(
            "column %s changed from %s to %s".formatted(column.name(), type, column.type()));
      }
    }
    return new InPlace(contents.evolved(source, after), List.of());
  }
}
