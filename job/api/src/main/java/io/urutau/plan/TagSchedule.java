package io.urutau.plan;

import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;

/**
 * The compiled {@code sink.consistentTags}.
 *
 * @param every each period of this length, counted from 1970 in UTC, gets one tag
 * @param keep how many of the newest tags each table keeps
 */
public record TagSchedule(Duration every, int keep) implements Serializable {
  /** Whether {@code time} is in a later period than {@code earlier}. */
  public boolean isLaterPeriod(Instant time, Instant earlier) {
    return time.toEpochMilli() / every.toMillis() > earlier.toEpochMilli() / every.toMillis();
  }
}
