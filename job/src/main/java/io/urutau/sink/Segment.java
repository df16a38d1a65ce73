package io.urutau.sink;

import io.urutau.row.RowBatch;

/**
 * A stretch of a table's log, folded by key. It removes every earlier row that has one of its keys,
 * those of the same commit too, and then adds its own rows.
 */
public interface Segment {
  /** From {@link TableWriter#finish}. */
  byte[] files();

  /**
   * Each key that was inserted, updated or deleted, once, as {@link KeyProjection} makes it; none
   * for an append table. May be read from disk at each call: a commit's segments do not all fit in
   * memory at once.
   */
  RowBatch keys();
}
