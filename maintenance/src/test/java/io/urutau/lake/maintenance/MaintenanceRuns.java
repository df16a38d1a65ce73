package io.urutau.lake.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.GenericRowFiles;
import io.urutau.lake.LocalTable;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.plan.MaintenanceTask;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Runs maintenance tasks on a {@link LocalTable}. Each run returns its metrics that are not zero.
 */
final class MaintenanceRuns {
  static final Duration WEEK = Duration.ofDays(7);

  private MaintenanceRuns() {}

  static Map<String, Long> compact(LocalTable table) {
    return compact(table, loaded -> {});
  }

  /**
   * The guard is called after the table is loaded for a plan, and again for each commit attempt.
   */
  static Map<String, Long> compact(LocalTable table, Consumer<Table> guard) {
    MaintenanceTask.Compaction settings = new MaintenanceTask.Compaction(WEEK, 64 << 20, 2, WEEK);
    return run(table, guard, new TableCompactor(settings, MaintenanceRuns::hiddenRows)::run);
  }

  /** Compacts while other writers commit. Each of them gets ahead of one commit attempt. */
  static void compactRacing(LocalTable table, Runnable... writers) {
    Deque<Runnable> waiting = new ArrayDeque<>(List.of(writers));
    waiting.addFirst(() -> {});
    compact(table, loaded -> Optional.ofNullable(waiting.poll()).ifPresent(Runnable::run));
    assertThat(waiting).as("writers that never raced").isEmpty();
  }

  static Map<String, Long> expire(LocalTable table, MaintenanceTask.Expiry settings, Instant now) {
    return run(table, loaded -> {}, new SnapshotExpirer(settings, InstantSource.fixed(now))::run);
  }

  static Map<String, Long> run(
      LocalTable table, Consumer<Table> guard, Consumer<MaintenanceContext> task) {
    Map<String, Long> metrics = new HashMap<>();
    MaintenanceContext context =
        new MaintenanceContext(
            new RefreshingTable(table.lake, LocalTable.NAME),
            guard,
            loaded -> Map.of(ReservedNames.POSITION, "0/1"),
            (metric, count) -> metrics.merge(metric, count, Long::sum));
    table.lake.run(LocalTable.NAME, () -> task.accept(context));
    metrics.values().removeIf(count -> count == 0);
    return metrics;
  }

  /** Resolves equality deletes by asking Iceberg's reader which rows it does not return. */
  private static Map<LiveDataFile, RoaringBitmap> hiddenRows(
      Table table, List<DeleteFile> deletes, Collection<LiveDataFile> files) {
    Map<String, RoaringBitmap> visible = GenericRowFiles.positions(table, id -> true);
    Map<LiveDataFile, RoaringBitmap> hidden = new HashMap<>();
    for (LiveDataFile file : files) {
      hidden.put(
          file,
          RoaringBitmap.andNot(
              file.livePositions(),
              visible.getOrDefault(file.file().location(), new RoaringBitmap())));
    }
    return hidden;
  }
}
