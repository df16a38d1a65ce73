package io.urutau.sink.iceberg;

import io.urutau.lake.ReservedNames;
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
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;

/**
 * Stores a pipeline record's {@link TableList} as the only row on a branch of the record's table. A
 * property would be written again with each heartbeat, and another tool's cleanup would delete a
 * file that no snapshot has. A list's name is the id of its snapshot.
 */
record TableListBranch(TableName name, Path scratch) {
  private static final String BRANCH = ReservedNames.TABLE_LIST_BRANCH;
  private static final String DATA_FILE = "urutau.file";
  private static final Column JSON = new Column(1, "tables", ColumnType.of(ColumnType.Kind.STRING));

  Optional<TableList> read(Table table, String list) {
    Snapshot head = table.snapshot(BRANCH);
    List<String> rows = new ArrayList<>();
    if (head != null && list.equals(Long.toString(head.snapshotId()))) {
      for (LiveDataFile file : LiveFileTracker.withoutReadingDeletes(table, BRANCH).dataFiles()) {
        ParquetRowDecoder.readAll(
            table.io(),
            file.file(),
            fields(table),
            row -> rows.add(String.valueOf(JavaValues.at(row, 0, JSON.type()))));
      }
    }
    return rows.stream()
        .findFirst()
        .map(json -> StateJson.read(json, TableList.class, name.toString()));
  }

  /** Puts the list on the draft's branch, and returns its name. */
  String write(StagedTableOperations draft, TableList list) {
    if (draft.current().schema().findField(JSON.name()) == null) {
      draft.table().updateSchema().addColumn(JSON.name(), Types.StringType.get()).commit();
    }
    Table table = draft.table();
    DataFileLayout layout = DataFileLayout.of(table, table, fields(table), Integer.MAX_VALUE);
    DataFile file;
    try (PartitionedFileWriter files = new PartitionedFileWriter(layout, scratch)) {
      RowBuilder row = new RowBuilder().begin(1);
      row.setString(0, StateJson.write(list));
      files.write(row.row());
      file = PartitionSpecAssigner.assign(draft, layout.spec(), files.finish()).get(0).file();
    }
    long snapshot =
        draft.resetBranch(BRANCH, Map.of(DATA_FILE, file.location()), List.of(file)).snapshotId();
    draft.edit(
        metadata ->
            metadata.setRef(
                BRANCH, SnapshotRef.branchBuilder(snapshot).maxRefAgeMs(Long.MAX_VALUE).build()));
    return Long.toString(snapshot);
  }

  /** Returns all files of a snapshot of the record's table. No two snapshots share one. */
  static List<String> filesOf(Snapshot snapshot, FileIO io) {
    List<String> files = new ArrayList<>(List.of(snapshot.manifestListLocation()));
    String data = snapshot.summary().get(DATA_FILE);
    if (data != null) {
      files.add(data);
      snapshot.allManifests(io).stream().map(ManifestFile::path).forEach(files::add);
    }
    return files;
  }

  private ColumnFieldMapping fields(Table table) {
    return ColumnFieldMapping.byName(
        name, new TableSchema(List.of(JSON), List.of()), table.schema());
  }
}
