package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.Found;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.compare.EqualityDeletes;
import io.urutau.sink.iceberg.files.FieldTypes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.FileCodes;
import io.urutau.sink.iceberg.files.RowDecoder;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;

/** Takes over a table that has no state, with its rows. */
final class Adoption {
  private Adoption() {}

  /** What a table without state is. */
  static Found find(TableName name, Table table) {
    if (Audit.isUnused(table)) {
      return new Found.Nothing();
    }
    List<Column> columns = FieldTypes.columns(table.schema().asStruct());
    String position = table.properties().get(StoredNames.POSITION);
    String copyState = table.properties().getOrDefault(StoredNames.COPY_STATE, "complete");
    return new Found.Foreign(
        position,
        position != null && copyState.equals("complete"),
        columns,
        SinkCodes.FOREIGN_ROWS.error(name));
  }

  /** Stores {@code next} with a snapshot that deletes by position what was deleted by equality. */
  static void adopt(Draft draft, Route route, TableState next, Path scratch) {
    TableName name = route.target();
    Table table = draft.table();
    TableSchema rows = next.followed().schema();
    boolean empty = !Audit.hasFiles(table);
    for (Column column : rows.keyColumns()) {
      if (!empty && table.schema().asStruct().field(column.name()) == null) {
        throw FileCodes.MISFIT.error(name, "its rows lack the key column " + column.name());
      }
    }
    Shape shape = TableSetup.take(draft, route, rows, empty);
    Fields fields = Fields.named(name, rows, table.schema());
    LiveFiles main =
        new LiveFiles(DataFile::copyWithoutStats).follow(table, SnapshotRef.MAIN_BRANCH);
    main.data().forEach(file -> RowDecoder.check(table.io(), file.file(), fields));
    Delta delta = new Delta();
    delta
        .killed()
        .putAll(
            EqualityDeletes.of(name, scratch).resolve(table, main.equalityDeletes(), main.data()));
    delta.removeDeletes(main.equalityDeletes());
    Snapshot snapshot = delta.apply(draft, SnapshotRef.MAIN_BRANCH, Standing.summary(next));
    Anchor.Shown shown = new Anchor.Shown(snapshot, main.liveRows() + delta.rowsGained());
    new Standing(next, new Anchor(shown, null, shape.ids(), shape.partitionBy()))
        .store(draft, snapshot);
  }
}
