package io.urutau.sink.iceberg;

import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.JavaValues;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.sink.PipelineRecordCodec.TableList;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import io.urutau.sink.iceberg.files.ParquetRowDecoder;
import io.urutau.sink.iceberg.files.PartitionedFileWriter;
import io.urutau.storage.StateJson;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/**
 * Stores a pipeline record's {@link TableList} as the only row of the record's table. A property
 * would be written again with each heartbeat, and another tool's cleanup would delete a file that
 * no snapshot has.
 */
record TableListRow(TableName name, Path scratch) {
  private static final ColumnType TEXT = ColumnType.of(ColumnType.Kind.STRING);

  /** The list's name, and the list as JSON. */
  static final TableSchema COLUMNS =
      new TableSchema(
          List.of(new Column(1, "name", TEXT), new Column(2, "tables", TEXT)), List.of());

  Optional<TableList> read(Table table, String list) {
    List<String> found = new ArrayList<>();
    for (LiveDataFile file :
        LiveFileTracker.withoutReadingDeletes(table, SnapshotRef.MAIN_BRANCH).dataFiles()) {
      ParquetRowDecoder.readAll(
          table.io(),
          file.file(),
          fields(table),
          row -> {
            if (list.equals(JavaValues.at(row, 0, TEXT))) {
              found.add(String.valueOf(JavaValues.at(row, 1, TEXT)));
            }
          });
    }
    return found.stream()
        .findFirst()
        .map(json -> StateJson.read(json, TableList.class, name.toString()));
  }

  /** Writes a file that has the list under this name. */
  DataFile write(StagedTableOperations draft, String listName, TableList list) {
    Table table = draft.table();
    DataFileLayout layout = DataFileLayout.of(table, table, fields(table), Integer.MAX_VALUE);
    try (PartitionedFileWriter files = new PartitionedFileWriter(layout, scratch)) {
      RowBuilder row = new RowBuilder().begin(2);
      row.setString(0, listName);
      row.setString(1, StateJson.write(list));
      files.write(row.row());
      return PartitionSpecAssigner.assign(draft, layout.spec(), files.finish()).get(0).file();
    }
  }

  private ColumnFieldMapping fields(Table table) {
    return ColumnFieldMapping.byName(name, COLUMNS, table.schema());
  }
}
