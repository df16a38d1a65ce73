package io.urutau.sink.iceberg;

import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileCodes;
import io.urutau.sink.iceberg.files.IcebergTypeMapping;
import io.urutau.state.TableContents;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Changes a draft's columns and partitioning to fit a source schema. A writer runs it on a
 * throwaway draft, to get the same field ids that the committer will assign.
 */
final class SchemaEvolver {
  private static final Set<Integer> FORMAT_VERSIONS = Set.of(2, 3);

  private final StagedTableOperations draft;
  private final TableRoute route;
  private FieldIds ids;
  private List<String> partitionBy;
  private @Nullable TableSchema rows;

  /** {@code targetState} is empty for a table without stored state. */
  SchemaEvolver(
      StagedTableOperations draft, TableRoute route, Optional<IcebergTargetState> targetState) {
    if (!FORMAT_VERSIONS.contains(draft.current().formatVersion())) {
      throw IcebergCodes.FORMAT_VERSION.error(route.target(), draft.current().formatVersion());
    }
    this.draft = draft;
    this.route = route;
    ids = targetState.map(found -> found.anchor().fields()).orElse(FieldIds.NONE);
    partitionBy = targetState.map(found -> found.anchor().partitionBy()).orElse(List.of());
    rows =
        targetState.map(found -> found.state().published()).map(TableContents::schema).orElse(null);
  }

  FieldIds ids() {
    return ids;
  }

  /** Returns the {@code partitionBy} that was last applied to the table. */
  List<String> partitionBy() {
    return partitionBy;
  }

  /**
   * Evolves the columns in place. Columns are matched by id, so a renamed column keeps its field.
   */
  ColumnFieldMapping evolve(TableSchema next, List<ColumnDefault> defaults) {
    if (!next.equals(rows)) {
      next.columns().forEach(this::requireEvolvable);
      Set<Integer> dropped = next.hasKey() ? ids.fieldIds() : Set.of();
      ids = next.hasKey() ? ids.only(next) : ids.plus(next);
      setSchema(
          new IcebergSchemaBuilder(
              next, ids, dropped, IcebergSchemaBuilder.toJson(defaults), false));
    }
    ColumnFieldMapping fields =
        ColumnFieldMapping.byName(route.target(), next, draft.current().schema());
    applyPartitioning(fields);
    return fields;
  }

  /**
   * Replaces the columns with those of a copy.
   *
   * @param empty true if none of the table's existing rows stays
   */
  ColumnFieldMapping replace(TableSchema next, FieldIds nextIds, boolean empty) {
    return replace(next, nextIds, Map.of(), empty);
  }

  private ColumnFieldMapping replace(
      TableSchema next, FieldIds nextIds, Map<Integer, String> defaults, boolean empty) {
    setSchema(new IcebergSchemaBuilder(next, nextIds, ids.fieldIds(), defaults, empty));
    ids = nextIds;
    ColumnFieldMapping fields =
        ColumnFieldMapping.byName(route.target(), next, draft.current().schema());
    applyPartitioning(fields);
    return fields;
  }

  /**
   * Gives the draft the columns that the table will have when its copy is published.
   *
   * @param next the copy's columns, to which some may have been added since it began
   */
  ColumnFieldMapping publish(
      IcebergTargetState targetState, TableSchema next, List<ColumnDefault> defaults) {
    SnapshotAnchor.Staging staging = Objects.requireNonNull(targetState.anchor().staging());
    requireUnusedFields(next, staging.fields());
    return replace(
        next, staging.fields().plus(next), staging.defaultsWith(defaults), !targetState.isRepair());
  }

  /**
   * Asks for a new copy if a column that is new to the table would get a field that the table has
   * had before. Old files would otherwise show that field's values in it.
   */
  void requireUnusedFields(TableSchema next) {
    requireUnusedFields(next, ids);
  }

  private void requireUnusedFields(TableSchema next, FieldIds assigned) {
    for (Column column : next.columns()) {
      int id = assigned.fieldId(column);
      if (!assigned.known().containsKey(column.id())
          && draft.current().schemas().stream().anyMatch(schema -> schema.findField(id) != null)) {
        throw SinkCodes.NEEDS_COPY.error(
            route.target(), "the field id of its new column " + column.name() + " was used before");
      }
    }
  }

  private void applyPartitioning(ColumnFieldMapping fields) {
    List<String> declared = PartitionSpecEvolver.declared(route);
    if (!declared.equals(partitionBy)
        || (!declared.isEmpty() && !PartitionSpecEvolver.hasAllSourceColumns(draft, fields))) {
      PartitionSpecEvolver.apply(draft, route, fields);
      partitionBy = declared;
    }
  }

  private void requireEvolvable(Column column) {
    Types.NestedField field = draft.current().schema().asStruct().field(ids.fieldId(column));
    if (ids.known().containsKey(column.id())
        && (field == null || !IcebergTypeMapping.canEvolveTo(field.type(), column.type()))) {
      throw SinkCodes.NEEDS_COPY.error(
          route.target(), "Iceberg cannot change " + column.name() + " to " + column.type());
    }
  }

  private void setSchema(IcebergSchemaBuilder next) {
    for (Column column : next.rowSchema().keyColumns()) {
      if (column.type().nests()) {
        throw DataFileCodes.SCHEMA_MISMATCH.error(
            route.target(), "the key column " + column.name() + " is a " + column.type());
      }
    }
    TableMetadata table = draft.current();
    try {
      Schema built = next.build(table);
      Schema schema =
          draft.service().allowsIdentifierFields() ? built : new Schema(built.columns());
      PartitionSpecEvolver.requireFreeNames(route, table, schema);
      draft.commit(table, table.updateSchema(schema));
    } catch (IllegalArgumentException | ValidationException e) {
      throw DataFileCodes.SCHEMA_MISMATCH
          .error(route.target(), String.valueOf(e.getMessage()))
          .because(e);
    }
    rows = next.rowSchema();
  }
}
