package io.urutau.sink.iceberg;

import io.urutau.event.UrutauException;
import io.urutau.lake.Lake;
import io.urutau.row.Row;
import io.urutau.sink.TableWriter;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.sink.iceberg.files.RowFiles;
import java.nio.file.Path;

/** Writes one chunk or segment as data files that no snapshot has yet. */
final class IcebergWriter implements TableWriter {
  private final Lake lake;
  private final String tableUuid;
  private final Layout layout;
  private final Runnable failed;
  private final RowFiles files;

  IcebergWriter(Lake lake, String tableUuid, Layout layout, Path scratch, Runnable failed) {
    this.lake = lake;
    this.tableUuid = tableUuid;
    this.layout = layout;
    this.failed = failed;
    this.files = new RowFiles(layout, scratch);
  }

  @Override
  public void write(Row row) {
    try {
      files.write(row);
    } catch (RuntimeException e) {
      throw explain(e);
    }
  }

  @Override
  public byte[] finish() {
    try {
      return Prepared.encode(tableUuid, layout, files.finish());
    } catch (RuntimeException e) {
      throw explain(e);
    }
  }

  @Override
  public void close() {
    files.close();
  }

  private UrutauException explain(RuntimeException failure) {
    failed.run();
    return lake.explain(layout.fields().table(), failure);
  }
}
