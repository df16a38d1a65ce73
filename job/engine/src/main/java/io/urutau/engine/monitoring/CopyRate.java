package io.urutau.engine.monitoring;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;

/** Measures how many rows a copy reads each second. Its commits are too rare to tell that. */
final class CopyRate {
  private static final Duration WINDOW = Duration.ofSeconds(10);

  private final Deque<RowCount> counts = new ArrayDeque<>();

  private record RowCount(Instant time, long rows) {}

  /** Takes note of how many rows the copy has read so far, and returns the rate. */
  double measure(long rows, Instant now) {
    // The time before the first row does not count, and neither do rows that are read again.
    if (!counts.isEmpty() && (rows < counts.getLast().rows() || rows == counts.getFirst().rows())) {
      counts.clear();
    }
    counts.removeIf(count -> count.time().plus(WINDOW).isBefore(now));
    counts.add(new RowCount(now, rows));
    RowCount oldest = counts.getFirst();
    return (rows - oldest.rows())
        * 1e3
        / Math.max(1_000, Duration.between(oldest.time(), now).toMillis());
  }

  void reset() {
    counts.clear();
  }
}
