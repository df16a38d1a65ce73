package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TableName;
import io.urutau.sink.couchbase.MockedStore;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import io.urutau.testing.servers.ClickHouseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Targets that someone drops or damages fail alone, during a run and at the next start. */
class TargetFailureTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aDroppedTargetIsCopiedAgainAndADamagedOneFailsAlone(TestSink sink) throws IOException {
    try (TestPipeline mirror = sink.of(new TestPipeline(SqlEngine.POSTGRES, folder))) {
      List<String> tables = List.of("dropped", "damaged", "sound");
      for (String table : tables) {
        mirror.source.execute(
            "CREATE TABLE " + table + " (id int PRIMARY KEY)",
            "INSERT INTO " + table + " VALUES (1)");
        mirror.table(table, "primaryKey: [id]");
      }
      try (TestJob job = mirror.start()) {
        job.awaitThat(
            () ->
                assertThat(mirror.record().progress().tables().values())
                    .hasSize(3)
                    .allMatch(table -> table.snapshot() != null));
        String author = mirror.state("sound").author();
        dropAndDamage(sink, mirror);
        tables.forEach(table -> mirror.source.execute("INSERT INTO " + table + " VALUES (2)"));

        job.awaitThat(() -> assertThat(phase(mirror, "damaged")).isEqualTo(TablePhase.FAILED));
        job.awaitThat(() -> assertThat(mirror.state("dropped").published()).isNotNull());
        assertThat(sink.rows(mirror, "dropped", true, "id")).containsExactly("1", "2");
        job.awaitThat(() -> assertThat(sink.rows(mirror, "sound", true, "id")).hasSize(2));
        assertThat(mirror.state("sound").author()).as("it was never restarted").isEqualTo(author);
      }
      mirror.source.execute("INSERT INTO sound VALUES (3)");
      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> assertThat(sink.rows(mirror, "sound", true, "id")).hasSize(3));
        assertThat(phase(mirror, "damaged")).isEqualTo(TablePhase.FAILED);
      }
    }
  }

  private static TablePhase phase(TestPipeline mirror, String table) {
    return mirror.plan().routes().stream()
        .filter(route -> route.target().name().equals(table))
        .map(route -> PipelineRecord.detachedTable(mirror.record(), route))
        .filter(Objects::nonNull)
        .map(DetachedTable::phase)
        .findFirst()
        .orElse(TablePhase.STREAMING);
  }

  private static void dropAndDamage(TestSink sink, TestPipeline mirror) throws IOException {
    String namespace = String.valueOf(mirror.sinkKeys.get("namespace"));
    switch (sink) {
      case ICEBERG -> {
        try (JdbcCatalog catalog = mirror.openCatalog()) {
          catalog.dropTable(TableIdentifier.of("lake", "dropped"), false);
          BaseTable damaged = (BaseTable) catalog.loadTable(TableIdentifier.of("lake", "damaged"));
          Files.writeString(Path.of(damaged.currentSnapshot().manifestListLocation()), "not Avro");
        }
      }
      case CLICKHOUSE -> {
        ClickHouseServer.shared().query("DROP TABLE " + namespace + ".dropped SYNC");
        ClickHouseServer.shared()
            .query("ALTER TABLE " + namespace + ".damaged ADD CONSTRAINT one CHECK id = 1");
      }
      case COUCHBASE -> {
        MockedStore.of(namespace).drop(new TableName("lake", "dropped"));
        MockedStore.of(namespace).damageState(new TableName("lake", "damaged"));
      }
    }
  }
}
