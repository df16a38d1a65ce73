package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.engine.MonitoringSettings;
import io.urutau.engine.PipelineRun;
import io.urutau.testing.TcpRelay;
import io.urutau.testing.servers.MinioServer;
import io.urutau.testing.servers.RestCatalogServer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks what the coordinator's HTTP server reports about a running pipeline. */
class MonitoringTest {
  private final ApiClient api = new ApiClient();

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void theWorkersFiguresAreAddedUp(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      String never = engine == SqlEngine.POSTGRES ? "'infinity'" : "'0000-00-00'";
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, day date, spare int)",
          "INSERT INTO t (id) VALUES (1), (2), (3)",
          "CREATE TABLE trail (id int PRIMARY KEY)");
      mirror
          .table("t", "primaryKey: [id], workers: {number: 2}")
          .table("trail", "writeMode: append, onDelete: skip");
      try (TestJob job = api.start(mirror)) {
        mirror.source.execute(
            engine == SqlEngine.MYSQL ? "SET sql_mode = ''" : "SELECT 1",
            "UPDATE t SET day = " + never + " WHERE id = 1",
            "DELETE FROM t WHERE id = 2",
            "INSERT INTO trail VALUES (1), (2)",
            "DELETE FROM trail WHERE id = 1",
            "TRUNCATE trail",
            "ALTER TABLE t DROP COLUMN spare");

        job.awaitThat(
            () ->
                assertThat(api.metrics())
                    .containsEntry(
                        "urutau_worker_rows_written_total{op=\"copy\",table=\"lake.t\"}", 3.0)
                    .containsEntry(
                        "urutau_worker_rows_written_total{op=\"upsert\",table=\"lake.t\"}", 1.0)
                    .containsEntry(
                        "urutau_worker_rows_written_total{op=\"delete\",table=\"lake.t\"}", 1.0)
                    .containsEntry(
                        "urutau_worker_rows_written_total{op=\"append\",table=\"lake.trail\"}", 2.0)
                    .containsEntry(
                        "urutau_worker_position_deletes_written_total{table=\"lake.t\"}", 2.0)
                    .containsEntry("urutau_worker_deletes_dropped_total{table=\"lake.trail\"}", 1.0)
                    .containsEntry(
                        "urutau_worker_values_replaced_total{column=\"day\",reason=\"no_equal\",table=\"lake.t\"}",
                        1.0)
                    .containsEntry("urutau_source_truncates_total{table=\"lake.trail\"}", 1.0)
                    .containsEntry(
                        "urutau_source_destructive_ddl_total{kind=\"drop_column\",table=\"lake.t\"}",
                        1.0)
                    .containsEntry("urutau_coordinator_events_decoded_total", 5.0)
                    .containsEntry("urutau_coordinator_lag_seconds{table=\"lake.t\"}", 0.0)
                    .containsEntry("urutau_coordinator_pending_batches{table=\"lake.t\"}", 0.0)
                    .containsEntry("urutau_worker_snapshot_progress_ratio{table=\"lake.t\"}", 1.0)
                    .containsEntry("urutau_iceberg_compaction_bytes_before{table=\"lake.t\"}", 0.0)
                    .containsKeys(
                        "urutau_source_retained_log_bytes",
                        "urutau_coordinator_confirmed_position_age_seconds"));

        Map<String, Double> metrics = api.metrics();
        assertThat(
                metrics.get(
                    "urutau_worker_commit_duration_seconds_bucket{table=\"lake.t\",le=\"+Inf\"}"))
            .isPositive()
            .isEqualTo(metrics.get("urutau_coordinator_commits_total{table=\"lake.t\"}"));
        JsonNode table = api.get("tables/lake.t");
        assertThat(table.get("rows_total").asLong()).isEqualTo(5);
        assertThat(table.fieldNames())
            .toIterable()
            .contains(
                "source",
                "target",
                "write_mode",
                "position",
                "lag_s",
                "rows_rate",
                "commits",
                "commit_failures",
                "commit_latency_ms",
                "equality_deletes",
                "deletes_dropped",
                "snapshot_progress");
        assertThat(table.at("/maintenance/expiry").fieldNames())
            .toIterable()
            .containsExactly("runs", "last_run", "snapshots_removed");
        String worker = mirror.name() + "-lake.t-1";
        assertThat(api.get("workers/" + worker).get("status").asText()).isEqualTo("streaming");
        assertThat(
                ApiClient.json(api.send(api.request("/statusz")))
                    .at("/workers/" + worker)
                    .fieldNames())
            .toIterable()
            .containsExactly("phase", "epoch", "attached", "inflight_bytes", "committed");
        assertThat(
                api.get("events?type=URU0026&worker=" + mirror.name() + "-lake.t-0")
                    .findValuesAsText("column"))
            .containsExactly("day");
        assertThat(api.get("logs?level=warn").findValuesAsText("level")).containsOnly("WARN");
        assertThat(api.get("history?table=lake.t&window=5m").get("points")).isNotEmpty();
      }
    }
  }

  @Test
  void failedAndPausedTablesAndThePreviousRunsErrorAreReported() {
    try (TestPipeline mirror =
        ApiClient.pipelineOfOneTable(folder).table("bad", "primaryKey: [id]")) {
      mirror.source.execute("CREATE TABLE bad (id int PRIMARY KEY, total numeric(9, 2))");
      mirror.catchUp();
      mirror.source.execute("INSERT INTO bad VALUES (7, 'NaN')");
      assertThatThrownBy(mirror::catchUp).hasMessageContaining("URU0017");
      double ended = (double) mirror.record().lastError().at().getEpochSecond();
      String paused = "urutau_coordinator_table_state{state=\"paused\",table=\"lake.t\"}";
      String held = "urutau_coordinator_held_log_bytes{table=\"lake.t\"}";

      try (TestJob job = TestJob.start(api.serving(mirror.run(false, 0, 0)))) {
        job.awaitThat(() -> assertThat(api.problems()).containsExactly("URU0017"));
        api.act("pause/lake.t");
        job.awaitThat(
            () -> {
              mirror.source.execute("UPDATE t SET note = note || '.'");
              assertThat(api.metrics())
                  .containsEntry(paused, 1.0)
                  .containsEntry(
                      "urutau_coordinator_table_state{state=\"failed\",table=\"lake.bad\"}", 1.0)
                  .containsEntry(
                      "urutau_coordinator_table_error{code=\"URU0017\",table=\"lake.bad\"}", 1.0)
                  .containsEntry(
                      "urutau_coordinator_previous_run_error_timestamp_seconds{code=\"URU0017\"}",
                      ended)
                  .hasEntrySatisfying(held, bytes -> assertThat(bytes).isPositive());
              JsonNode pipeline = api.get("pipeline");
              assertThat(pipeline.get("table_states")).hasToString("{\"failed\":1,\"paused\":1}");
              assertThat(api.get("tables").findValuesAsText("held_log_bytes")).doesNotContain("0");
              assertThat(pipeline.at("/last_error/error/message").asText()).contains("id=7");
            });
        assertThat(api.send(api.request("/metrics")).body()).doesNotContain("id=7");

        // An alert waits for minutes, so the figure must not drop to zero at each attempt.
        try (Stream<String> lines = api.stream()) {
          assertThat(
                  lines
                      .filter(line -> line.startsWith("data: {\"pipeline\""))
                      .peek(state -> api.act("retry/lake.bad"))
                      .limit(5)
                      .toList())
              .noneMatch(state -> state.contains("\"held_log_bytes\":0"));
        }

        api.act("unpause");
        job.awaitThat(
            () -> assertThat(api.metrics()).containsEntry(paused, 0.0).containsEntry(held, 0.0));
        job.awaitThat(() -> mirror.assertEqual("t"));
      }
    }
  }

  @Test
  void aMaintenancePassThatMeetsAnOutageIsTriedAgainAndHealthReturns() throws IOException {
    try (RestCatalogServer server = RestCatalogServer.start(MinioServer.shared());
        var client = server.connect();
        TcpRelay catalog = new TcpRelay(URI.create(server.uri()).getPort());
        TestPipeline mirror = ApiClient.pipelineOfOneTable(folder).into(server, client)) {
      mirror.sinkKeys.put("uri", catalog.through(server.uri()));
      mirror.sinkKeys.put("maintenance", Map.of("compaction", Map.of("interval", "1s")));
      String failing = "urutau_iceberg_compaction_failing{table=\"lake.t\"}";
      try (TestJob job = api.start(mirror)) {
        catalog.cut();
        job.awaitThat(
            () -> {
              assertThat(api.metrics()).containsEntry(failing, 1.0);
              assertThat(api.status()).isEqualTo("degraded");
            });

        catalog.repair();

        job.awaitThat(
            () -> {
              assertThat(api.metrics()).containsEntry(failing, 0.0);
              assertThat(api.status()).isEqualTo("healthy");
            });
      }
    }
  }

  @Test
  void aUserCanRestartAWorkerCopyAgainAndStop() throws IOException {
    try (TestPipeline mirror = ApiClient.pipelineOfOneTable(folder)) {
      PipelineRun plain = mirror.run(false, 0, 0);
      Path events = folder.resolve("events");
      PipelineRun run =
          api.serving(
              plain.with(
                  new MonitoringSettings(
                      plain.monitoring().log(),
                      null,
                      events.toString(),
                      MonitoringSettings.SupervisionLimits.DEFAULT)));
      String worker = mirror.name() + "-lake.t-0";
      try (TestJob job = api.awaitStreaming(TestJob.start(run))) {
        api.act("restart/" + worker);
        job.awaitThat(
            () -> assertThat(api.get("workers/" + worker).get("epoch").asInt()).isEqualTo(2));
        assertThat(api.metrics())
            .containsEntry(
                "urutau_coordinator_worker_resets_total{reason=\"requested\",worker=\""
                    + worker
                    + "\"}",
                1.0);

        api.act("resync/lake.t");
        job.awaitThat(() -> assertThat(api.get("events?type=snapshot_done")).hasSize(2));

        mirror.source.execute("INSERT INTO t VALUES (2, '')");
        api.act("cancel");
        job.awaitEnd();
      }
      mirror.assertAllEqual();
      Path file = events.resolve(mirror.name()).resolve(run.id()).toFile().listFiles()[0].toPath();
      await()
          .untilAsserted(
              () ->
                  assertThat(
                          new ObjectMapper()
                              .readTree("[" + String.join(",", Files.readAllLines(file)) + "]")
                              .findValuesAsText("type"))
                      .containsSubsequence(
                          "job_started",
                          "resume",
                          "snapshot_started",
                          "snapshot_done",
                          "worker_reset",
                          "action",
                          "URU0029",
                          "snapshot_done",
                          "commit",
                          "job_stopped"));
    }
  }

  @Test
  void aRunThatTakesOverGetsThePortAndTellsWhatItsSpecChanged() {
    try (TestPipeline mirror = ApiClient.pipelineOfOneTable(folder);
        TestJob old = api.start(mirror)) {
      assertThat(api.get("events?type=URU0059")).isEmpty();
      PipelineRun next =
          api.serving(mirror.table("t", "primaryKey: [id], recopy: manual").run(false, 0, 0));
      try (TestJob job = TestJob.start(next)) {
        assertThatThrownBy(old::awaitEnd).hasMessageContaining("URU0034");
        job.awaitThat(
            () -> assertThat(api.get("pipeline").get("run_id").asText()).isEqualTo(next.id()));

        assertThat(api.get("events?type=URU0047")).hasSize(1);
        assertThat(api.get("events?type=URU0059").findValuesAsText("metadata"))
            .containsExactly("recopy: auto → manual");
      }
      try (TestJob job = api.start(mirror)) {
        job.awaitThat(() -> assertThat(api.get("events?type=URU0059")).isEmpty());
      }
      assertThat(mirror.lake().table("t").properties().keySet())
          .filteredOn(name -> name.startsWith("urutau.declaration."))
          .hasSize(2);
    }
  }
}
