package io.urutau.sink.iceberg;

import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.plan.Tick;
import io.urutau.state.TableState;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Decides when a cut's rows go into one file outside the partitions, from which the next compaction
 * moves them. A steady trickle into many partitions would otherwise add a tiny file to each of them
 * with every commit, and readers pay for files more than for rows.
 */
final class Pooling {
  private final Map<TableName, Long> lastScatteredNanos = new ConcurrentHashMap<>();

  /** Asked for rows that are scattered thinly. It takes a second time to make a trickle. */
  boolean pools(Route route, TableState state) {
    Optional<Tick.Compaction> compaction = route.policies().compaction();
    if (compaction.isEmpty() || state.copy() != null) {
      return false;
    }
    long now = System.nanoTime();
    Long last = lastScatteredNanos.put(route.target(), now);
    return last != null && now - last < compaction.get().interval().toNanos();
  }
}
