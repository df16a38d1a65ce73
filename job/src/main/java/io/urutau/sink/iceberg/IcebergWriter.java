package io.urutau.sink.iceberg;

import io.urutau.lake.Lake;
import io.urutau.row.Row;
import io.urutau.sink.TableWriter;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.sink.iceberg.files.PartitionSorter;
import io.urutau.sink.iceberg.files.RollingFiles;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Writes one chunk or segment as data files that no snapshot has yet. */
final class IcebergWriter implements TableWriter {
  private final Lake lake;
  private final String tableUuid;
  private final Layout layout;
  private final RollingFiles files;
  private final @Nullable PartitionSorter sorter;

  IcebergWriter(Lake lake, String tableUuid, Layout layout, Path scratch) {
    this.lake = lake;
    this.tableUuid = tableUuid;
    this.layout = layout;
    this.files = new RollingFiles(layout);
    this.sorter = layout.spec().isPartitioned() ? new PartitionSorter(layout, scratch) : null;
  }

  @Override
  public void write(Row row) {
    try {
      if (sorter == null) {
        files.write(row);
      } else {
        sorter.add(row);
      }
    } catch (RuntimeException e) {
      throw lake.explain(layout.fields().table(), e);
    }
  }

  @Override
  public byte[] finish() {
    return lake.call(
        layout.fields().table(),
        () -> {
          if (sorter != null) {
            sorter.drainTo(files);
          }
          return Prepared.encode(tableUuid, layout.spec(), files.finish());
        });
  }

  @Override
  public void close() {
    files.close();
    if (sorter != null) {
      sorter.close();
    }
  }
}
