package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.source.ChunkSizing;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Lets append tables take turns at opening the snapshots that they are copied from. An open
 * snapshot holds connections to the source, so only a few are open at once. A table whose attempt
 * fails goes to the back of the queue, and gets twice the time for its next one.
 */
final class SnapshotQueue {
  private static final int MAX_OPEN = 3;
  private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration MAX_TIMEOUT = Duration.ofMinutes(2);

  private final WorkerConnections workers;
  private final ChunkSizing sizing;
  private final Map<TableGeneration, Duration> waiting = new LinkedHashMap<>();
  private final Map<TableGeneration, Duration> open = new HashMap<>();

  SnapshotQueue(WorkerConnections workers, ChunkSizing sizing) {
    this.workers = workers;
    this.sizing = sizing;
  }

  void add(TableGeneration table) {
    waiting.put(table, FIRST_TIMEOUT);
    openNext();
  }

  void attemptFailed(TableGeneration table) {
    Duration timeout = open.remove(table);
    if (timeout != null) {
      waiting.put(table, Collections.min(List.of(timeout.multipliedBy(2), MAX_TIMEOUT)));
    }
    openNext();
  }

  /** Notes that the table needs no snapshot any more, because it has been read or was closed. */
  void remove(TableGeneration table) {
    waiting.remove(table);
    open.remove(table);
    openNext();
  }

  private void openNext() {
    while (open.size() < MAX_OPEN && !waiting.isEmpty()) {
      TableGeneration table = waiting.keySet().iterator().next();
      Duration timeout = Objects.requireNonNull(waiting.remove(table));
      open.put(table, timeout);
      workers.sendToLogReader(new WorkerCommand.OpenSnapshot(table, sizing, timeout));
    }
  }
}
