package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.maintenance.MaintenanceCodes;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.SinkPlan;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TestRows;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Expires the snapshots of tables that the sink writes, and checks that the sink can go on with
 * them.
 */
class IcebergExpiryTest {
  private static final List<List<Object>> ROWS =
      List.of(TestRows.row(1L, "one"), TestRows.row(2L, "two"));

  @TempDir Path folder;
  private SinkHarness run;
  private ExternalIcebergClient otherTool;

  @BeforeEach
  void open() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    run = IcebergTestPlans.run(plan, folder);
    otherTool = new ExternalIcebergClient(plan);
  }

  @AfterEach
  void close() {
    run.close();
    otherTool.close();
  }

  @Test
  void anIdleTableShedsItsDeletedRowsAndKeepsItsPosition() {
    run.copy(ROWS).change(List.of(), ROWS.subList(0, 1));
    TableState state = run.state();
    MaintenanceHarness.compact(run);

    MaintenanceHarness.expire(run, 1);

    assertThat(otherTool.table().snapshots()).hasSize(1);
    assertThat(MaintenanceHarness.total(otherTool.table(), "records")).isEqualTo(1);
    assertNoFileIsMissingOrLeft();
    assertThat(run.resume().state()).isEqualTo(state);
    run.change(List.of(TestRows.row(2L, "deux")), List.of());
    assertThat(otherTool.rows()).containsExactly(TestRows.row(2L, "deux"));
  }

  @Test
  void theFilesOfACopySurviveTheSnapshotsThatStagedThem() {
    run.copy(ROWS).beginCopy();
    run.commit(run.next(List.of(run.write(ROWS)), List.of(), false));
    SinkHarness.failure(SinkCodes.MAINTENANCE_DEFERRED, () -> MaintenanceHarness.expire(run, 1));
    run.resume().commit(run.next(List.of(), List.of(), true));
    long published = otherTool.table().currentSnapshot().snapshotId();
    update("later");
    MaintenanceHarness.compact(run);

    MaintenanceHarness.expire(run, 3);

    assertThat(
            ExternalIcebergClient.rows(
                IcebergGenerics.read(otherTool.table()).useSnapshot(published)))
        .containsExactlyInAnyOrderElementsOf(ROWS);
    assertNoFileIsMissingOrLeft();
  }

  @Test
  void keepsTheWayBackFromAnotherWritersChange() {
    run.copy(ROWS);
    long ours = update("ours");
    otherTool.append(9, "theirs");

    assertThat(
            SinkHarness.failure(IcebergCodes.UNMAINTAINED, () -> MaintenanceHarness.expire(run, 1)))
        .contains("snapshot " + ours);
    SinkHarness.failure(IcebergCodes.UNMAINTAINED, () -> MaintenanceHarness.compact(run));
  }

  @Test
  void leavesTheHistoryOfATableThatIsNotOursUnlessAsked() {
    otherTool.lake.create(
        IcebergTestPlans.TARGET,
        ColumnFieldMapping.newSchema(run.schema),
        PartitionSpec.unpartitioned(),
        Map.of());
    run.copy(ROWS);
    update("later");

    SinkHarness.failure(
        SinkCodes.MAINTENANCE_DEFERRED,
        () ->
            MaintenanceHarness.runTask(
                run,
                new MaintenanceTask.Expiry(
                    MaintenanceHarness.WEEK, 1, Duration.ofMillis(1), true)));
    otherTool.table().updateProperties().set("gc.enabled", "false").commit();
    SinkHarness.failure(MaintenanceCodes.SHARED_FILES, () -> MaintenanceHarness.expire(run, 1));
    otherTool.table().updateProperties().remove("gc.enabled").commit();
    MaintenanceHarness.expire(run, 1);
    assertThat(otherTool.table().snapshots()).hasSize(1);
  }

  @Test
  void commitsToALongHistoryAndWorksItOffInSeveralCommits() {
    run.copy(ROWS);
    TableOperations table = otherTool.table().operations();
    TableMetadata base = table.current();
    TableMetadata.Builder longer = TableMetadata.buildFrom(base);
    Snapshot head = base.currentSnapshot();
    for (long id = 1; id <= 5_200; id++) {
      String json =
          """
          {"snapshot-id": %d, "parent-snapshot-id": %d, "sequence-number": %d, "timestamp-ms": %d,
           "summary": {"operation": "replace", "cdc.position": "0/2"}, "manifest-list": "%s"}"""
              .formatted(
                  id,
                  head.snapshotId(),
                  head.sequenceNumber() + 1,
                  head.timestampMillis(),
                  head.manifestListLocation());
      head = SnapshotParser.fromJson(json);
      longer.setBranchSnapshot(head, SnapshotRef.MAIN_BRANCH);
    }
    table.commit(base, longer.build());
    update("first");
    update("second");
    MaintenanceHarness.compact(run);

    assertThat(MaintenanceHarness.expire(run, 1).get("snapshots_removed_total"))
        .isGreaterThan(5_200);
    assertThat(otherTool.table().snapshots()).hasSize(1);
    assertThat(otherTool.rows()).containsExactlyInAnyOrder(TestRows.row(1L, "second"), ROWS.get(1));
    assertNoFileIsMissingOrLeft();
  }

  @Test
  void manifestsAndMetadataFilesStayBounded() {
    run.copy(ROWS);
    for (long key = 3; key < 120; key++) {
      run.change(List.of(TestRows.row(key, "new"), TestRows.row(key - 1, "changed")), List.of());
    }
    MaintenanceHarness.expire(run, 1);

    Table table = otherTool.table();
    assertThat(table.currentSnapshot().allManifests(table.io()).size()).isLessThanOrEqualTo(64);
    assertThat(MaintenanceHarness.onDisk(table, "metadata"))
        .filteredOn(name -> name.endsWith(".json"))
        .hasSize(51);
    assertNoFileIsMissingOrLeft();
  }

  private long update(String text) {
    return Long.parseLong(run.change(List.of(TestRows.row(1L, text)), List.of()).snapshot());
  }

  private void assertNoFileIsMissingOrLeft() {
    MaintenanceHarness.assertNoFileIsMissingOrLeft(otherTool.table());
  }
}
