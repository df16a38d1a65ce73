package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.cli.Embedded;
import io.urutau.lake.LakeClient;
import io.urutau.lake.LakeSettings;
import io.urutau.plan.TableName;
import io.urutau.testing.ChildProcess;
import io.urutau.testing.servers.ImitatedCatalog;
import io.urutau.testing.servers.MinioServer;
import io.urutau.testing.servers.TestCatalog;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.relocated.com.google.common.collect.Streams;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whole pipelines into REST services. */
class CatalogServicesTest {
  @TempDir Path folder;

  static List<TestCatalog> catalogs() {
    return TestCatalog.chosen();
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("catalogs")
  void aRunThatIsKilledDuringCommitsAndMaintenanceLosesNothing(TestCatalog catalog) {
    try (TestPipeline mirror =
            new TestPipeline(SqlEngine.POSTGRES, folder)
                .commitInterval("1s")
                .into(catalog.address());
        BankWorkload bank = new BankWorkload(mirror, 1_000);
        LakeClient lake = readBack(mirror)) {
      mirror.sinkKeys.put(
          "maintenance", Map.of("compaction", Map.of("interval", "1s", "minInputFiles", 2)));
      mirror.topLevelKeys.put("onTableError", "stop");
      assertThat(new InProcessCommands(mirror).expect(0, "check")).doesNotContain("URU076");
      List<String> opens =
          ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
              .filter(option -> option.startsWith("--add-opens"))
              .toList();
      for (int kills = 0; kills < 2; kills++) {
        Set<Long> compactions = compactions(lake);
        try (ChildProcess run =
            ChildProcess.start(
                "urutau", ChildProcess.java(opens, Embedded.class, "run", "-f", mirror.file()))) {
          run.awaitWhileAlive(
              "compact",
              () ->
                  !compactions.containsAll(compactions(lake))
                      && mirror.state("accounts").published() != null);
          run.kill();
          assertThat(run.output()).doesNotContain("ERROR", "URU0341", "Exception");
        }
        bank.assertEverySnapshotIsWhole();
      }
      bank.stop();
      mirror.catchUp();
      new InProcessCommands(mirror).expect(0, "maintain");
      new InProcessCommands(mirror).expect(0, "verify");
      mirror.assertAllEqual();
    }
  }

  @Test
  void aForbiddenNameIsRefusedAtTheStartAndNewTablesGoToTheLocation() {
    try (ImitatedCatalog glue = new ImitatedCatalog(TestCatalog.GLUE);
        TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder).into(glue.address());
        LakeClient lake = readBack(mirror.table("t", "primaryKey: [id], target: lake.Orders"))) {
      String location = MinioServer.shared().newWarehouse();
      mirror.sinkKeys.put("location", location);
      mirror.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      assertThatThrownBy(mirror::catchUp).hasMessageContaining("URU0360");
      assertThat(mirror.record()).isNull();

      mirror.table("t", "primaryKey: [id]").catchUp();
      mirror.assertAllEqual();
      assertThat(lake.load(new TableName("lake", "t")).orElseThrow().location())
          .isEqualTo(location + "/lake/t");
    }
  }

  private static Set<Long> compactions(LakeClient lake) {
    return lake.load(new TableName("lake", "journal")).stream()
        .flatMap(table -> Streams.stream(table.snapshots()))
        .filter(snapshot -> snapshot.operation().equals(DataOperations.REPLACE))
        .map(Snapshot::snapshotId)
        .collect(Collectors.toSet());
  }

  /**
   * The rows are read by Iceberg's own reader, with the storage access that the sink's client gets.
   */
  private static LakeClient readBack(TestPipeline mirror) {
    LakeClient lake = new LakeClient(mirror.plan().sink().settings(LakeSettings.class));
    mirror.readWith(new LakeReader(name -> lake.load(new TableName("lake", name)).orElseThrow()));
    return lake;
  }
}
