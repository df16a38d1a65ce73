package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.SinkPlan;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.TestRows;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What happens when another tool expires the snapshots that show what it did to a table. */
class ExpiredHistoryTest {
  private static final List<List<Object>> ROWS =
      List.of(TestRows.row(1L, "one"), TestRows.row(2L, "two"));

  @TempDir Path folder;

  private SinkHarness run;
  private ExternalIcebergClient otherTool;

  @BeforeEach
  void open() {
    SinkPlan plan = IcebergTestPlans.sqlite(folder, 2);
    run = IcebergTestPlans.run(plan, folder).copy(ROWS);
    otherTool = new ExternalIcebergClient(plan);
  }

  @AfterEach
  void close() {
    run.close();
    otherTool.close();
  }

  @Test
  void anUpdateThatLeftTheNumberOfRowsIsRepaired() {
    otherTool.upsert("theirs", List.of(2L), List.of(2L));
    otherTool.compact();
    otherTool.expire();
    MaintenanceHarness.expire(run, 1);

    SinkHarness.failure(SinkCodes.MOVED, () -> run.change(List.of(), List.of(ROWS.get(0))));
    assertThat(isUnproven()).isTrue();

    run.look().beginRepair();
    run.commit(run.next(List.of(run.write(ROWS)), List.of(), true));
    assertThat(otherTool.rows()).containsExactlyInAnyOrderElementsOf(ROWS);
    assertThat(isUnproven()).isFalse();
  }

  @Test
  void aTableThatResumesUnprovenGoesOn() {
    otherTool.compact();
    otherTool.compact();
    otherTool.expire();
    assertThat(isUnproven()).isTrue();

    run.resume().change(List.of(), List.of(ROWS.get(0)));

    assertThat(otherTool.rows()).containsExactly(ROWS.get(1));
  }

  @Test
  void aCompactionThatStartedFromTheLastCommitIsProvenByItsFiles() {
    otherTool.compact();
    otherTool.expire();

    assertThat(isUnproven()).isFalse();
  }

  @Test
  void expiryNotesThatCompactionsLeftTheRowsBeforeItRemovesThem() {
    otherTool.compact();
    otherTool.compact();
    MaintenanceHarness.expire(run, 1);
    otherTool.expire();

    assertThat(otherTool.table().snapshots()).hasSize(1);
    assertThat(isUnproven()).isFalse();
  }

  private boolean isUnproven() {
    return ((TargetLookup.Managed) run.sink.find(run.route)).unproven();
  }
}
