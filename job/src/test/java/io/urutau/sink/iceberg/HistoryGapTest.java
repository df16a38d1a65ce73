package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.SinkPlan;
import io.urutau.sink.Rows;
import io.urutau.sink.Run;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryGapTest {
  private static final List<List<Object>> ROWS = List.of(Rows.row(1L, "one"), Rows.row(2L, "two"));

  @TempDir Path folder;

  @Test
  void stopsAtAnExpiredUpdateThatLeftTheNumberOfRows() {
    SinkPlan plan = Plans.sqlite(folder, 2);
    try (Run run = Plans.run(plan, folder).copy(ROWS);
        Outsider outsider = new Outsider(plan)) {
      long ours = outsider.table().currentSnapshot().snapshotId();
      outsider.upsert("theirs", List.of(2L), List.of(2L));
      outsider.compact();
      outsider.expire();

      assertThat(Run.failure(IcebergCodes.FOREIGN_WRITE, run::look))
          .contains("changed their values", Long.toString(ours));
      Run.failure(IcebergCodes.FOREIGN_WRITE, () -> run.change(List.of(), List.of(ROWS.get(0))));
      Run.failure(IcebergCodes.UNMAINTAINED, () -> Care.expire(run, 1));

      outsider.table().manageSnapshots().setCurrentSnapshot(ours).commit();
      run.resume().change(List.of(), List.of(ROWS.get(0)));
      assertThat(outsider.rows()).containsExactly(ROWS.get(1));
    }
  }
}
