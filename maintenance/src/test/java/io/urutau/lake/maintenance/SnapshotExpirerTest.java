package io.urutau.lake.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.lake.LakeCodes;
import io.urutau.lake.LocalTable;
import io.urutau.plan.MaintenanceTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotExpirerTest {
  @TempDir Path folder;
  private LocalTable table;

  @BeforeEach
  void open() {
    table = new LocalTable(folder, 2);
    table.insert(1, 3);
  }

  @AfterEach
  void close() {
    table.close();
  }

  @Test
  void keepsTheLatestSnapshotsAndEveryReferenceWithTheirFiles() {
    long tagged = table.update(1, "tagged");
    long branched = table.update(1, "branched");
    table
        .load()
        .manageSnapshots()
        .createTag("audit", tagged)
        .createBranch("trial", branched)
        .commit();
    for (String text : List.of("a", "b", "c")) {
      table.update(1, text);
      MaintenanceRuns.compact(table);
    }

    assertThat(expireInAMinute(1, MaintenanceRuns.WEEK, false)).isEmpty();
    expireAllBut(3);
    assertThat(SnapshotUtil.currentAncestorIds(table.load())).hasSize(3);
    assertNoFileIsMissingOrLeft();

    expireAllBut(1);
    assertThat(table.load().snapshots()).hasSize(3);
    assertThat(table.rowsAt(tagged)).contains(List.of(1L, "tagged"));
    assertThat(table.rowsAt(branched)).contains(List.of(1L, "branched"));
    assertNoFileIsMissingOrLeft();
  }

  @Test
  void aSnapshotThatWasJustReplacedStaysHoweverOldItIs() {
    long idle = table.update(1, "long ago");
    long madeAt = table.load().snapshot(idle).timestampMillis();
    await().until(() -> System.currentTimeMillis() > madeAt + 50);
    MaintenanceRuns.compact(table);
    long replacedAt = table.load().currentSnapshot().timestampMillis();

    MaintenanceRuns.expire(
        table,
        new MaintenanceTask.Expiry(MaintenanceRuns.WEEK, 1, Duration.ofMillis(1), false),
        Instant.ofEpochMilli((madeAt + replacedAt) / 2));

    assertThat(SnapshotUtil.currentAncestorIds(table.load())).hasSize(2).contains(idle);
  }

  @Test
  void theDefaultExpiryFollowsATablesOwnRetention() {
    table.update(1, "later");
    table.load().updateProperties().set("history.expire.max-snapshot-age-ms", "86400000").commit();

    assertThat(expireInAMinute(1, Duration.ofMillis(1), true)).isEmpty();
    assertThat(expireAllBut(1)).isNotEmpty();
  }

  @Test
  void aBranchKeepsItsOwnRetention() {
    long parent = table.update(1, "parent");
    long head = table.update(1, "head");
    table
        .load()
        .manageSnapshots()
        .createBranch("trial", head)
        .setMinSnapshotsToKeep("trial", 2)
        .commit();
    long latest = table.update(1, "latest");

    assertThat(expireAllBut(1)).isEqualTo(Map.of("snapshots_removed_total", 1L));

    assertThat(table.load().snapshots())
        .map(Snapshot::snapshotId)
        .containsExactly(parent, head, latest);
    assertNoFileIsMissingOrLeft();
  }

  @Test
  void theLastCommitOfAnIdleTableExpiresAfterItsCompaction() {
    long lastCommit = table.update(1, "last");
    MaintenanceRuns.compact(table);

    expireAllBut(1);

    Table loaded = table.load();
    assertThat(loaded.snapshot(lastCommit)).isNull();
    assertNoFileIsMissingOrLeft();
    table.assertRows();
  }

  @Test
  void aRolledBackSnapshotStaysForMaxAgeAndThenLosesOnlyItsOwnFiles() {
    long first = table.load().currentSnapshot().snapshotId();
    long undone = table.update(1, "undone");
    table.load().manageSnapshots().rollbackTo(first).commit();

    assertThat(expireInAMinute(1, Duration.ofHours(1), false)).isEmpty();
    assertThat(table.rowsAt(undone)).contains(List.of(1L, "undone"));

    expireAllBut(1);
    assertThat(table.load().snapshots()).map(Snapshot::snapshotId).containsExactly(first);
    assertNoFileIsMissingOrLeft();
  }

  @Test
  void deletesNoFileIfARetainedSnapshotCannotBeRead() throws IOException {
    table.update(1, "later");
    MaintenanceRuns.compact(table);
    Files.delete(Path.of(table.load().currentSnapshot().manifestListLocation()));
    Set<String> before = table.filesIn("data");

    assertThatThrownBy(() -> expireAllBut(1)).hasMessageContaining(LakeCodes.FILE_ACCESS.id());

    assertThat(table.filesIn("data")).isEqualTo(before);
  }

  private Map<String, Long> expireAllBut(int retainLast) {
    return expireInAMinute(retainLast, Duration.ofMillis(1), false);
  }

  private Map<String, Long> expireInAMinute(int retainLast, Duration maxAge, boolean byDefault) {
    return MaintenanceRuns.expire(
        table,
        new MaintenanceTask.Expiry(MaintenanceRuns.WEEK, retainLast, maxAge, byDefault),
        Instant.now().plusSeconds(60));
  }

  private void assertNoFileIsMissingOrLeft() {
    Table loaded = table.load();
    Set<String> manifests = new HashSet<>();
    for (Snapshot snapshot : loaded.snapshots()) {
      manifests.add(ReachableFiles.name(snapshot.manifestListLocation()));
      snapshot
          .allManifests(loaded.io())
          .forEach(manifest -> manifests.add(ReachableFiles.name(manifest.path())));
    }
    table.assertNoDataFileIsMissingOrLeft();
    assertThat(table.filesIn("metadata"))
        .filteredOn(name -> name.endsWith(".avro"))
        .containsExactlyInAnyOrderElementsOf(manifests);
  }
}
