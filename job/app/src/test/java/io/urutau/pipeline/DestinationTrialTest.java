package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TableName;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.couchbase.MockedStore;
import io.urutau.testing.servers.ClickHouseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code urutau check} tries the destination with scratch tables. */
class DestinationTrialTest {
  private static final String COMMON =
      "can create a table; write rows, commit them and read them back; update and delete rows; refuse the commit of a run that was replaced; add a column";

  @TempDir Path folder;

  @Test
  void triesWhatAnIcebergSpecNeedsAndLeavesNoFile() throws IOException {
    try (TestPipeline mirror = withTables(TestSink.ICEBERG)) {
      mirror
          .table("t", "primaryKey: [id], partitionBy: ['day(at)', 'bucket(4, id)']")
          .table("u", "writeMode: append, target: other.u");
      mirror.sinkKeys.put("formatVersion", 3);
      mirror.sinkKeys.put("maintenance", Map.of("orphanCleanup", Map.of()));

      assertThat(new InProcessCommands(mirror).expect(0, "check"))
          .contains(
              "in lake it " + COMMON,
              "keep format version 3; list files; delete files; partition a table (day, bucket)",
              "in other it can create a table; write rows, commit them and read them back; refuse")
          .doesNotContain("URU076");
      try (JdbcCatalog catalog = mirror.openCatalog();
          Stream<Path> left = Files.walk(folder.resolve("warehouse"))) {
        assertThat(catalog.listTables(Namespace.of("lake"))).isEmpty();
        assertThat(left.map(Path::getFileName).map(Path::toString))
            .containsExactlyInAnyOrder("warehouse", "lake", "other");
      }
    }
  }

  @Test
  void findsAWarehouseThatCannotBeWritten() throws IOException {
    try (TestPipeline mirror = withTables(TestSink.ICEBERG)) {
      mirror.sinkKeys.put(
          "warehouse",
          Files.writeString(folder.resolve("file"), "").resolve("warehouse").toString());
      InProcessCommands console = new InProcessCommands(mirror);

      assertThat(console.expect(0, "check", "--read-only"))
          .contains("can start", "Nothing was changed");
      assertThat(console.expect(1, "check"))
          .contains(
              "URU0763 the destination cannot create a table in lake",
              "URU0304",
              "sink.namespace",
              "1 problem would keep the pipeline from working");
    }
  }

  @Test
  void leavesNoTableAndNoStateInClickHouse() {
    try (TestPipeline mirror = withTables(TestSink.CLICKHOUSE)) {
      Object database = mirror.sinkKeys.get("namespace");

      assertThat(new InProcessCommands(mirror).expect(0, "check"))
          .contains(COMMON)
          .doesNotContain("URU076");
      assertThat(ClickHouseServer.shared().query("SHOW TABLES FROM " + database))
          .containsExactly("_urutau_state");
      assertThat(ClickHouseServer.shared().query("SELECT name FROM " + database + "._urutau_state"))
          .noneMatch(name -> name.contains(ScratchTables.PREFIX));
    }
  }

  @Test
  void leavesNoCollectionInCouchbase() {
    try (TestPipeline mirror = withTables(TestSink.COUCHBASE)) {
      assertThat(new InProcessCommands(mirror).expect(0, "check"))
          .contains(COMMON)
          .doesNotContain("URU076");
      assertThat(MockedStore.of(mirror.name()).collections())
          .containsExactly(new TableName("_default", "_default"));
    }
  }

  private TestPipeline withTables(TestSink sink) {
    TestPipeline mirror = sink.of(new TestPipeline(SqlEngine.POSTGRES, folder));
    mirror.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, at timestamptz)", "CREATE TABLE u (n int)");
    return mirror.table("t", "primaryKey: [id]");
  }
}
