package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What {@code sink.readers} does to new targets, and what it leaves alone in existing ones. */
class ReadersTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aTimeIsTextInAKeyTooAndFollowsAChangeOfItsType(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (opens time(6) PRIMARY KEY, closes time(0), kept time(0), typed varchar(9))",
          "INSERT INTO t VALUES ('09:30', '17:00', '12:00', '8:15'), ('10:00:00.5', NULL, NULL, NULL)");
      mirror.table("t", "primaryKey: [opens], cast: {kept: time}").catchUp();
      mirror.source.execute("DELETE FROM t WHERE closes IS NULL", "UPDATE t SET opens = '09:45'");
      mirror.catchUp();
      assertThat(mirror.lake().rows("t"))
          .containsExactly(List.of("09:45:00.000000", "17:00:00.000000", LocalTime.NOON, "8:15"));

      // Both columns stay strings in the target, and yet their text changes.
      mirror.source.execute(
          engine == SqlEngine.POSTGRES
              ? "ALTER TABLE t ALTER closes TYPE text, ALTER typed TYPE time USING typed::time"
              : "ALTER TABLE t MODIFY closes varchar(9), MODIFY typed time");
      mirror.catchUp();
      assertThat(mirror.lake().rows("t"))
          .containsExactly(
              List.of("09:45:00.000000", "17:00:00", LocalTime.NOON, "08:15:00.000000"));
    }
  }

  @Test
  void anExistingTimeStaysUntilAResyncForReadersThatAreNamed() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      InProcessCommands console = new InProcessCommands(mirror.table("t", "primaryKey: [id]"));
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, opens time, breaks time[])",
          "INSERT INTO t VALUES (1, '12:00', '{12:00}')");
      mirror.sinkKeys.put("readers", "trino");
      mirror.catchUp();
      Map<String, Long> files = mirror.lake().files("t");

      mirror.sinkKeys.remove("readers");
      mirror.source.execute(
          "ALTER TABLE t ADD closes time", "INSERT INTO t VALUES (2, '00:00', '{}', '18:00')");
      mirror.catchUp();
      List<List<Object>> withTimes =
          List.of(
              Arrays.asList(1, LocalTime.NOON, List.of(LocalTime.NOON), null),
              List.of(2, LocalTime.MIDNIGHT, List.of(), "18:00:00.000000"));
      mirror.lake().assertHolds("t", withTimes);
      assertThat(mirror.lake().files("t")).containsAllEntriesOf(files);
      console.expect(0, "verify");
      mirror.resync("t").catchUp();
      mirror.lake().assertHolds("t", withTimes);

      mirror.sinkKeys.put("readers", "spark");
      assertThat(console.expect(0, "check"))
          .contains("URU0349", "spark cannot read a column of type time", "the column breaks");
      mirror.resync("t").catchUp();
      assertThat(mirror.lake().rows("t"))
          .contains(Arrays.asList(1, "12:00:00.000000", List.of("12:00:00.000000"), null));
    }
  }

  @Test
  void anEmptyTableThatWasMadeBeforehandKeepsItsTime() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder);
        JdbcCatalog catalog = mirror.openCatalog()) {
      Schema columns =
          new Schema(
              Types.NestedField.required(1, "id", Types.IntegerType.get()),
              Types.NestedField.optional(2, "opens", Types.TimeType.get()));
      catalog.createTable(TableIdentifier.of("lake", "t"), columns);
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, opens time)", "INSERT INTO t VALUES (1, '12:00')");
      mirror.table("t", "primaryKey: [id], createIfNotExists: false").catchUp();
      assertThat(mirror.lake().rows("t")).containsExactly(List.of(1, LocalTime.NOON));
    }
  }

  @Test
  void aTableForDatabricksHasDeletionVectorsAndNeitherUuidsNorDefaults() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      String id = "00000000-0000-0000-0000-00000000000";
      mirror.sinkKeys.put("readers", List.of("databricks", "spark"));
      mirror.source.execute(
          "CREATE TABLE t (id uuid PRIMARY KEY, refs uuid[], shop int)",
          "INSERT INTO t VALUES ('%1$s1', '{%1$s2}', 7), ('%1$s2', NULL, 7)".formatted(id));
      mirror.table("t", "primaryKey: [id], partitionBy: ['identity(shop)']").catchUp();
      mirror.source.execute("DELETE FROM t WHERE refs IS NULL");
      mirror.catchUp();
      assertThat(mirror.lake().table("t").currentSnapshot().summary())
          .containsEntry("added-dvs", "1");

      mirror.source.execute("ALTER TABLE t ADD n int DEFAULT 5");
      mirror.catchUp();
      assertThat(mirror.lake().rows("t")).containsExactly(List.of(id + 1, List.of(id + 2), 7, 5));
      assertThat(mirror.lake().table("t").schema().findField("n").initialDefaultLiteral()).isNull();
      assertThat(mirror.lake().table("t").specs()).hasSize(1);

      mirror.table("t", "primaryKey: [id], partitionBy: ['identity(n)']");
      assertThat(new InProcessCommands(mirror).expect(1, "check"))
          .contains("URU0348", "databricks cannot read a second partition spec");
    }
  }
}
