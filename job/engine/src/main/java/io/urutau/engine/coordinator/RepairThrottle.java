package io.urutau.engine.coordinator;

import io.urutau.plan.TableName;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Spaces out the repairs whose cause recurs, such as a cascade, so that they do not read a table
 * without pause. After a table's copy, its next repair waits four times as long as that copy took,
 * and at most ten minutes. One instance serves all epochs of a run.
 */
final class RepairThrottle {
  private static final int WAIT_FACTOR = 4;
  private static final long LONGEST_WAIT_NANOS = Duration.ofMinutes(10).toNanos();

  private final Map<TableName, Long> begun = new HashMap<>();
  private final Map<TableName, Long> due = new HashMap<>();

  void copyBegun(TableName target, long nanos) {
    begun.put(target, nanos);
  }

  /**
   * Notes that the table's copy was published or abandoned. It does nothing if no copy had begun.
   */
  void copyEnded(TableName target, long nanos) {
    Long start = begun.remove(target);
    if (start != null) {
      due.put(target, nanos + Math.min(LONGEST_WAIT_NANOS, WAIT_FACTOR * (nanos - start)));
    }
  }

  /** Returns how long the table's next repair has to wait. */
  Duration waitOf(TableName target, long nanos) {
    return Duration.ofNanos(Math.max(0, due.getOrDefault(target, nanos) - nanos));
  }
}
