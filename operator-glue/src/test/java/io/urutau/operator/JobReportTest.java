package io.urutau.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.operator.CdcPipelineStatus.LastError;
import io.urutau.operator.CdcPipelineStatus.StoppedTable;
import io.urutau.operator.CdcPipelineStatus.TableCounts;
import java.util.List;
import org.junit.jupiter.api.Test;

class JobReportTest {
  @Test
  void stoppedTablesAreCountedAndNamedWithTheirCodes() throws JsonProcessingException {
    JobReport job =
        read(
            """
            {"run_id": "b", "status": "degraded", "tables": 6, "held_log_bytes": 5000000000,
             "table_states": {"failed": 2, "paused": 1, "source dropped": 1, "streaming": 2},
             "failed_tables": ["lake.a", "lake.b"], "paused_tables": ["lake.c"],
             "source_dropped_tables": ["lake.d"], "skipped_tables": 1,
             "skipped": [{"source": "other.a", "error": {"code": "URU0028"}}],
             "problems": [
               {"topic": "table", "code": "URU0017", "message": "a has NaN", "count": 2,
                "tables": ["lake.a", "lake.b"]},
               {"topic": "skipped", "code": "URU0028", "message": "a clash", "count": 0}],
             "last_error": {"run": "a", "at": "2025-03-01T08:00:00Z",
               "error": {"code": "URU0042", "message": "gave up"}}}""");

    assertThat(job.healthy()).isFalse();
    assertThat(job.problems())
        .isEqualTo("code=URU0017 a has NaN (and 1 more); code=URU0028 a clash");
    List<StoppedTable> stopped =
        List.of(
            new StoppedTable("lake.a", "failed", "URU0017"),
            new StoppedTable("lake.b", "failed", "URU0017"),
            new StoppedTable("lake.c", "paused", null),
            new StoppedTable("lake.d", "source dropped", null),
            new StoppedTable("other.a", "skipped", "URU0028"));
    assertThat(job.tables()).isEqualTo(new TableCounts(6, 2, 1, 1, 1, 5_000_000_000L, stopped));
    assertThat(job.lastError())
        .isEqualTo(new LastError("a", "URU0042", "gave up", "2025-03-01T08:00:00Z"));
  }

  @Test
  void aHealthyJobHasNothingToReport() throws JsonProcessingException {
    assertThat(
            read(
                """
                {"run_id": "a", "status": "healthy", "tables": 2, "problems": [],
                 "table_states": {"streaming": 2}, "last_error": null}"""))
        .isEqualTo(
            new JobReport("a", true, "", new TableCounts(2, 0, 0, 0, 0, 0, List.of()), null));
  }

  private static JobReport read(String json) throws JsonProcessingException {
    return JobReport.of(new ObjectMapper().readTree(json));
  }
}
