package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.cluster.FlinkCluster;
import io.urutau.testing.cluster.Launcher;
import io.urutau.testing.servers.KafkaServer;
import io.urutau.testing.servers.MinioServer;
import io.urutau.testing.servers.RestCatalogServer;
import io.urutau.testing.servers.SchemaRegistry;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The jar under {@code flink run}, on separate processes, through a REST catalog to S3. */
class ClusterIT {
  private static final List<String> PGBENCH =
      List.of(
          "lake.pgbench_accounts",
          "lake.pgbench_branches",
          "lake.pgbench_tellers",
          "lake.pgbench_history");

  @TempDir Path folder;

  @Test
  void pgbenchIsMirroredThroughAKilledWorkerAResubmissionAndStoppedTables() throws IOException {
    try (RestCatalogServer server = RestCatalogServer.start(MinioServer.shared());
        var client = server.connect();
        TestPipeline mirror =
            new TestPipeline(SqlEngine.POSTGRES, folder).into(server, client).commitInterval("1s");
        FlinkCluster flink = FlinkCluster.start();
        PgbenchWorkload pgbench = new PgbenchWorkload(mirror.source)) {
      // As on a managed server: an administrator publishes, and our account owns nothing.
      mirror.source.execute(
          "ALTER TABLE pgbench_history REPLICA IDENTITY FULL",
          "CREATE TABLE prices (id int PRIMARY KEY, total numeric(9, 2))",
          "CREATE PUBLICATION bench FOR TABLE prices,"
              + " pgbench_accounts, pgbench_branches, pgbench_tellers, pgbench_history");
      mirror.sourceKeys.put("uri", mirror.source.readerUri());
      mirror.sourceKeys.put("publication", "bench");
      mirror.sinkKeys.put(
          "maintenance",
          Map.of(
              "compaction",
              Map.of("interval", "5s"),
              "snapshotExpiry",
              Map.of("interval", "5s", "maxAge", "10s")));
      mirror.table("pgbench_accounts", "primaryKey: [aid], workers: {number: 2}");
      mirror.table("pgbench_branches", "primaryKey: [bid]");
      mirror.table("pgbench_tellers", "primaryKey: [tid]");
      mirror.table("pgbench_history", "writeMode: append");
      mirror.table("prices", "primaryKey: [id]");
      pgbench.start();

      String job = flink.runDetached(Launcher.jar(), "-f", mirror.file());
      awaitNewCommits(mirror, PGBENCH);
      JsonNode shown = flink.get("/jobs/" + job);
      assertThat(shown.get("name").asText()).isEqualTo(mirror.name());
      assertThat(shown.get("vertices").findValuesAsText("name"))
          .containsExactly(
              "Source: Read the log, copy tables from postgres -> hand over",
              "Fold changes by key, write files",
              "Commit rows and position to iceberg+rest",
              "Compact files, expire snapshots, clean up");
      awaitMaintenance(flink, job, shown.get("vertices").get(2).get("id").asText());

      flink.killTaskManager();
      flink.startTaskManager();
      awaitNewCommits(mirror, PGBENCH);
      String pages =
          shown
              + ""
              + flink.get("/jobs/" + job + "/config")
              + flink.get("/jobs/" + job + "/exceptions");
      flink.cancel(job);

      job = flink.runDetached(Launcher.jar(), "-f", mirror.file());
      awaitNewCommits(mirror, PGBENCH);
      failPauseAndGoOn(mirror);
      assertThat(flink.state(job)).isEqualTo("RUNNING");
      pgbench.stop();
      flink.run(Launcher.jar(), "-f", mirror.file(), "--until-caught-up").awaitSuccess();

      flink.awaitState(job, "FAILED");
      mirror.assertAllEqual();
      assertThat(pages + flink.logs())
          .doesNotContain(
              TestDatabase.PASSWORD, RestCatalogServer.CLIENT_SECRET, MinioServer.SECRET_KEY);
      assertJobsAreUnloaded(flink);
    }
  }

