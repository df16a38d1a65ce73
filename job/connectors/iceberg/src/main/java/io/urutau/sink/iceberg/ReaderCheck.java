package io.urutau.sink.iceberg;

import io.urutau.error.CodedEvent;
import io.urutau.lake.LakeClient;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.TableMetadata;

/** Compares a target with what the engines that {@code sink.readers} names can read. */
final class ReaderCheck {
  private static final String NEW_TARGET =
      "give the table another target, or stop the pipeline and drop this one. Either way it is copied again, and an append table loses its history";

  private final TableRoute route;
  private final List<CodedEvent> warnings = new ArrayList<>();

  private ReaderCheck(TableRoute route) {
    this.route = route;
  }

  /** See {@link Sink#checkReaders}. It loads the table only if the spec names its readers. */
  static List<CodedEvent> run(
      LakeClient lake, String pipeline, TableRoute route, TableSchema rows) {
    if (!route.policies().readers().named()) {
      return List.of();
    }
    TableName name = route.target();
    TableMetadata table =
        lake.read(name, () -> lake.load(name))
            .map(found -> found.operations().current())
            .orElse(null);
    if (table == null) {
      if (hasCapitals(route)) {
        refuse(
            route,
            TableFeature.CAPITALS_IN_NAME,
            "list the table with target: " + name.toString().toLowerCase(Locale.ROOT));
      }
      return List.of();
    }
    if (IcebergTargetState.read(pipeline, name, table)
        .filter(found -> !found.anchor().partitionBy().equals(PartitionSpecEvolver.declared(route)))
        .isPresent()) {
      refuseSecondSpec(route);
    }
    return new ReaderCheck(route).warnings(rows, table);
  }

  /** Fails if a reader cannot read a table whose partitioning has changed. */
  static void refuseSecondSpec(TableRoute route) {
    refuse(
        route,
        TableFeature.SECOND_PARTITION_SPEC,
        "keep the partitionBy and the partition columns that the table was created with, or give it another target");
  }

  private List<CodedEvent> warnings(TableSchema rows, TableMetadata table) {
    for (Column column : rows.columns()) {
      String what = "the column " + column.name();
      String fix =
          "run `urutau resync "
              + route.target()
              + "`, which makes it a string. An append table then loses its history";
      warnIf(column.type().contains(Kind.TIME), TableFeature.TIME_TYPE, what, fix);
      warnIf(column.type().contains(Kind.UUID), TableFeature.UUID_TYPE, what, fix);
    }
    int version = table.formatVersion();
    warnIf(
        version == 2 && rows.hasKey(),
        TableFeature.FORMAT_2_DELETES,
        "format 2",
        "set the table's format-version to 3 with another engine, and then run `urutau resync "
            + route.target()
            + "`");
    warnIf(version == 3, TableFeature.FORMAT_3, "that format", NEW_TARGET);
    warnIf(
        table.specs().size() > 1,
        TableFeature.SECOND_PARTITION_SPEC,
        table.specs().size() + " specs",
        NEW_TARGET);
    warnIf(
        table.schema().columns().stream().anyMatch(field -> field.initialDefaultLiteral() != null),
        TableFeature.COLUMN_DEFAULTS,
        "one",
        NEW_TARGET);
    warnIf(hasCapitals(route), TableFeature.CAPITALS_IN_NAME, "such a name", NEW_TARGET);
    return warnings;
  }

  private void warnIf(boolean present, TableFeature feature, String what, String fix) {
    route
        .policies()
        .readers()
        .objection(feature)
        .filter(unused -> present)
        .ifPresent(
            objection ->
                warnings.add(
                    IcebergCodes.UNREADABLE_ALREADY.event(objection, route.target(), what, fix)));
  }

  private static void refuse(TableRoute route, TableFeature feature, String fix) {
    route
        .policies()
        .readers()
        .objection(feature)
        .ifPresent(
            objection -> {
              throw IcebergCodes.WOULD_BE_UNREADABLE.error(route.target(), objection, fix);
            });
  }

  private static boolean hasCapitals(TableRoute route) {
    String name = route.target().toString();
    return !name.equals(name.toLowerCase(Locale.ROOT));
  }
}
