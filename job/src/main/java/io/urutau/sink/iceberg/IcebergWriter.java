package io.urutau.sink.iceberg;

import io.urutau.event.UrutauException;
import io.urutau.lake.Lake;
import io.urutau.row.Row;
import io.urutau.sink.TableWriter;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.sink.iceberg.files.RowFiles;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** Writes one chunk or segment as data files that no snapshot has yet. */
final class IcebergWriter implements TableWriter {
  private final Lake lake;
  private final Layouts.Known known;
  private final Path scratch;
  private final BooleanSupplier pools;
  private final Runnable failed;
  private final RowFiles files;

  /** {@code pools} is asked as {@link Pooling} says. */
  IcebergWriter(
      Lake lake, Layouts.Known known, Path scratch, BooleanSupplier pools, Runnable failed) {
    this.scratch = scratch;
    this.pools = pools;
    this.lake = lake;
    this.known = known;
    this.failed = failed;
    this.files = new RowFiles(known.layout(), scratch);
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
      if (!files.isScattered() || !pools.getAsBoolean()) {
        return Prepared.encode(known.tableUuid(), known.layout(), files.finish());
      }
      Layout layout = known.layout().unpartitioned();
      try (RowFiles pool = new RowFiles(layout, scratch)) {
        files.drainTo(pool);
        return Prepared.encode(known.tableUuid(), layout, pool.finish());
      }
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
    return lake.explain(known.layout().fields().table(), failure);
  }
}
