package io.urutau.sink.iceberg;

import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.iceberg.compare.EqualityDeletes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.RowDecoder;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/** Reads the rows of a snapshot. Each delete file is read once, and one row group at a time. */
final class Scan {
  private Scan() {}

  static void read(
      TableName name, Table table, StoredTable stored, Path scratch, Consumer<Row> rows) {
    Snapshot snapshot = table.snapshot(Long.parseLong(Objects.requireNonNull(stored.snapshot())));
    if (snapshot == null) {
      throw SinkCodes.MOVED.error(name);
    }
    Fields fields =
        Fields.named(
            name,
            Objects.requireNonNull(stored.state().shown()).schema(),
            table.schemas().getOrDefault(snapshot.schemaId(), table.schema()));
    LiveFiles files = new LiveFiles(DataFile::copyWithoutStats).follow(table, snapshot);
    for (LiveFile file : files.resolve(table, EqualityDeletes.of(name, scratch)).data()) {
      RowDecoder.read(table.io(), file.file(), fields, file.live(), (row, at) -> rows.accept(row));
    }
  }
}
