package io.urutau.source;

import io.urutau.metrics.MetricSample;
import io.urutau.row.Row;
import java.util.function.Consumer;

/**
 * Reads the chunks of table copies, one after another and in bounded memory. One reader serves any
 * table.
 */
public interface ChunkReader extends AutoCloseable {
  /**
   * Delivers every row of one chunk, from one consistent view. Fails with {@link
   * SourceCodes#COPY_OUTDATED} if the plan or the table's definition no longer matches the table.
   * Columns that were added since do not count, and are left out of the rows.
   */
  void read(SourceTable table, ChunkPlan plan, int chunk, Consumer<Row> rows);

  /** Reports the metrics of the last read. */
  default void report(Consumer<MetricSample> metrics) {}

  /**
   * Closes the reader, which ends a read in progress. Any thread may call this, and it never
   * throws.
   */
  @Override
  void close();
}
