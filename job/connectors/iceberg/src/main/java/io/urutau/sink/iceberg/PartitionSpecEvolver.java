package io.urutau.sink.iceberg;

import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.PartitionField;
import io.urutau.plan.TableRoute;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types;

/** Changes a table's partition spec to match {@code partitionBy} in the pipeline's spec. */
final class PartitionSpecEvolver {
  private PartitionSpecEvolver() {}

  /**
   * Returns the route's {@code partitionBy}, in the form that {@link SnapshotAnchor#partitionBy}
   * stores.
   */
  static List<String> declared(TableRoute route) {
    return route.partitionBy().stream().map(PartitionField::toString).toList();
  }

  /** Returns a column that the route partitions by and the rows do not have, if there is one. */
  private static Optional<String> missingColumn(TableRoute route, ColumnFieldMapping fields) {
    return route.partitionBy().stream()
        .map(PartitionField::column)
        .filter(column -> fields.icebergSchema().asStruct().field(column) == null)
        .findFirst();
  }

  /** Returns whether the rows have every column that the table is partitioned by. */
  static boolean hasAllSourceColumns(StagedTableOperations draft, ColumnFieldMapping fields) {
    return draft.current().spec().fields().stream()
        .allMatch(field -> fields.icebergSchema().findField(field.sourceId()) != null);
  }

  /**
   * Refuses a schema in which a column has the name of a past or present partition field. Iceberg
   * allows that only for the partition field's own source column.
   */
  static void requireFreeNames(TableRoute route, TableMetadata table, Schema next) {
    for (PartitionSpec spec : table.specs()) {
      for (var field : spec.fields()) {
        Types.NestedField namesake = next.findField(field.name());
        if (namesake != null && namesake.fieldId() != field.sourceId()) {
          throw IcebergCodes.PARTITION_NAME.error(route.target(), field.name());
        }
      }
    }
  }

  /** Applies the route's partitioning to the draft. Existing files keep their spec. */
  static void apply(StagedTableOperations draft, TableRoute route, ColumnFieldMapping fields) {
    Optional<String> missingColumn = missingColumn(route, fields);
    if (missingColumn.isPresent()) {
      throw IcebergCodes.BAD_PARTITIONING.error(
          route.target(), declared(route), "its rows have no column " + missingColumn.get());
    }
    Schema schema = draft.current().schema();
    List<PartitionField> missing = new ArrayList<>(route.partitionBy());
    try {
      UpdatePartitionSpec update = draft.table().updateSpec();
      boolean removes = false;
      for (var field : draft.current().spec().fields()) {
        String column = schema.findColumnName(field.sourceId());
        if (!missing.removeIf(
            wanted ->
                wanted.column().equals(column)
                    && transform(wanted).toString().equals(field.transform().toString()))) {
          update.removeField(field.name());
          removes = true;
        }
      }
      missing.forEach(
          wanted -> update.addField(Expressions.transform(wanted.column(), transform(wanted))));
      if (removes || !missing.isEmpty()) {
        if (!IcebergTableSetup.isPlanned(draft.current())) {
          ReaderCheck.refuseSecondSpec(route);
        }
        update.commit();
      }
    } catch (IllegalArgumentException | UnsupportedOperationException | ValidationException e) {
      throw IcebergCodes.BAD_PARTITIONING
          .error(route.target(), declared(route), String.valueOf(e.getMessage()))
          .because(e);
    }
  }

  private static Transform<?, ?> transform(PartitionField field) {
    return switch (field.transform()) {
      case IDENTITY -> Transforms.identity();
      case YEAR -> Transforms.year();
      case MONTH -> Transforms.month();
      case DAY -> Transforms.day();
      case HOUR -> Transforms.hour();
      case BUCKET -> Transforms.bucket(field.argument());
      case TRUNCATE -> Transforms.truncate(field.argument());
    };
  }
}
