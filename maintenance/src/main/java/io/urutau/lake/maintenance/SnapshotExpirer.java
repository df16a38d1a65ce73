package io.urutau.lake.maintenance;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.urutau.lake.ParallelFileTasks;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.MaintenanceTask;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.relocated.com.google.common.collect.Iterables;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Removes old snapshots, and deletes the files that only they used.
 *
 * <p>Iceberg's own cleanup knows neither the snapshots that were thinned nor the files that a copy
 * staged.
 */
public final class SnapshotExpirer {
  private static final int SNAPSHOTS_PER_COMMIT = 5_000;
  private static final int SNAPSHOTS_PER_READ = 32;
  private static final int MAX_READ_ATTEMPTS = 5;

  private final MaintenanceTask.Expiry settings;
  private final InstantSource clock;

  public SnapshotExpirer(MaintenanceTask.Expiry settings, InstantSource clock) {
    this.clock = clock;
    this.settings = settings;
  }

  public void run(MaintenanceContext context) {
    long now = clock.millis();
    context.requireGcEnabled(context.load().current());
    for (boolean more = true; more; ) {
      Set<Snapshot> tried = new HashSet<>();
      Set<String> pages = new HashSet<>();
      Set<String> statistics = new HashSet<>();
      Consumer<StagedTableOperations> removal =
          draft -> {
            statistics.addAll(ReachableFiles.statistics(draft.current()));
            Map<Long, String> chains = expiredChains(draft.current(), now);
            List<Snapshot> all = expired(draft.current(), now);
            List<Snapshot> oldest = all.subList(0, Math.min(all.size(), SNAPSHOTS_PER_COMMIT));
            ThinnedSnapshots.forget(draft, chains.keySet());
            draft.edit(table -> table.removeSnapshots(oldest));
            pages.addAll(chains.values());
            tried.addAll(oldest);
          };
      Predicate<TableMetadata> done =
          table -> expired(table, now).isEmpty() && expiredChains(table, now).isEmpty();
      more = !done.test(context.update(done, removal));
      if (!tried.isEmpty() || !pages.isEmpty()) {
        deleteFiles(context, tried, pages, statistics);
      }
    }
  }

  private Map<Long, String> expiredChains(TableMetadata table, long now) {
    return ThinnedSnapshots.replacedBefore(table, now - maxAge(table));
  }

  private long maxAge(TableMetadata table) {
    return PropertyUtil.propertyAsLong(
        tableSettings(table), TableProperties.MAX_SNAPSHOT_AGE_MS, settings.maxAge().toMillis());
  }

  private Map<String, String> tableSettings(TableMetadata table) {
    return settings.byDefault() ? table.properties() : Map.of();
  }

  /**
   * Returns the snapshots to remove, oldest first. A snapshot's age counts from the time at which
   * the next one replaced it, because until then readers could start on it. A branch may have its
   * own retention settings.
   */
  private List<Snapshot> expired(TableMetadata table, long now) {
    long maxAge = maxAge(table);
    int retainLast =
        PropertyUtil.propertyAsInt(
            tableSettings(table), TableProperties.MIN_SNAPSHOTS_TO_KEEP, settings.retainLast());
    Set<Long> kept = new HashSet<>();
    Set<Long> inBranches = new HashSet<>();
    table
        .refs()
        .forEach(
            (name, ref) -> {
              if (ref.isTag()) {
                if (!name.equals(ReservedNames.HISTORY_TAG)) {
                  kept.add(ref.snapshotId());
                }
                return;
              }
              int minToKeep = Objects.requireNonNullElse(ref.minSnapshotsToKeep(), retainLast);
              long cutoff = now - Objects.requireNonNullElse(ref.maxSnapshotAgeMs(), maxAge);

              long replacedAt = Long.MAX_VALUE;
              for (Snapshot snapshot :
                  SnapshotUtil.ancestorsOf(ref.snapshotId(), table::snapshot)) {
                inBranches.add(snapshot.snapshotId());
                if (minToKeep-- > 0 || replacedAt >= cutoff) {
                  kept.add(snapshot.snapshotId());
                }
                replacedAt = snapshot.timestampMillis();
              }
            });
    // A snapshot stays as long as the thinned ones after it, since they share its files.
    NavigableMap<Long, Snapshot> history = SnapshotHistory.of(table);
    Set<Long> chains = ThinnedSnapshots.chains(table).keySet();
    history.forEach(
        (sequence, snapshot) -> {
          Map.Entry<Long, Snapshot> next = history.higherEntry(sequence);
          if (chains.contains(sequence)
              && next != null
              && next.getValue().timestampMillis() >= now - maxAge) {
            kept.add(snapshot.snapshotId());
          }
        });
    // A rollback replaces a snapshot with one that is not its child, so only the snapshot log tells
    // when that happened.
    List<HistoryEntry> log = table.snapshotLog();
    for (int i = 1; i < log.size(); i++) {
      long id = log.get(i - 1).snapshotId();
      if (log.get(i).timestampMillis() >= now - maxAge && !inBranches.contains(id)) {
        kept.add(id);
      }
    }
    return table.snapshots().stream()
        .filter(snapshot -> !kept.contains(snapshot.snapshotId()))
        .filter(
            snapshot ->
                inBranches.contains(snapshot.snapshotId())
                    || snapshot.timestampMillis() < now - maxAge)
        .sorted(Comparator.comparingLong(Snapshot::sequenceNumber))
        .toList();
  }

