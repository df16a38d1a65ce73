package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.maintenance.MaintenanceContext;
import io.urutau.lake.maintenance.OrphanFileCleaner;
import io.urutau.lake.maintenance.TableCompactor;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.iceberg.compare.EqualityDeleteJoin;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/** Runs maintenance on a test's table through the sink, as another process would. */
final class MaintenanceHarness {
  static final Duration WEEK = Duration.ofDays(7);
  static final MaintenanceTask.Compaction COMPACTION =
      new MaintenanceTask.Compaction(WEEK, 64 << 20, 2, WEEK);

  private MaintenanceHarness() {}

  /** Runs the task once, and returns its metrics that are not zero. */
  static Map<String, Long> runTask(SinkHarness run, MaintenanceTask task) {
    Map<String, Long> counts = new HashMap<>();
    run.sink
        .openMaintenance(run.route, task)
        .pass((figure, count) -> counts.merge(figure, count, Long::sum));
    counts.values().removeIf(count -> count == 0);
    return counts;
  }

  static Map<String, Long> compact(SinkHarness run) {
    return runTask(run, COMPACTION);
  }

  /** Expires every snapshot but the last {@code retainLast}. */
  static Map<String, Long> expire(SinkHarness run, int retainLast) {
    awaitNextMoment();
    return runTask(run, new MaintenanceTask.Expiry(WEEK, retainLast, Duration.ofMillis(1), false));
  }

  /** Compacts while other writers commit. Each of them gets ahead of one commit attempt. */
  static void compactRacing(ExternalIcebergClient otherTool, Path scratch, Runnable... writers) {
    Iterator<Runnable> next =
        Stream.concat(Stream.<Runnable>of(() -> {}), Stream.of(writers)).iterator();
    MaintenanceContext context =
        new MaintenanceContext(
            new RefreshingTable(otherTool.lake, IcebergTestPlans.TARGET),
            table -> {
              if (next.hasNext()) {
                next.next().run();
              }
            },
            table -> Map.of(ReservedNames.POSITION, table.properties().get(ReservedNames.POSITION)),
            (figure, count) -> {});
    new TableCompactor(COMPACTION, EqualityDeleteJoin.of(IcebergTestPlans.TARGET, scratch))
        .run(context);
  }

  /**
   * Runs an orphan cleanup that takes all files to be old enough, since no object's time can be set
   * back.
   */
  static void cleanUp(ExternalIcebergClient otherTool, TableName table) {
    MaintenanceContext context =
        new MaintenanceContext(
            new RefreshingTable(otherTool.lake, table),
            any -> {},
            any -> Map.of(),
            (figure, count) -> {});
    new OrphanFileCleaner(new MaintenanceTask.OrphanCleanup(WEEK, Duration.ofMinutes(-1)))
        .run(context, Instant.now());
  }

  /**
   * Asserts that a local table's folders hold exactly the files that its metadata and snapshots
   * use.
   */
  static void assertNoFileIsMissingOrLeft(Table table) {
    Set<String> manifests = new HashSet<>();
    for (Snapshot snapshot : table.snapshots()) {
      manifests.add(new File(snapshot.manifestListLocation()).getName());
      snapshot
          .allManifests(table.io())
          .forEach(manifest -> manifests.add(new File(manifest.path()).getName()));
    }
    assertThat(onDisk(table, "data")).isEqualTo(reachable(table));
    assertThat(onDisk(table, "metadata"))
        .filteredOn(name -> !name.endsWith(".metadata.json"))
        .containsExactlyInAnyOrderElementsOf(manifests);
  }

  /** The names of the files in a folder of a local table. */
  static Set<String> onDisk(Table table, String folder) {
    return Set.of(
        Objects.requireNonNullElse(
            Path.of(table.location(), folder).toFile().list(), new String[0]));
  }

  /** The names of the data and delete files of all the table's snapshots. */
  static Set<String> reachable(Table table) {
    Set<String> names = new HashSet<>();
    for (Snapshot snapshot : table.snapshots()) {
      for (FileScanTask task : table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
        names.add(new File(task.file().location()).getName());
        task.deletes().forEach(delete -> names.add(new File(delete.location()).getName()));
      }
    }
    return names;
  }

  static long total(Table table, String what) {
    return Long.parseLong(table.currentSnapshot().summary().get("total-" + what));
  }

  /** Waits until all existing snapshots are more than a millisecond old. */
  static void awaitNextMoment() {
    long now = System.currentTimeMillis();
    await().pollInterval(Duration.ofMillis(1)).until(() -> System.currentTimeMillis() > now + 1);
  }
}
