package io.urutau.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TableSelection;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.SourceCodes;
import io.urutau.source.TableCopier;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MySqlServer;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MySqlCopyTest {
  private static final ChunkSizing SIZING = new ChunkSizing(500, 2);
  private static final String NUMBERS =
      "WITH RECURSIVE s(g) AS (SELECT 1 UNION ALL SELECT g + 1 FROM s WHERE g < 3000) ";

  private final TestDatabase database = MySqlServer.shared().newDatabase();

  @AfterEach
  void dropDatabase() {
    database.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          int | g - 1000 | a
          bigint unsigned | IF(g % 2, g, ~g) | a
          varchar(40) COLLATE utf8mb4_general_ci | IF(g % 2, UPPER(MD5(g)), MD5(g)) | a
          varchar(40) CHARSET latin1 | CONCAT(ELT(g % 3 + 1, 'é', 'Z', 'a'), g) | a
          binary(16) | UNHEX(MD5(g)) | a
          datetime(3) | TIMESTAMP '2020-01-01 00:00:00' + INTERVAL g % 7 DAY | a, id
          decimal(30, 2) | g % 3 / 4 | a, id
          """)
  void chunksHoldEachRowOnceAndAreAboutEqual(String type, String value, String key) {
    database.execute(
        "CREATE TABLE t (id int NOT NULL UNIQUE, a " + type + ", PRIMARY KEY (" + key + "))",
        "INSERT INTO t " + NUMBERS + "SELECT g, " + value + " FROM s",
        "ANALYZE TABLE t");
    List<List<List<Object>>> chunks = MySqlSourceHarness.of(database).copy(500);
    assertThat(chunks.stream().map(List::size)).allMatch(size -> size < 1000);
    assertThat(chunks.stream().flatMap(List::stream).map(row -> row.get(0)))
        .hasSize(3000)
        .doesNotHaveDuplicates();
  }

  @Test
  void splitsByTheIndexThatTheChunkColumnLeads() {
    database.execute(
        "CREATE TABLE t (id int, a int, PRIMARY KEY (id, a), UNIQUE (a, id))",
        "INSERT INTO t " + NUMBERS + "SELECT g, -g FROM s",
        "ANALYZE TABLE t");
    TableSelection selection = new TableSelection(List.of(), List.of(), null, Map.of(), false, "a");
    MySqlSourceHarness harness =
        new MySqlSourceHarness(
            database.uri(), MySqlSourceHarness.route(database, "t", "id", "a").with(selection));
    assertThat(harness.copy(500).get(0))
        .contains(List.of(3000, -3000))
        .doesNotContain(List.of(1, -1));
  }

  @Test
  void theOuterChunksAreOpenEndedUntilTheColumnsChange() {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t " + NUMBERS + "SELECT g FROM s");
    MySqlSourceHarness harness = MySqlSourceHarness.of(database);
    ChunkPlan plan =
        harness.source.copier().orElseThrow().planChunks(harness.tables.get(0), SIZING);
    database.execute("INSERT INTO t VALUES (-5), (9999)");
    try (ChunkReader reader = harness.source.copier().orElseThrow().openChunkReader()) {
      assertThat(harness.read(reader, plan, 0)).contains(List.of(-5));
      assertThat(harness.read(reader, plan, plan.chunks() - 1)).contains(List.of(9999));
      database.execute("ALTER TABLE t ADD n int FIRST");
      assertThat(harness.read(reader, plan, 0)).contains(List.of(-5));
      TableCopier copier = harness.source.copier().orElseThrow();
      MySqlSourceHarness.assertFails(
          SourceCodes.COPY_OUTDATED,
          "columns have changed",
          () -> copier.openConsistentCopy(harness.tables.get(0), SIZING, Duration.ofSeconds(20)));
      database.execute("ALTER TABLE t RENAME COLUMN id TO ident");
      MySqlSourceHarness.assertFails(
          SourceCodes.COPY_OUTDATED, "columns have changed", () -> harness.read(reader, plan, 0));
      database.execute("DROP TABLE t");
      MySqlSourceHarness.assertFails(SourceCodes.COPY_OUTDATED, "gone", () -> harness.copy(0));
      try (ChunkReader other = copier.openChunkReader()) {
        MySqlSourceHarness.assertFails(
            SourceCodes.COPY_OUTDATED, "gone", () -> harness.read(other, plan, 0));
      }
    }
  }

  @Test
  void anExactCopyAndTheLogAfterItHoldEachRowOnce() {
    database.execute(
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)",
        "INSERT INTO t " + NUMBERS + "SELECT g FROM s");
    AtomicBoolean writing = new AtomicBoolean(true);
    try (MySqlSourceHarness harness =
        new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "t"))) {
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                while (writing.get()) {
                  database.execute("INSERT INTO t VALUES ()");
                }
              });
      ConsistentCopy copy =
          harness
              .source
              .copier()
              .orElseThrow()
              .openConsistentCopy(harness.tables.get(0), SIZING, Duration.ofSeconds(20))
              .orElseThrow();
      harness.log().skipThrough(0, copy.position());
      database.execute("INSERT INTO t VALUES ()");
      writing.set(false);
      writer.join();

      List<List<Object>> rows = new ArrayList<>();
      for (int chunk = 0; chunk < copy.plan().chunks(); chunk++) {
        rows.addAll(harness.read(copy.readers().get(chunk % 2), copy.plan(), chunk));
      }
      copy.readers().forEach(ChunkReader::close);
      harness.catchUp();
      rows.addAll(harness.inserted);
      assertThat(rows).isEqualTo(database.query("SELECT id FROM t ORDER BY id"));
    }
  }

  @Test
  void anExactCopyIsTakenBesideWritersThatAlwaysOverlap() throws SQLException {
    database.execute(
        "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)", "CREATE TABLE busy (n int)");
    AtomicBoolean writing = new AtomicBoolean(true);
    try (MySqlSourceHarness harness =
            new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "t"));
        Statement open = database.connect().createStatement()) {
      open.execute("BEGIN");
      open.execute("INSERT INTO t VALUES ()");
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                // A write that had to wait for a second would fail.
                database.execute("SET lock_wait_timeout = 1");
                for (int round = 0; writing.get(); round++) {
                  database.execute(
                      "INSERT INTO " + (round % 20 == 0 ? "t" : "busy") + " VALUES ()");
                }
              });
      ConsistentCopy copy =
          harness
              .source
              .copier()
              .orElseThrow()
              .openConsistentCopy(harness.tables.get(0), SIZING, Duration.ofSeconds(30))
              .orElseThrow();
      harness.log().skipThrough(0, copy.position());
      open.execute("COMMIT");
      writing.set(false);
      writer.join();

      List<List<Object>> rows = harness.read(copy.readers().get(0), copy.plan(), 0);
      copy.readers().forEach(ChunkReader::close);
      harness.catchUp();
      rows.addAll(harness.inserted);
      assertThat(rows).containsExactlyInAnyOrderElementsOf(database.query("SELECT id FROM t"));
    }
  }

  @Test
  void anExactCopyGivesWayToALockedTable() {
    database.execute("CREATE TABLE t (n int)");
    MySqlSourceHarness harness =
        new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "t"));
    database.execute("LOCK TABLES t WRITE");
    assertThat(
            harness
                .source
                .copier()
                .orElseThrow()
                .openConsistentCopy(harness.tables.get(0), SIZING, Duration.ofSeconds(1)))
        .isEmpty();
  }
}
