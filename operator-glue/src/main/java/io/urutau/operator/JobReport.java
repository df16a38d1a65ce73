package io.urutau.operator;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a running job says about itself, and Flink does not know.
 *
 * @param problems each with its code, in one line; empty if the job has none
 * @param lastError the error that ended the run before this one
 */
record JobReport(
    @Nullable String runId,
    boolean healthy,
    String problems,
    CdcPipelineStatus.TableCounts tables,
    CdcPipelineStatus.@Nullable LastError lastError) {

  /** Reads the job's answer to {@code GET /api/v1/pipeline}. */
  static JobReport of(JsonNode pipeline) {
    JsonNode states = pipeline.path("table_states");
    JsonNode ended = pipeline.path("last_error");
    return new JobReport(
        pipeline.path("run_id").textValue(),
        pipeline.path("status").asText().equals("healthy"),
        pipeline
            .path("problems")
            .valueStream()
            .map(JobReport::problem)
            .collect(Collectors.joining("; ")),
        new CdcPipelineStatus.TableCounts(
            pipeline.path("tables").asInt(),
            states.path("failed").asInt(),
            states.path("paused").asInt(),
            states.path("source dropped").asInt(),
            pipeline.path("skipped_tables").asInt(),
            pipeline.path("held_log_bytes").asLong(),
            stopped(pipeline)),
        ended.isObject()
            ? new CdcPipelineStatus.LastError(
                ended.path("run").asText(),
                ended.at("/error/code").asText(),
                ended.at("/error/message").asText(),
                ended.path("at").asText())
            : null);
  }

  private static String problem(JsonNode group) {
    int others = group.path("count").asInt() - 1;
    return "code=%s %s%s"
        .formatted(
            group.path("code").asText(),
            group.path("message").asText(),
            others > 0 ? " (and " + others + " more)" : "");
  }

  private static List<CdcPipelineStatus.StoppedTable> stopped(JsonNode pipeline) {
    List<CdcPipelineStatus.StoppedTable> tables = new ArrayList<>();
    for (JsonNode name : pipeline.path("failed_tables")) {
      tables.add(
          new CdcPipelineStatus.StoppedTable(name.asText(), "failed", codeOf(name, pipeline)));
    }
    for (JsonNode name : pipeline.path("paused_tables")) {
      tables.add(new CdcPipelineStatus.StoppedTable(name.asText(), "paused", null));
    }
    for (JsonNode name : pipeline.path("source_dropped_tables")) {
      tables.add(new CdcPipelineStatus.StoppedTable(name.asText(), "source dropped", null));
    }
    for (JsonNode match : pipeline.path("skipped")) {
      tables.add(
          new CdcPipelineStatus.StoppedTable(
              match.path("source").asText(), "skipped", match.at("/error/code").textValue()));
    }
    return tables;
  }

  /** Returns null if the table is not among those that a group of like problems names. */
  private static @Nullable String codeOf(JsonNode table, JsonNode pipeline) {
    return pipeline
        .path("problems")
        .valueStream()
        .filter(group -> group.path("topic").asText().equals("table"))
        .filter(group -> group.path("tables").valueStream().anyMatch(table::equals))
        .map(group -> group.path("code").asText())
        .findFirst()
        .orElse(null);
  }
}
