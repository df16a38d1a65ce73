package io.urutau.plan;

/** What a change does to its target. */
public enum WriteMode {
  /** Replaces or deletes the row with its key. */
  UPSERT,
  /** Adds a row. */
  APPEND
}
