package io.urutau.source;

import io.urutau.plan.TableName;

/**
 * A place in the log between two transactions. It stands for the set of all transactions before it,
 * and is immutable.
 */
public interface LogPosition {
  /** Whether every transaction before {@code other} is also before this position. */
  boolean covers(LogPosition other);

  /** Whether this position covers the part of {@code other} that concerns one table. */
  default boolean covers(LogPosition other, TableName table) {
    return only(table).covers(other.only(table));
  }

  /** Returns the earliest position that covers both this one and {@code other}. */
  LogPosition latest(LogPosition other);

  /**
   * Returns the position from which the log must be read to miss nothing after this one or after
   * {@code other}.
   */
  LogPosition earliest(LogPosition other);

  /**
   * Returns the part of this position that concerns one table, for a source whose tables do not
   * share one log. For Kafka, that is the offsets of one topic.
   */
  default LogPosition only(TableName table) {
    return this;
  }

  /** Returns the position as the server's users write it, such as an LSN or a GTID set. */
  String label();

  /**
   * Returns a text with all that is needed to resume here. {@link ChangeLog#parse} must accept both
   * this and the {@link #label}.
   */
  default String token() {
    return label();
  }
}
