package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.testing.ChildProcess;
import io.urutau.testing.cluster.FlinkCluster;
import io.urutau.testing.cluster.Launcher;
import io.urutau.testing.servers.AzuriteServer;
import io.urutau.testing.servers.FakeGcs;
import io.urutau.testing.servers.HiveMetastoreServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.ResolvingFileIO;
import org.apache.iceberg.relocated.com.google.common.collect.Streams;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged product on the catalog and the stores whose clients are in the sdk folder. */
class SdkJarsIT {
  @TempDir Path folder;

  /** One job needs three jars: its catalog is Hive, its rows are in Azure, its metadata in GCS. */
  @Test
  void aClusterNamesTheJarThatItLacksAndIsSentThoseOfTheFlag() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder);
        FlinkCluster flink = FlinkCluster.start()) {
      Map<String, String> properties =
          new HashMap<>(HiveMetastoreServer.shared().newCatalog(folder));
      properties.putAll(AzuriteServer.shared().fileIoProperties());
      properties.putAll(FakeGcs.shared().fileIoProperties());
      intoHive(mirror, properties);
      mirror.sinkKeys.put(
          "tableProperties",
          Map.of(
              "write.data.path",
              AzuriteServer.shared().newWarehouse(),
              "write.metadata.path",
              FakeGcs.shared().newWarehouse()));
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, gone text, n int)",
          "INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2)");
      String file = mirror.table("t", "primaryKey: [id]").file();

      ChildProcess without = flink.run(Launcher.jar(), "-f", file);
      assertThat(without.awaitExit()).isEqualTo(1);
      assertThat(without.stderr()).contains("code=URU0069", "--sdk FOLDER/urutau-hive.jar");

      List<String> arguments = new ArrayList<>(List.of("-f", file));
      for (String sdk : List.of("hive", "azure", "gcs")) {
        arguments.addAll(
            List.of("--sdk", Launcher.sdkFolder().resolve("urutau-" + sdk + ".jar").toString()));
      }
      ChildProcess client = flink.run(Launcher.jar(), arguments.toArray(String[]::new));
      awaitEqual(client, mirror);
      mirror.source.execute("ALTER TABLE t DROP COLUMN gone", "UPDATE t SET n = 3 WHERE id = 1");
      awaitEqual(client, mirror);

      assertThat(mirror.lake().files("t").keySet())
          .isNotEmpty()
          .allMatch(name -> name.startsWith("abfss://"));
      assertThat(mirror.lake().table("t").currentSnapshot().manifestListLocation())
          .startsWith("gs://");
      assertThat(Launcher.start("status", "-f", file).awaitSuccess().stdout()).contains("lake.t");
      assertThat(flink.logs()).doesNotContain(AzuriteServer.KEY, FakeGcs.TOKEN);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"hive", "azure", "gcs"})
  @EnabledIfSystemProperty(named = "allStores", matches = ".*", disabledReason = "add -DallStores")
  void everySnapshotIsWholeThroughKillsAndMaintenance(String lake) {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder);
        BankWorkload bank = new BankWorkload(mirror, 2_000)) {
      switch (lake) {
        case "hive" -> {
          intoHive(mirror, HiveMetastoreServer.shared().newCatalog(folder));
          // A killed run would leave its lock behind until the metastore's timeout.
          mirror.sinkKeys.put("tableProperties", Map.of("engine.hive.lock-enabled", "false"));
        }
        case "azure" ->
            into(
                mirror,
                "jdbc",
                AzuriteServer.shared().newWarehouse(),
                AzuriteServer.shared().fileIoProperties());
        default ->
            into(
                mirror,
                "jdbc",
                FakeGcs.shared().newWarehouse(),
                FakeGcs.shared().fileIoProperties());
      }
      mirror.sinkKeys.put(
          "maintenance",
          Map.of(
              "compaction",
              Map.of("interval", "1s", "minInputFiles", 2),
              "snapshotExpiry",
              Map.of("interval", "1s", "maxAge", "20s"),
              "orphanCleanup",
              Map.of("interval", "2s")));
      String file = mirror.commitInterval("500ms").file();
      for (int kills = 0; kills < 3; kills++) {
        long since = System.currentTimeMillis();
        try (ChildProcess run = Launcher.start("-f", file)) {
          run.awaitWhileAlive(
              "compact",
              () ->
                  mirror.state("accounts").published() != null
                      && Streams.stream(mirror.lake().table("journal").snapshots())
                          .anyMatch(
                              snapshot ->
                                  snapshot.operation().equals("replace")
                                      && snapshot.timestampMillis() > since));
          run.kill();
          assertThat(run.output()).doesNotContain("code=URU03");
        }
      }
      bank.stop();
      Launcher.start("-f", file, "--until-caught-up").awaitSuccess();

      mirror.assertAllEqual();
      bank.assertEverySnapshotIsWhole();
    }
  }

  private static void awaitEqual(ChildProcess client, TestPipeline mirror) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(500))
        .ignoreExceptions()
        .failFast(() -> assertThat(client.isAlive()).as(client::output).isTrue())
        .untilAsserted(mirror::assertAllEqual);
  }

  private void intoHive(TestPipeline mirror, Map<String, String> properties) {
    mirror.sinkKeys.put("uri", HiveMetastoreServer.shared().uri());
    into(mirror, "hive", folder.resolve("warehouse").toString(), properties);
  }

  /** Has the test read the lake with Iceberg's own catalog and FileIO. */
  private static void into(
      TestPipeline mirror, String type, String warehouse, Map<String, String> properties) {
    mirror.sinkKeys.putAll(
        Map.of("type", "iceberg+" + type, "warehouse", warehouse, "properties", properties));
    Map<String, String> client = new HashMap<>(properties);
    client.putAll(
        Map.of(
            "type",
            type,
            "uri",
            (String) mirror.sinkKeys.get("uri"),
            "warehouse",
            warehouse,
            "io-impl",
            ResolvingFileIO.class.getName()));
    Configuration hadoop = new Configuration();
    properties.forEach(hadoop::set);
    mirror.readWith(LakeReader.in(CatalogUtil.buildIcebergCatalog("urutau", client, hadoop)));
  }
}
