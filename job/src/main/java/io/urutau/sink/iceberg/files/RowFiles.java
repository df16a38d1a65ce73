package io.urutau.sink.iceberg.files;

import io.urutau.row.Row;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows of any partitions in bounded memory. One Parquet file is open at a time, and each
 * partition gets as few files as its size allows.
 */
public final class RowFiles implements AutoCloseable {
  private final PartitionSpec spec;
  private final RollingFiles files;
  private final Partitioner partitioner;
  private final SpilledGroups<List<@Nullable Object>> partitions;
  private final boolean partitioned;

  public RowFiles(Layout layout, Path scratch) {
    spec = layout.spec();
    files = new RollingFiles(layout);
    partitioner = new Partitioner(layout.fields(), spec);
    partitions = new SpilledGroups<>(scratch);
    partitioned = spec.isPartitioned();
  }

  public void write(Row row) {
    if (partitioned) {
      partitions.add(partitioner.of(row), row);
    } else {
      files.write(row);
    }
  }

  /** Closes the files, which are the caller's from now on. */
  public List<DataFile> finish() {
    for (List<@Nullable Object> values : partitions.groups()) {
      files.startPartition(Partitioner.struct(spec, values));
      partitions.read(values, files::write);
    }
    partitions.close();
    return files.finish();
  }

  /** Deletes the files unless they were finished. */
  @Override
  public void close() {
    files.close();
    partitions.close();
  }
}
