package io.urutau.engine.monitoring;

import io.urutau.engine.protocol.TableSummary;
import io.urutau.plan.TableName;
import io.urutau.state.DetachedTable;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Works out one table's lag: the age of what its readers see. Only a streaming table has the lag of
 * the main log stream.
 */
final class TableLag {
  private final TableName table;
  private @Nullable Instant visibleThrough;

  /**
   * Whether readers see nothing new until a copy is published, wherever the table is in the log.
   */
  private boolean awaitsCopy;

  TableLag(TableName table) {
    this.table = table;
  }

  /**
   * Call this with each new summary of the table, since a phase may not last until the next look.
   */
  void onChanged(TableSummary summary, LagTracker mainStream, Instant now) {
    TablePhase phase = summary.phase();
    DetachedTable.HeldPosition held = summary.held();
    if (visibleThrough == null && summary.position() != null) {
      visibleThrough = now.minus(mainStream.of(table, now));
    }
    if (phase == TablePhase.STREAMING || phase == TablePhase.SOURCE_DROPPED) {
      awaitsCopy = false;
      visibleThrough = phase == TablePhase.STREAMING ? now.minus(mainStream.of(table, now)) : null;
      return;
    }
    awaitsCopy |= phase == TablePhase.COPYING || held == null;
    Instant through =
        awaitsCopy || held == null
            ? Objects.requireNonNullElse(visibleThrough, summary.since())
            : held.asOf();
    // Only a table that is catching up shows anything that happened after it entered its phase.
    visibleThrough =
        phase != TablePhase.CATCHING_UP && through.isAfter(summary.since())
            ? summary.since()
            : through;
  }

  /** Returns the lag, or null if the source is dropped. {@code phase} is null until it is known. */
  @Nullable Duration of(@Nullable TablePhase phase, LagTracker mainStream, Instant now) {
    if (phase == null) {
      return mainStream.of(table, now);
    }
    if (phase == TablePhase.STREAMING) {
      visibleThrough = now.minus(mainStream.of(table, now));
    }
    if (visibleThrough == null) {
      return null;
    }
    return visibleThrough.isBefore(now) ? Duration.between(visibleThrough, now) : Duration.ZERO;
  }
}
