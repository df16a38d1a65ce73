package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.transform.AppendChangeColumns;
import io.urutau.engine.transform.TargetSchemaBuilder;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.TableSchema;
import io.urutau.state.CopyState;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** Decides the columns of a target that is copied or adopted. */
final class StartingSchema {
  private StartingSchema() {}

  /**
   * Returns the target's schema for a table that is copied or adopted.
   *
   * @param numbered whether the target gets the columns {@code _op} and {@code _seq}
   * @param prepared the columns of an empty target that someone created beforehand
   */
  static TableSchema of(
      TableStart start, TableSchema source, boolean numbered, List<Column> prepared) {
    TableSchema plain = plainSchemaFor(start, source, prepared);
    TableContents published = start.published();
    return numbered
        ? AppendChangeColumns.addTo(
            start.route(), plain, published == null ? List.of() : published.schema().columns())
        : plain;
  }

  private static TableSchema plainSchemaFor(
      TableStart start, TableSchema source, List<Column> prepared) {
    TableRoute route = start.route();
    if (start instanceof TableStart.Adopt adopt) {
      return TargetSchemaBuilder.of(route, source, byName(adopt.columns()), byName(prepared));
    }
    TableStart.NewCopy newCopy = (TableStart.NewCopy) start;
    TableContents published = newCopy.published();
    boolean asked = newCopy.why() != null && newCopy.why().asked();
    List<Column> existing =
        newCopy.found() == null ? prepared : existingColumns(newCopy, newCopy.found());
    if (published == null || !published.declaration().equals(route.declaration())) {
      return TargetSchemaBuilder.of(route, source, byName(List.of()), byName(existing));
    }
    CopyState begun = Objects.requireNonNull(newCopy.found()).copy();
    TableSchema allowed = (begun == null ? published : begun.staged()).source().schema();
    if (!asked && !route.policies().evolveSchema() && !allowed.isLike(source)) {
      throw EngineCodes.SCHEMA_CHANGED.error(route.source(), route.target());
    }
    TableSchema schema =
        TargetSchemaBuilder.of(route, source, byName(published.retypedColumns()), byName(existing));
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
   * Returns the columns whose times and UUIDs keep their type. None does in a resync for readers
   * that the spec names, which is how a user makes an older table readable for them.
   */
  private static List<Column> existingColumns(TableStart.NewCopy start, TableState found) {
    RecopyRequest why = start.why();
    boolean resync = why != null && why.asked() && !why.repair();
    return resync && start.route().policies().readers().named()
        ? List.of()
        : found.followed().schema().columns();
  }

  private static Function<Column, Optional<ColumnType>> byName(List<Column> columns) {
    return column ->
        columns.stream()
            .filter(old -> old.name().equals(column.name()))
            .map(Column::type)
            .findFirst();
  }
}
