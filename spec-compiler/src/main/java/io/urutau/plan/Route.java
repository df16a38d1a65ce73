package io.urutau.plan;

import java.io.Serializable;
import java.util.List;

/**
 * The way of one source table into its target.
 *
 * @param primaryKey column names; empty exactly when the table is appended to
 * @param writers the most writers that the table's log gets
 */
public record Route(
    TableName source,
    TableName target,
    WriteMode writeMode,
    List<String> primaryKey,
    List<PartitionField> partitionBy,
    boolean createIfNotExists,
    int writers)
    implements Serializable {
  public Route {
    primaryKey = List.copyOf(primaryKey);
    partitionBy = List.copyOf(partitionBy);
  }

  /** Whether the target holds one row for each key. */
  public boolean keyed() {
    return writeMode == WriteMode.UPSERT;
  }
}
