package io.urutau.lake.maintenance;

import io.urutau.lake.ReservedNames;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/** Finds the snapshots that main has had, also where thinning has broken their chain of parents. */
final class SnapshotHistory {
  private SnapshotHistory() {}

  /**
   * Returns main's ancestors, the snapshots that thinning kept before them, and Urutau's own other
   * earlier snapshots, by sequence number.
   */
  static NavigableMap<Long, Snapshot> of(TableMetadata table) {
    NavigableMap<Long, Snapshot> history = new TreeMap<>();
    Snapshot head = table.currentSnapshot();
    if (head != null) {
      Set<Long> ancestors = ancestorsOfMain(table);
      Set<Long> beforeGaps = ThinnedSnapshots.chains(table).tailMap(0L, false).keySet();
      table.snapshots().stream()
          .filter(snapshot -> beforeGaps.contains(snapshot.sequenceNumber()))
          .forEach(
              snapshot -> ancestors.addAll(SnapshotUtil.ancestorIds(snapshot, table::snapshot)));
      for (Snapshot snapshot : table.snapshots()) {
        if (ancestors.contains(snapshot.snapshotId())
            || (isOwn(snapshot) && snapshot.sequenceNumber() < head.sequenceNumber())) {
          history.put(snapshot.sequenceNumber(), snapshot);
        }
      }
    }
    return history;
  }

  static Set<Long> ancestorsOfMain(TableMetadata table) {
    return new HashSet<>(SnapshotUtil.ancestorIds(table.currentSnapshot(), table::snapshot));
  }

  /** Whether Urutau made the snapshot. */
  static boolean isOwn(Snapshot snapshot) {
    return summary(snapshot).containsKey(ReservedNames.POSITION)
        || !stagedLists(snapshot).isEmpty();
  }

  /** Whether the snapshot has exactly the files of the one before it. */
  static boolean isEmpty(Snapshot snapshot) {
    return DataOperations.APPEND.equals(snapshot.operation())
        && summary(snapshot).containsKey(SnapshotSummary.TOTAL_RECORDS_PROP)
        && summary(snapshot).getOrDefault(SnapshotSummary.ADDED_FILES_PROP, "0").equals("0");
  }

  /** Returns the manifest lists of the copy that was in progress when the snapshot was made. */
  static List<String> stagedLists(Snapshot snapshot) {
    return summary(snapshot).entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(ReservedNames.STAGED))
        .map(Map.Entry::getValue)
        .toList();
  }

  static Map<String, String> summary(Snapshot snapshot) {
    return Objects.requireNonNullElse(snapshot.summary(), Map.of());
  }
}
