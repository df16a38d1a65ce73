package io.urutau.sink.iceberg;

import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.iceberg.compare.EqualityDeleteJoin;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileCodes;
import io.urutau.sink.iceberg.files.IcebergTypeMapping;
import io.urutau.sink.iceberg.files.ParquetRowDecoder;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/**
 * Takes over a table that another writer filled and that has no stored state. The table keeps its
 * rows.
 */
final class TableAdopter {
  private TableAdopter() {}

  /**
   * Describes a table without stored state. It counts as absent if it has neither rows nor a
   * position.
   */
  static TargetLookup find(TableName name, Table table) {
    List<Column> columns = IcebergTypeMapping.columns(table.schema().asStruct());
    if (ExternalChangeCheck.isUnused(table)) {
      return new TargetLookup.Absent(columns);
    }
    String position = table.properties().get(ReservedNames.POSITION);
    String copyState = table.properties().getOrDefault(ReservedNames.COPY_STATE, "complete");
    return new TargetLookup.Unmanaged(
        position,
        position != null && copyState.equals("complete"),
        columns,
        SinkCodes.FOREIGN_ROWS.error(name));
  }

  /**
   * Stores {@code next} as the table's first state, with a snapshot that replaces all equality
   * deletes with position deletes.
   */
  static void adopt(StagedTableOperations draft, TableRoute route, TableState next, Path scratch) {
    TableName name = route.target();
    Table table = draft.table();
    TableSchema rows = next.followed().schema();
    boolean empty = !ExternalChangeCheck.hasFiles(table);
    for (Column column : rows.keyColumns()) {
      if (!empty && table.schema().asStruct().field(column.name()) == null) {
        throw DataFileCodes.SCHEMA_MISMATCH.error(
            name, "its rows lack the key column " + column.name());
      }
    }
    SchemaEvolver schemaEvolver = IcebergTableSetup.fitExistingTable(draft, route, rows, empty);
    ColumnFieldMapping fields = ColumnFieldMapping.byName(name, rows, table.schema());
    LiveFileTracker main =
        new LiveFileTracker(DataFile::copyWithoutStats).advanceTo(table, SnapshotRef.MAIN_BRANCH);
    main.dataFiles().forEach(file -> ParquetRowDecoder.check(table.io(), file.file(), fields));
    SnapshotDelta delta = new SnapshotDelta();
    delta
        .deletedPositions()
        .putAll(
            EqualityDeleteJoin.of(name, scratch)
                .resolve(table, main.equalityDeletes(), main.dataFiles()));
    delta.removeDeletes(main.equalityDeletes());
    Snapshot snapshot =
        delta.apply(draft, SnapshotRef.MAIN_BRANCH, IcebergTargetState.summary(next));
    SnapshotAnchor.PublishedSnapshot publishedSnapshot =
        new SnapshotAnchor.PublishedSnapshot(snapshot, main.liveRows() + delta.rowsGained());
    new IcebergTargetState(
            next,
            new SnapshotAnchor(
                publishedSnapshot, null, schemaEvolver.ids(), schemaEvolver.partitionBy()))
        .store(draft);
  }
}
