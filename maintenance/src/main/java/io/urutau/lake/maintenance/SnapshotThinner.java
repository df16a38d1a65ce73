package io.urutau.lake.maintenance;

import io.urutau.lake.LakeSettings;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/**
 * Keeps one table's metadata under {@code maxMetadataSize}, by taking most of the older snapshots
 * out of it. It deletes no file: {@link SnapshotExpirer} does that once they would have expired.
 * Not thread-safe.
 */
public final class SnapshotThinner {
  /** The rest is left for the commits that come before the next thinning. */
  private static final double THIN_AT = 0.9;

  /**
   * Every commit costs more as the metadata grows. So where the hourly snapshots have this much
   * room all the same, thinning begins at half of the allowed size.
   */
  private static final long AMPLE_BYTES = 2 << 20;

  /** The shares of the room for snapshots that the latest and the hourly ones get. */
  private static final double RECENT_SHARE = 0.2;

  private static final double HOURLY_SHARE = 0.4;

  /** About the size of a snapshot's entry in the snapshot log. */
  private static final int LOG_ENTRY_BYTES = 70;

  private final long limit;
  private final boolean allowsTags;

  /** The metadata cannot have grown to the limit before this sequence number. */
  private long measureAt;

  public SnapshotThinner(LakeSettings settings) {
    long allowed = settings.maxMetadataSize();
    limit = Math.min((long) (allowed * THIN_AT), Math.max(allowed / 2, AMPLE_BYTES));
    allowsTags = settings.service().allowsTags();
  }

  /** Whether the table needs an empty snapshot, to stand for this hour when it is thinned later. */
  public static boolean needsMarker(TableMetadata table, Instant now) {
    return new ThinningPlanner(table).needsMarker(now.toEpochMilli());
  }

  /** Whether {@link #thin} has work to do. */
  public boolean isDue(TableMetadata table) {
    return !toRemove(table, new ThinningPlanner(table)).isEmpty();
  }

  /** Thins the draft's history if that is due. The same commit must add a snapshot to main. */
  public void thin(StagedTableOperations draft) {
    ThinningPlanner planner = new ThinningPlanner(draft.current());
    Set<Snapshot> removed = toRemove(draft.current(), planner);
    if (!removed.isEmpty()) {
      Optional<Snapshot> tagged = allowsTags ? planner.toTag(removed) : Optional.empty();
      ThinnedSnapshots.remove(draft, removed);
      tagged.ifPresent(
          snapshot ->
              draft.edit(
                  table ->
                      table.setRef(
                          ReservedNames.HISTORY_TAG,
                          SnapshotRef.tagBuilder(snapshot.snapshotId())
                              .maxRefAgeMs(Long.MAX_VALUE)
                              .build())));
    }
  }

  private Set<Snapshot> toRemove(TableMetadata table, ThinningPlanner planner) {
    Set<Snapshot> removed = new LinkedHashSet<>(planner.strays());
    if (table.currentSnapshot() == null || table.lastSequenceNumber() < measureAt) {
      return removed;
    }
    long size = TableMetadataParser.toJson(table).getBytes(StandardCharsets.UTF_8).length;
    List<Snapshot> snapshots = table.snapshots();
    LongSummaryStatistics sizes =
        snapshots.stream()
            .mapToLong(
                snapshot -> SnapshotParser.toJson(snapshot, false).length() + LOG_ENTRY_BYTES)
            .summaryStatistics();
    if (size < limit) {
      // Writing the metadata out costs as much as a commit, so it is measured again only half-way
      // to the limit.
      measureAt = table.lastSequenceNumber() + Math.min((limit - size) / sizes.getMax() / 2, 100);
      return removed;
    }
    double room = planner.length() - (size - limit) / sizes.getAverage();
    List<Snapshot> thinned =
        planner.thin((int) (room * RECENT_SHARE), (int) (room * HOURLY_SHARE), allowsTags);
    // If other parts of the metadata fill the limit, not every commit is to be followed by a
    // thinning.
    if (thinned.size() >= ThinningPlanner.LEAST_RECENT) {
      removed.addAll(thinned);
    }
    return removed;
  }
}