  /** Deletes the files that only the removed snapshots used, and those that the pages list. */
  private static void deleteFiles(
      MaintenanceContext context,
      Set<Snapshot> tried,
      Set<String> newestPages,
      Set<String> statistics) {
    StagedTableOperations table = context.loadUnguarded();
    List<SnapshotFiles> removed = new ArrayList<>();
    tried.stream()
        .filter(snapshot -> table.current().snapshot(snapshot.snapshotId()) == null)
        .forEach(snapshot -> removed.add(SnapshotFiles.ofRemoved(snapshot)));
    context.counts().accept(MaintenanceTask.Expiry.SNAPSHOTS_REMOVED, removed.size());
    List<String> pages = new ArrayList<>();
    removed.addAll(ThinnedSnapshots.read(table.io(), newestPages, pages::add));
    long newest = removed.stream().mapToLong(SnapshotFiles::sequenceNumber).max().orElse(0);

    // A retained snapshot can lose its files while it is read, if someone else is expiring too.
    RetryPolicy<RetainedFiles> retry =
        RetryPolicy.<RetainedFiles>builder()
            .handle(NotFoundException.class)
            .withMaxAttempts(MAX_READ_ATTEMPTS)
            .build();
    RetainedFiles retained =
        Failsafe.with(retry)
            .get(
                attempt ->
                    findRetainedFiles(attempt.isRetry() ? context.loadUnguarded() : table, newest));
    Set<String> unneeded = new LinkedHashSet<>(statistics);
    for (List<SnapshotFiles> batch : Iterables.partition(removed, SNAPSHOTS_PER_READ)) {
      retained.walker().walk(table, batch, unneeded::add);
    }
    unneeded.addAll(pages);
    unneeded.removeIf(location -> retained.names().contains(ReachableFiles.name(location)));
    ParallelFileTasks.delete(table.io(), unneeded);
  }

  /**
   * What one version of the table still needs after an expiry.
   *
   * @param names of files to keep. It includes every file that a removed snapshot shares with a
   *     retained one
   * @param walker has read the manifests that those names came from, and will skip them
   */
  private record RetainedFiles(Set<String> names, ReachableFiles walker) {}

  private static RetainedFiles findRetainedFiles(StagedTableOperations table, long newestRemoved) {
    ReachableFiles reachable = new ReachableFiles();
    Set<String> names = new HashSet<>();
    Consumer<String> retain = location -> names.add(ReachableFiles.name(location));
    for (List<SnapshotFiles> batch :
        Iterables.partition(
            retainedSnapshotsToRead(table.current(), newestRemoved), SNAPSHOTS_PER_READ)) {
      reachable.walk(table, batch, retain);
    }
    ReachableFiles.statistics(table.current()).forEach(retain);
    return new RetainedFiles(names, reachable);
  }

  /**
   * Returns the retained snapshots that must be read to find every file shared with a removed
   * snapshot. One is skipped if it is newer than all removed ones and added only files that it
   * wrote itself. Any file that it shares with them is then in the snapshot before it too.
   */
  private static List<SnapshotFiles> retainedSnapshotsToRead(
      TableMetadata table, long newestRemoved) {
    NavigableMap<Long, Snapshot> history = SnapshotHistory.of(table);
    Set<Long> chains = ThinnedSnapshots.chains(table).keySet();
    List<SnapshotFiles> toRead = new ArrayList<>();
    for (Snapshot snapshot : table.snapshots()) {
      Snapshot before = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
      Long beforeGap = history.lowerKey(snapshot.sequenceNumber());
      if (before == null && beforeGap != null && chains.contains(beforeGap)) {
        before = history.get(beforeGap);
      }
      Map<String, String> summary = SnapshotHistory.summary(snapshot);
      if (snapshot.sequenceNumber() <= newestRemoved
          || snapshot.equals(table.currentSnapshot())
          || before == null
          || before.sequenceNumber() < newestRemoved
          || !summary.containsKey(ReservedNames.POSITION)
          || summary.containsKey(ReservedNames.PUBLISHES)
          || (!SnapshotHistory.stagedLists(snapshot).isEmpty()
              && SnapshotHistory.stagedLists(before).isEmpty())) {
        toRead.add(SnapshotFiles.of(snapshot));
      }
    }
    return toRead;
  }
}
