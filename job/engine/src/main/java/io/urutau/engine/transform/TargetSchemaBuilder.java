package io.urutau.engine.transform;

import io.urutau.plan.ColumnCast;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Derives a target's schema from its source's, by applying casts, choosing types that its readers
 * read, and adding metadata columns.
 */
public final class TargetSchemaBuilder {
  private TargetSchemaBuilder() {}

  public static TableSchema of(TableRoute route, TableSchema source) {
    return of(route, source, column -> Optional.empty(), column -> Optional.empty());
  }

  /**
   * Derives the schema of a target that has columns already.
   *
   * @param kept gives the type that a column keeps if it holds all the source's values
   * @param existing gives the type that a column has in the target. A time or a UUID that it has
   *     does not become text for the readers
   */
  public static TableSchema of(
      TableRoute route,
      TableSchema source,
      Function<Column, Optional<ColumnType>> kept,
      Function<Column, Optional<ColumnType>> existing) {
    List<Column> columns = new ArrayList<>();
    for (Column column : source.columns()) {
      columns.add(
          new Column(
              column.id(),
              column.name(),
              typeOf(route, column, kept.apply(column), existing.apply(column))));
    }
    int id = 0;
    for (MetadataColumn metadata : route.metadata()) {
      if (columns.stream().anyMatch(column -> column.name().equals(metadata.name()))) {
        throw TransformCodes.NAME_TAKEN.error(route.source(), metadata.name());
      }
      Kind kind =
          switch (metadata.from()) {
            case COMMIT_TS, INGEST_TS, MSG_TS -> Kind.TIMESTAMPTZ;
            case OP, POSITION, SOURCE_TABLE, PHASE, STREAM, MSG_KEY, HEADERS -> Kind.STRING;
            case SHARD -> Kind.INT;
            case SEQUENCE -> Kind.LONG;
          };
      Column column = new Column(--id, metadata.name(), ColumnType.of(kind));
      // A target that the Go version of Urutau created has a message's partition and offset as
      // text.
      boolean asText =
          (kind == Kind.INT || kind == Kind.LONG)
              && kept.apply(column).filter(type -> type.kind() == Kind.STRING).isPresent();
      columns.add(asText ? new Column(id, metadata.name(), ColumnType.of(Kind.STRING)) : column);
    }
    List<String> names = columns.stream().map(Column::name).toList();
    TableSchema target =
        new TableSchema(
            columns,
            route.delivery().everyChange()
                ? route.primaryKey().stream().map(names::indexOf).toList()
                : source.key());
    for (Column column : target.keyColumns()) {
      if (!column.type().canBeKey()) {
        throw TransformCodes.KEY_TYPE.error(column.name(), route.source(), column.type());
      }
    }
    return target;
  }

  private static ColumnType typeOf(
      TableRoute route, Column column, Optional<ColumnType> kept, Optional<ColumnType> existing) {
    ColumnCast cast = route.selection().casts().get(column.name());
    if (cast == null) {
      return kept.filter(type -> LosslessConversions.widening(column.type(), type).isPresent())
          .orElseGet(
              () ->
                  TextForms.readable(
                      column.type(),
                      route.policies().readers(),
                      kept.or(() -> existing).orElse(null),
                      kept.isPresent()));
    }
    ColumnType type = ColumnType.of(cast);
    if (LosslessConversions.of(column.type(), type, cast).isEmpty()) {
      throw TransformCodes.BAD_CAST.error(column.name(), route.source(), column.type(), cast);
    }
    return type;
  }
}
