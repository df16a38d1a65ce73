package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.SinkPlan;
import io.urutau.plan.TagSchedule;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TestRows;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IcebergTagsTest {
  private static final List<Object> ONE = TestRows.row(1L, "one");
  private static final List<Object> TWO = TestRows.row(2L, "two");
  private static final List<Object> THREE = TestRows.row(3L, "three");

  @TempDir Path folder;
  private SinkHarness run;
  private ExternalIcebergClient otherTool;
  private IcebergTags tags;

  @BeforeEach
  void open() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    run = IcebergTestPlans.run(plan, folder).copy(List.of(ONE));
    otherTool = new ExternalIcebergClient(plan);
    tags =
        new IcebergTags(
            otherTool.lake,
            "orders",
            IcebergTestPlans.TARGET,
            new TagSchedule(Duration.ofHours(1), 2),
            folder);
  }

  @AfterEach
  void close() {
    run.close();
    otherTool.close();
  }

  @Test
  void aTagKeepsItsRowsThroughLaterCommitsAndMaintenanceAndNeverMoves() {
    StoredTable recorded = run.change(List.of(TWO), List.of());
    StoredTable later = run.change(List.of(THREE), List.of(ONE));
    tag(1, recorded, null);
    tag(1, later, null);
    run.change(List.of(), List.of(TWO));
    MaintenanceHarness.compact(run);
    MaintenanceHarness.expire(run, 1);

    assertThat(rowsAt(1)).containsExactlyInAnyOrder(ONE, TWO);
    assertThat(otherTool.rows()).containsExactly(THREE);
  }

  @Test
  void oldTagsGoExceptTheLastCompleteOneAndThoseOfUsers() {
    StoredTable recorded = run.change(List.of(TWO), List.of());
    otherTool
        .table()
        .manageSnapshots()
        .createTag("at_year_end", Long.parseLong(recorded.snapshot()))
        .commit();
    tag(1, recorded, null);
    tag(2, recorded, name(1));
    tag(3, recorded, name(1));
    assertThat(tags.list(run.route)).containsExactly(name(1), name(3));

    tag(4, recorded, name(3));
    tags.check();
    assertThat(otherTool.table().refs()).containsOnlyKeys("main", "at_year_end", name(3), name(4));
  }

  @Test
  void aCompactionStandsInForAnExpiredSnapshotOnlyWhileTheTableIsIdle() {
    StoredTable recorded = run.change(List.of(TWO), List.of());
    MaintenanceHarness.compact(run);
    MaintenanceHarness.expire(run, 1);
    assertThat(otherTool.table().snapshot(Long.parseLong(recorded.snapshot()))).isNull();
    tag(1, recorded, null);
    assertThat(rowsAt(1)).containsExactlyInAnyOrder(ONE, TWO);

    run.change(List.of(THREE), List.of());
    SinkHarness.failure(SinkCodes.TAG_TOO_LATE, () -> tag(2, recorded, null));
    assertThat(tags.list(run.route)).containsExactly(name(1));
  }

  @Test
  void anIdleTablesNewTagDoesNotKeepWhatItsCompactionErased() {
    StoredTable recorded = run.change(List.of(TWO), List.of(ONE));
    run.change(List.of(THREE), List.of());
    tag(1, recorded, null);
    assertThat(rowsAt(1)).containsExactly(TWO);

    recorded = run.change(List.of(ONE), List.of());
    MaintenanceHarness.compact(run);
    tag(2, recorded, null);
    assertThat(otherTool.table().snapshot(name(2)).operation()).isEqualTo(DataOperations.REPLACE);
  }

  @Test
  void anotherWritersRowsAreNeverTagged() {
    StoredTable recorded = run.change(List.of(TWO), List.of());
    MaintenanceHarness.compact(run);
    MaintenanceHarness.expire(run, 1);
    otherTool.append(9, "nine");

    SinkHarness.failure(SinkCodes.TAG_TOO_LATE, () -> tag(1, recorded, null));
    assertThat(tags.list(run.route)).isEmpty();
  }

  private void tag(int hour, StoredTable recorded, String spared) {
    tags.add(
        new ConsistentTags.TagRequest(
            run.route, name(hour), recorded.snapshot(), recorded.state(), spared));
  }

  private List<List<Object>> rowsAt(int hour) {
    Table table = otherTool.table();
    return ExternalIcebergClient.rows(
        IcebergGenerics.read(table).useSnapshot(table.snapshot(name(hour)).snapshotId()));
  }

  private static String name(int hour) {
    return "at_20260301_0" + hour + "0000";
  }
}
