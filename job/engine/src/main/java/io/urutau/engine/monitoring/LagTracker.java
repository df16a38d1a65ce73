package io.urutau.engine.monitoring;

import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.plan.TableName;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Computes how far each table on the main log stream is behind its source. The lag is the age of
 * the oldest change that is either not read yet, or read and not committed yet.
 */
final class LagTracker {
  /** A log reader that has reported nothing for this long no longer counts as caught up. */
  private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(5);

  private final Map<TableName, NavigableMap<Long, TelemetryEvent.InFlightBatch>> pending =
      new HashMap<>();
  private final Map<TableName, Long> committedBoundaries = new HashMap<>();
  private Instant readThrough;
  private boolean caughtUp;
  private boolean readerReported;

  LagTracker(Instant start) {
    readThrough = start;
  }

  /**
   * Takes the source's time from the pipeline record, which is all that is known until the log
   * reader reports.
   */
  void resumeFrom(Instant recorded) {
    if (!readerReported) {
      readThrough = recorded;
    }
  }

  void onProgress(TelemetryEvent.ReaderProgress progress, Instant now) {
    if (progress.asOf() != null) {
      readerReported = true;
      caughtUp = progress.caughtUp();
      readThrough = caughtUp ? now : progress.asOf();
    }
    for (TelemetryEvent.InFlightBatch batch : progress.open()) {
      // The committer's telemetry can arrive before the reader's, so the batch may be committed
      // already.
      if (batch.firstBoundary() > committedBoundaries.getOrDefault(batch.table(), 0L)) {
        batches(batch.table()).put(batch.firstBoundary(), batch);
      }
    }
  }

  void committed(TableName table, long boundary) {
    committedBoundaries.merge(table, boundary, Math::max);
    batches(table).headMap(boundary, true).clear();
  }

  /** Forgets a table that has left the main log stream. What it had not committed is read again. */
  void forget(TableName table) {
    pending.remove(table);
    committedBoundaries.remove(table);
  }

  /**
   * Notes the end of an epoch. The uncommitted changes will be read again, so they count as unread.
   */
  void endEpoch() {
    for (NavigableMap<Long, TelemetryEvent.InFlightBatch> batches : pending.values()) {
      if (!batches.isEmpty()) {
        readThrough =
            Collections.min(List.of(readThrough, batches.firstEntry().getValue().since()));
      }
    }
    pending.clear();
    committedBoundaries.clear();
    caughtUp = false;
  }

  Duration of(TableName table, Instant now) {
    Instant completeThrough =
        caughtUp && readThrough.plus(PROGRESS_TIMEOUT).isAfter(now) ? now : readThrough;
    Map.Entry<Long, TelemetryEvent.InFlightBatch> oldest = batches(table).firstEntry();
    if (oldest != null && oldest.getValue().since().isBefore(completeThrough)) {
      completeThrough = oldest.getValue().since();
    }
    return completeThrough.isBefore(now) ? Duration.between(completeThrough, now) : Duration.ZERO;
  }

  int pendingBatches(TableName table) {
    return batches(table).size();
  }

  long pendingBytes(TableName table) {
    return batches(table).values().stream().mapToLong(TelemetryEvent.InFlightBatch::bytes).sum();
  }

  private NavigableMap<Long, TelemetryEvent.InFlightBatch> batches(TableName table) {
    return pending.computeIfAbsent(table, unused -> new TreeMap<>());
  }
}
