package io.urutau.baseline;

import java.util.function.Consumer;
import org.apache.flink.table.data.RowData;

/** A database's plainest ways to its rows. Each returns how many it read, and reuses the row. */
interface Reads {
  /** Reads the rows whose keys are above {@code after}, up to and including {@code through}. */
  long copy(long after, long through, Consumer<RowData> out) throws Exception;

  /** Reads changes, giving the new row of an insert or update, and the key of a delete. */
  long follow(String logStart, Consumer<RowData> out) throws Exception;

  /** Reads changes, and makes no rows of them. */
  long skim(String logStart) throws Exception;
}
