package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.transform.AppendChangeColumns;
import io.urutau.engine.transform.TargetSchemaBuilder;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.state.CopyState;
import io.urutau.state.TableContents;
import java.util.List;
import java.util.Objects;

/** Decides the columns of a target that is copied or adopted. */
final class StartingSchema {
  private StartingSchema() {}

  /**
   * Returns the target's schema for a table that is copied or adopted.
   *
   * @param numbered whether the target gets the columns {@code _op} and {@code _seq}
   */
  static TableSchema of(TableStart start, TableSchema source, boolean numbered) {
    TableSchema plain = plainSchemaFor(start, source);
    TableContents published = start.published();
    return numbered
        ? AppendChangeColumns.addTo(
            start.route(), plain, published == null ? List.of() : published.schema().columns())
        : plain;
  }

  private static TableSchema plainSchemaFor(TableStart start, TableSchema source) {
    TableRoute route = start.route();
    if (start instanceof TableStart.Adopt adopt) {
      return keepingTypes(route, source, adopt.columns());
    }
    TableStart.NewCopy newCopy = (TableStart.NewCopy) start;
    TableContents published = newCopy.published();
    if (published == null || !published.declaration().equals(route.declaration())) {
      return TargetSchemaBuilder.of(route, source);
    }
    boolean asked = newCopy.why() != null && newCopy.why().asked();
    CopyState begun = Objects.requireNonNull(newCopy.found()).copy();
    TableSchema allowed = (begun == null ? published : begun.staged()).source().schema();
    if (!asked && !route.policies().evolveSchema() && !allowed.isLike(source)) {
      throw EngineCodes.SCHEMA_CHANGED.error(route.source(), route.target());
    }
    TableSchema schema = keepingTypes(route, source, published.retypedColumns());
    if (!asked
        && begun == null
        && WriteStrategy.of(route).canRepair()
        && !route.policies().autoRecopy()
        && !published.schema().widensTo(schema)) {
      throw EngineCodes.RECOPY_NEEDED.error(
          route.target(), "its columns changed", "it has recopy: manual");
    }
    return schema;
  }

  /**
   * Builds the target's schema. A column that has the name of an {@code existing} one keeps that
   * one's type.
   */
  private static TableSchema keepingTypes(
      TableRoute route, TableSchema source, List<Column> existing) {
    return TargetSchemaBuilder.of(
        route,
        source,
        column ->
            existing.stream()
                .filter(old -> old.name().equals(column.name()))
                .map(Column::type)
                .findFirst());
  }
}