  @Test
  void mysqlIsMirroredAndAnErrorReachesTheClientAsOneLine() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.MYSQL, folder);
        FlinkCluster flink = FlinkCluster.start()) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1)");
      String file = mirror.table("t", "primaryKey: [id]").file();
      flink.run(Launcher.jar(), "-f", file, "--until-caught-up").awaitSuccess();
      mirror.source.execute("CREATE INDEX by_n ON t (n)", "UPDATE t SET n = 2");
      flink.run(Launcher.jar(), "-f", file, "--until-caught-up").awaitSuccess();
      mirror.assertAllEqual();

      mirror.source.executeAsAdmin("SET binlog_row_image = MINIMAL", "UPDATE t SET n = 3");
      // By default the table would be repaired.
      mirror.topLevelKeys.put("onTableError", "stop");
      ChildProcess client = flink.run(Launcher.jar(), "-f", mirror.file(), "--until-caught-up");

      assertThat(client.awaitExit()).isEqualTo(1);
      assertThat(client.stderr())
          .contains("error: code=URU", "binlog_row_image")
          .doesNotContain("\tat ");
    }
  }

  /** A login by SCRAM goes through a provider that the JVM keeps, whichever job brought it. */
  @Test
  void eachOfSeveralJobsLogsInToKafkaAndWritesToClickHouse() {
    KafkaServer kafka = KafkaServer.shared();
    SchemaRegistry registry = SchemaRegistry.shared();
    TestPipeline mirror =
        TestSink.CLICKHOUSE.of(TestPipeline.ofTopics(folder)).table("t", "writeMode: append");
    mirror.sourceKeys.putAll(
        Map.of(
            "uri",
            kafka.secureAddress(),
            "format",
            "avro",
            "schemaRegistry",
            registry.uri(),
            "kafka",
            Map.of(
                "tls",
                Map.of("ca", kafka.authority().toString()),
                "sasl",
                Map.of(
                    "mechanism",
                    "scram-sha-512",
                    "username",
                    KafkaServer.USER,
                    "password",
                    KafkaServer.PASSWORD))));
    String topic = kafka.create(mirror.topic("t"), 2);
    try (FlinkCluster flink = FlinkCluster.start()) {
      for (int job = 1; job <= 3; job++) {
        kafka.send(
            new ProducerRecord<>(
                topic,
                registry.message(
                    "{'type':'record','name':'T','fields':[{'name':'n','type':'int'}]}",
                    "{'n':" + job + "}")));
        flink.run(Launcher.jar(), "-f", mirror.file(), "--until-caught-up").awaitSuccess();
      }

      assertThat(TestSink.CLICKHOUSE.rows(mirror, "t", false, "n")).containsExactly("1", "2", "3");
      assertThat(flink.logs()).doesNotContain("s3cret");
      assertJobsAreUnloaded(flink);
    }
  }

  private static void assertJobsAreUnloaded(FlinkCluster flink) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(flink.threads())
                    .contains("main")
                    .doesNotContain("urutau-janitor", "idle-connection-reaper")
                    .doesNotContain("StatisticsDataReferenceCleaner", "response-input-stream"));
    // Three jobs have run. Until the next one, two caches of the JDK's can each hold one.
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(flink.loadedJobs()).allMatch(jobs -> jobs < 3));
  }

  /** Flink's own registry has the figures. */
  private static void awaitMaintenance(FlinkCluster flink, String job, String task) {
    String metrics = "/jobs/" + job + "/vertices/" + task + "/metrics";
    for (String name :
        List.of("compaction_files_removed_total", "snapshot_expiry_snapshots_removed_total")) {
      await()
          .atMost(Duration.ofMinutes(3))
          .pollInterval(Duration.ofSeconds(1))
          .until(
              () ->
                  flink.get(metrics).findValuesAsText("id").stream()
                      .filter(id -> id.endsWith("pgbench_tellers.urutau_iceberg_" + name))
                      .map(
                          id ->
                              flink.get(
                                  metrics
                                      + "?get="
                                      + URLEncoder.encode(id, StandardCharsets.UTF_8)))
                      .anyMatch(answer -> answer.findPath("value").asLong() > 0));
    }
  }

  /** One table fails and heals, and another is paused and unpaused, while pgbench writes. */
  private static void failPauseAndGoOn(TestPipeline mirror) {
    InProcessCommands console = new InProcessCommands(mirror);
    mirror.source.execute("INSERT INTO prices VALUES (1, 'NaN'), (2, 2)");
    console.expect(0, "pause", "pgbench_history");
    awaitPhase(mirror, "prices", TablePhase.FAILED);
    awaitPhase(mirror, "pgbench_history", TablePhase.PAUSED);
    awaitNewCommits(mirror, PGBENCH.subList(0, 3));
    assertThat(console.expect(0, "status"))
        .containsPattern("lake.prices: failed since .* of log\\R +code=URU0017")
        .containsPattern("lake.pgbench_history: paused since .* of log");
    assertThat(mirror.lake().rows("prices")).isEmpty();

    mirror.source.execute("UPDATE prices SET total = 1 WHERE id = 1");
    console.expect(0, "unpause", "pgbench_history");
    awaitPhase(mirror, "prices", TablePhase.STREAMING);
    awaitPhase(mirror, "pgbench_history", TablePhase.STREAMING);
    mirror.assertEqual("prices");
  }

  private static void awaitPhase(TestPipeline mirror, String table, TablePhase phase) {
    await()
        .atMost(Duration.ofMinutes(3))
        .untilAsserted(() -> assertThat(mirror.phase(table)).as(table).isEqualTo(phase));
  }

  private static void awaitNewCommits(TestPipeline mirror, List<String> targets) {
    Map<String, Long> first = new HashMap<>();
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(1))
        .ignoreExceptions()
        .until(
            () -> {
              Map<String, PipelineRecord.RecordedTable> marks = mirror.record().progress().tables();
              marks.forEach((table, mark) -> first.putIfAbsent(table, mark.sequence()));
              return targets.stream()
                  .allMatch(
                      target ->
                          marks.containsKey(target)
                              && marks.get(target).snapshot() != null
                              && marks.get(target).sequence() > first.get(target) + 1);
            });
  }
}
