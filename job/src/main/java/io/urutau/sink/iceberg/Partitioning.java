package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.plan.PartitionField;
import io.urutau.plan.Route;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;

/** Brings a table's partitioning in line with a route's. */
final class Partitioning {
  private Partitioning() {}

  /** The route's partitioning, as {@link Anchor#partitionBy} has it. */
  static List<String> declared(Route route) {
    return route.partitionBy().stream().map(PartitionField::toString).toList();
  }

  /** Applies the route's partitioning if it has changed since the last commit. Old files stay. */
  static void follow(Draft draft, Route route, Anchor anchor) {
    if (!declared(route).equals(anchor.partitionBy())) {
      apply(draft, route);
    }
  }

  /** For a table that was found empty: it keeps its partitioning, unless the route has another. */
  static void adopt(Draft draft, Route route) {
    PartitionSpec found = draft.current().spec();
    if (route.partitionBy().isEmpty()) {
      return;
    }
    apply(draft, route);
    if (found.isPartitioned() && draft.current().defaultSpecId() != found.specId()) {
      throw IcebergCodes.BAD_PARTITIONING.error(
          route.target(), declared(route), "it exists, and is partitioned by " + found);
    }
  }

  private static void apply(Draft draft, Route route) {
    Schema schema = draft.current().schema();
    List<PartitionField> missing = new ArrayList<>(route.partitionBy());
    for (PartitionField wanted : missing) {
      if (schema.asStruct().field(wanted.column()) == null) {
        throw IcebergCodes.BAD_PARTITIONING.error(
            route.target(), declared(route), "it has no column " + wanted.column());
      }
    }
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
