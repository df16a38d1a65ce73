package io.urutau.lake.maintenance;

import io.urutau.lake.ReservedNames;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.relocated.com.google.common.collect.Lists;

/**
 * Chooses the snapshots that stay when a history is thinned: the latest ones, those with a tag or a
 * branch, and about one for each hour before them.
 *
 * <p>The hourly ones are no longer ancestors of main. In a table without tags or branches, Iceberg
 * before 1.10 takes such a snapshot for one that was rolled back, and its expiry deletes the files
 * that the snapshot added, even if main still uses them. So only empty snapshots are kept, which
 * Urutau adds for this purpose. A history that has none keeps others, and gets a tag.
 */
final class ThinningPlanner {
  /** A busy table gets an empty snapshot this often. */
  static final Duration MARKER_INTERVAL = Duration.ofMinutes(50);

  static final int LEAST_RECENT = 10;

  private static final Duration LEAST_SPACING = Duration.ofMinutes(45);

  /** A run of commits that lasts longer than this without an empty snapshot is not Urutau's. */
  private static final Duration LONGEST_RUN = Duration.ofHours(1);

  private final TableMetadata table;
  private final List<Snapshot> history;
  private final Set<Long> ancestors;
  private final Set<Long> pinned = new HashSet<>();

  /** The snapshots up to this sequence number are protected by the tag. */
  private final long taggedThrough;

  ThinningPlanner(TableMetadata table) {
    this.table = table;
    history = List.copyOf(SnapshotHistory.of(table).values());
    ancestors = SnapshotHistory.ancestorsOfMain(table);
    table
        .refs()
        .forEach(
            (name, ref) -> {
              if (!name.equals(ReservedNames.HISTORY_TAG)) {
                pinned.add(ref.snapshotId());
              }
            });
    SnapshotRef tag = table.ref(ReservedNames.HISTORY_TAG);
    taggedThrough = tag == null ? -1 : table.snapshot(tag.snapshotId()).sequenceNumber();
  }

  int length() {
    return history.size();
  }

  /** Whether the latest empty snapshot is so old that another is needed. */
  boolean needsMarker(long nowMillis) {
    Snapshot since =
        Lists.reverse(history).stream()
            .filter(SnapshotHistory::isEmpty)
            .findFirst()
            .orElse(history.isEmpty() ? null : history.get(0));
    return since != null && since.timestampMillis() + MARKER_INTERVAL.toMillis() <= nowMillis;
  }

  /**
   * Returns Urutau's snapshots that are unsafe to leave to another tool's expiry, such as one whose
   * tag was removed. One that was rolled back is safe, and a user may want it again.
   */
  List<Snapshot> strays() {
    if (history.size() == ancestors.size()) {
      return List.of();
    }
    Set<Long> logged =
        table.snapshotLog().stream().map(HistoryEntry::snapshotId).collect(Collectors.toSet());
    return history.stream()
        .filter(snapshot -> needsTag(snapshot) && snapshot.sequenceNumber() > taggedThrough)
        .filter(snapshot -> !logged.contains(snapshot.snapshotId()))
        .toList();
  }

  /**
   * Returns the newest snapshot that the tag has to protect, if there is one. That may have another
   * tag, which a user can drop at any time.
   */
  Optional<Snapshot> toTag(Set<Snapshot> removed) {
    long gap =
        removed.stream()
            .filter(snapshot -> ancestors.contains(snapshot.snapshotId()))
            .mapToLong(Snapshot::sequenceNumber)
            .max()
            .orElse(-1);
    return Lists.reverse(history).stream()
        .filter(snapshot -> snapshot.sequenceNumber() <= Math.max(gap, taggedThrough))
        .filter(snapshot -> !removed.contains(snapshot) && !SnapshotHistory.isEmpty(snapshot))
        .findFirst();
  }

  /**
   * Returns the snapshots to remove.
   *
   * @param recent how many of the latest snapshots stay
   * @param hourly how many earlier ones stay at most. They are spread further if there are more
   *     hours
   */
  List<Snapshot> thin(int recent, int hourly, boolean allowsTags) {
    List<Snapshot> earlier =
        history.subList(0, Math.max(0, history.size() - Math.max(recent, LEAST_RECENT)));
    Set<Snapshot> unmarked = allowsTags ? inLongRuns() : Set.of();
    List<Snapshot> candidates =
        earlier.stream()
            .filter(
                snapshot ->
                    SnapshotHistory.isEmpty(snapshot)
                        || snapshot.sequenceNumber() <= taggedThrough
                        || unmarked.contains(snapshot))
            .toList();
    Set<Snapshot> kept;
    long spacing = LEAST_SPACING.toMillis();
    do {
      kept = spaced(candidates, spacing);
      spacing *= 2;
    } while (kept.size() > Math.max(hourly, 1));
    List<Snapshot> removed = new ArrayList<>(earlier);
    removed.removeAll(kept);
    removed.removeIf(snapshot -> pinned.contains(snapshot.snapshotId()));
    return removed;
  }

  private boolean needsTag(Snapshot snapshot) {
    return !ancestors.contains(snapshot.snapshotId())
        && !pinned.contains(snapshot.snapshotId())
        && !SnapshotHistory.isEmpty(snapshot);
  }

  /**
   * Returns the commits of main in those stretches that have no empty snapshot for over an hour.
   */
  private Set<Snapshot> inLongRuns() {
    List<List<Snapshot>> runs = new ArrayList<>(List.of(new ArrayList<>()));
    for (Snapshot snapshot : history) {
      if (SnapshotHistory.isEmpty(snapshot)) {
        runs.add(new ArrayList<>());
      } else if (ancestors.contains(snapshot.snapshotId())
          && !DataOperations.REPLACE.equals(snapshot.operation())) {
        Iterables.getLast(runs).add(snapshot);
      }
    }
    return runs.stream()
        .filter(
            run ->
                !run.isEmpty()
                    && Iterables.getLast(run).timestampMillis() - run.get(0).timestampMillis()
                        > LONGEST_RUN.toMillis())
        .flatMap(List::stream)
        .collect(Collectors.toSet());
  }

  private static Set<Snapshot> spaced(List<Snapshot> candidates, long spacingMillis) {
    Set<Snapshot> kept = new HashSet<>();
    long next = Long.MIN_VALUE;
    for (Snapshot snapshot : candidates) {
      if (snapshot.timestampMillis() >= next) {
        kept.add(snapshot);
        next = snapshot.timestampMillis() + spacingMillis;
      }
    }
    return kept;
  }
}
