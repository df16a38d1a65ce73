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
  private static final int FEW_PARTITIONS = 8;
  private static final int TINY_BYTES = 256 << 10;
  private static final int MOST_POOLED_BYTES = 16 << 20;

  private final PartitionSpec spec;
  private final RollingFiles files;
  private final Partitioner partitioner;
  private final SpilledGroups<List<@Nullable Object>> partitions;
  private final boolean partitioned;
  private long bytes;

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
      bytes += row.length();
    } else {
      files.write(row);
    }
  }

  /** Whether the rows so far would make tiny files in many partitions. */
  public boolean isScattered() {
    int count = partitions.groups().size();
    return count > FEW_PARTITIONS && bytes / count < TINY_BYTES && bytes < MOST_POOLED_BYTES;
  }

  /** Hands the rows on, partition by partition, in place of {@link #finish}. */
  public void drainTo(RowFiles other) {
    for (List<@Nullable Object> values : partitions.groups()) {
      partitions.read(values, other::write);
    }
    partitions.close();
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
