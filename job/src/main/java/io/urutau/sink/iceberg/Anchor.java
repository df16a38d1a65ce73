package io.urutau.sink.iceberg;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Ties a table's state to the rows that it describes. Properties outlive a rollback and anyone
 * else's write, so without this the two could part unnoticed.
 *
 * @param shown our latest snapshot of main; null until a copy is published
 * @param staged the head of each staging branch; empty unless a copy is in progress
 * @param fields the id of each column's field, by {@link Column#id}
 * @param partitionBy as the spec had it at the last commit
 */
record Anchor(
    @Nullable Shown shown,
    Map<String, Long> staged,
    Map<Integer, Integer> fields,
    List<String> partitionBy) {

  /** A snapshot, with what is needed to judge its successors once it has expired. */
  record Shown(long snapshot, long sequenceNumber, long rows) {}

  long rows() {
    return shown == null ? 0 : shown.rows();
  }
}
