package io.urutau.sink.iceberg;

import io.urutau.lake.LakeSettings;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileCodes;
import io.urutau.sink.iceberg.files.IcebergTypeMapping;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types;

/**
 * Plans a new target table, fits an existing one to the source's rows, and begins a copy in either.
 */
final class IcebergTableSetup {
  private static final String PLANNED_LOCATION = "/planned";
  private static final Map<String, String> DEFAULTS =
      Map.of(
          TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
          "true",
          TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
          "50",
          TableProperties.MANIFEST_MIN_MERGE_COUNT,
          "32",
          // Merging rewrites manifests up to this size, which limits the time that it adds to a
          // commit.
          TableProperties.MANIFEST_TARGET_SIZE_BYTES,
          Integer.toString(1 << 20));

  private IcebergTableSetup() {}

  /** Returns the metadata that a new target table would have. This creates nothing. */
  static TableMetadata planNewTable(LakeSettings settings, TableRoute route, TableSchema rows) {
    if (!route.createIfNotExists()) {
      throw SinkCodes.MISSING.error(route.target());
    }
    StagedTableOperations draft;
    try {
      draft =
          StagedTableOperations.detached(
              TableMetadata.newTableMetadata(
                  ColumnFieldMapping.newSchema(rows),
                  PartitionSpec.unpartitioned(),
                  PLANNED_LOCATION,
                  properties(settings)));
    } catch (IllegalArgumentException | ValidationException e) {
      throw DataFileCodes.SCHEMA_MISMATCH
          .error(route.target(), String.valueOf(e.getMessage()))
          .because(e);
    }
    fitExistingTable(draft, route, rows, true);
    return draft.current();
  }

  /**
   * Whether the metadata is that of {@link #planNewTable}, and not that of a table in the catalog.
   */
  static boolean isPlanned(TableMetadata table) {
    return table.location().equals(PLANNED_LOCATION);
  }

  static Map<String, String> properties(LakeSettings settings) {
    Map<String, String> properties = new HashMap<>(DEFAULTS);
    properties.putAll(settings.tableProperties());
    properties.put(TableProperties.FORMAT_VERSION, Integer.toString(settings.formatVersion()));
    properties.put(ReservedNames.COPY_STATE, "not_started");
    properties.put(ReservedNames.CREATED, "true");
    return properties;
  }

  /**
   * Gives a table without stored state the columns and partitioning that the rows need. Someone
   * chose the table's types and partitioning, so it is refused if they conflict with the source or
   * the spec.
   */
  static SchemaEvolver fitExistingTable(
      StagedTableOperations draft, TableRoute route, TableSchema rows, boolean empty) {
    TableMetadata found = draft.current();
    SchemaEvolver schemaEvolver = new SchemaEvolver(draft, route, Optional.empty());
    for (Column column : rows.columns()) {
      Types.NestedField field = found.schema().asStruct().field(column.name());
      if (field != null && !IcebergTypeMapping.canEvolveTo(field.type(), column.type())) {
        throw DataFileCodes.SCHEMA_MISMATCH.error(
            route.target(),
            "its column " + column.name() + " is " + field.type() + ", not " + column.type());
      }
    }
    schemaEvolver.replace(rows, FieldIds.byName(found, rows), empty);
    if (found.spec().isPartitioned() && draft.current().defaultSpecId() != found.defaultSpecId()) {
      throw IcebergCodes.BAD_PARTITIONING.error(
          route.target(),
          schemaEvolver.partitionBy(),
          "it exists, and is partitioned by " + found.spec());
    }
    setDefaults(draft);
    return schemaEvolver;
  }

  /** Refuses a table into which rows of this schema could not be copied. */
  static void check(
      TableMetadata table,
      TableRoute route,
      TableSchema rows,
      Optional<IcebergTargetState> targetState) {
    StagedTableOperations draft = StagedTableOperations.detached(table);
    if (targetState.isEmpty()) {
      fitExistingTable(draft, route, rows, true);
    } else {
      new SchemaEvolver(draft, route, targetState)
          .replace(rows, FieldIds.byName(table, rows), true);
    }
  }

  /** Stores {@code next} as the table's state, with an empty copy in place of any earlier one. */
  static void beginCopy(
      StagedTableOperations draft,
      TableRoute route,
      Optional<IcebergTargetState> targetState,
      TableState next,
      Path scratch) {
    SnapshotAnchor.PublishedSnapshot publishedSnapshot =
        targetState.map(found -> found.anchor().published()).orElse(null);
    if ((publishedSnapshot == null) != (next.published() == null)) {
      throw new IllegalArgumentException(
          "beginning a copy cannot change whether the table has published rows");
    }
    TableSchema rows = next.followed().schema();
    check(draft.current(), route, rows, targetState);
    if (targetState.isEmpty() && !ExternalChangeCheck.isUnused(draft.table())) {
      throw SinkCodes.FOREIGN_ROWS.error(route.target());
    }
    boolean replacesUnknownRows =
        targetState.isPresent()
            && !ExternalChangeCheck.describesMain(
                route.target(), draft.table(), targetState.get(), scratch);
    FieldIds staged = FieldIds.byName(draft.current(), rows);
    SchemaEvolver schemaEvolver = new SchemaEvolver(draft, route, targetState);
    if (publishedSnapshot == null && !replacesUnknownRows) {
      schemaEvolver.replace(rows, staged, true);
    }
    if (targetState.isEmpty()) {
      setDefaults(draft);
    }
    SourceDroppedProperty.removeFrom(draft);
    SnapshotAnchor.Staging staging = SnapshotAnchor.Staging.empty(staged, replacesUnknownRows);
    new IcebergTargetState(
            next,
            new SnapshotAnchor(
                publishedSnapshot, staging, schemaEvolver.ids(), schemaEvolver.partitionBy()))
        .storeWithoutRows(draft);
  }

  private static void setDefaults(StagedTableOperations draft) {
    if (!draft.service().allowsTuning()) {
      return;
    }
    Map<String, String> unset = new HashMap<>(DEFAULTS);
    unset.keySet().removeAll(draft.current().properties().keySet());
    draft.edit(metadata -> metadata.setProperties(unset));
  }
}
