package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * {@code urutau move} takes a pipeline to another destination, and the source is not read again.
 */
class MovedLakeTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void historyAndDeadLettersArriveAndTheLogGoesOn(TestSink sink) throws IOException {
    try (TestPipeline old = withHistory();
        TestJob running = old.start()) {
      old.source.execute("INSERT INTO items VALUES (2)");
      running.awaitThat(() -> old.assertEqual("items"));
      TestPipeline next = sink.of(elsewhere(old));
      next.renamed("moved").topLevelKeys.put("originalName", old.name());

      assertThat(move(old, next, 0)).contains("events has the 2 rows of lake.events");
      assertThatThrownBy(running::awaitEnd).hasMessageContaining("code=URU0034");
      assertThat(move(old, next, 1)).contains("URU0770", "has it already");
      FileUtils.deleteDirectory(Path.of((String) old.sinkKeys.get("warehouse")).toFile());

      old.source.execute(
          "INSERT INTO events VALUES (3, '3')",
          "DELETE FROM items WHERE id = 1",
          "INSERT INTO items VALUES (3)");
      next.catchUp();
      assertThat(sink.rows(next, "events", false, "id")).containsExactly("1", "2", "3");
      assertThat(sink.rows(next, "events_dead_letters", true, "value")).containsExactly("NaN");
      assertThat(sink.rows(next, "items", true, "id")).containsExactly("2", "3");
    }
  }

  @Test
  void aDroppedColumnsValuesAreNotLeftBehindAndARegisteredTableKeepsItsFiles() throws IOException {
    try (TestPipeline old = withHistory()) {
      old.source.execute(
          "ALTER TABLE events DROP COLUMN note", "INSERT INTO events VALUES (3, '3')");
      old.catchUp();
      TestPipeline next = elsewhere(old);
      String owner = old.record().owner();
      assertThat(move(old, next, 1)).contains("URU0772", "lake.events");
      assertThat(old.record().owner()).isEqualTo(owner);

      try (JdbcCatalog catalog = next.openCatalog()) {
        catalog.registerTable(
            TableIdentifier.of("lake", "events"),
            ((BaseTable) old.lake().table("events")).operations().current().metadataFileLocation());
      }
      assertThat(move(old, next, 0)).contains("lake.events is there already");
      old.source.execute("INSERT INTO events VALUES (4, '4')");
      next.catchUp();
      assertThat(TestSink.ICEBERG.rows(next, "events", false, "id", "note"))
          .containsExactly("1\tkept", "2\tkept", "3\tnull", "4\tnull");
      next.assertEqual("items");
    }
  }

  @Test
  void aSpecThatWouldNeedANewCopyIsRefused() throws IOException {
    try (TestPipeline old = withHistory()) {
      TestPipeline next = elsewhere(old).table("items", "primaryKey: [id], cast: {id: string}");
      assertThat(move(old, next, 1)).contains("URU0770", "public.items");
      assertThat(next.record()).isNull();
    }
  }

  /** The source no longer has the first row of events, so a new copy would lack it. */
  private TestPipeline withHistory() {
    TestPipeline mirror = withTables(new TestPipeline(SqlEngine.POSTGRES, folder));
    mirror.source.execute(
        "CREATE TABLE events (id int, n numeric(9, 2), note text DEFAULT 'kept')",
        "CREATE TABLE items (id int PRIMARY KEY)",
        "INSERT INTO events VALUES (1, 'NaN')",
        "INSERT INTO items VALUES (1)");
    mirror.catchUp();
    mirror.source.execute("TRUNCATE events", "INSERT INTO events VALUES (2, '2')");
    mirror.catchUp();
    return mirror;
  }

  private TestPipeline elsewhere(TestPipeline old) throws IOException {
    return withTables(
        new TestPipeline(
            SqlEngine.POSTGRES, old.source, Files.createDirectory(folder.resolve("elsewhere"))));
  }

  private static TestPipeline withTables(TestPipeline mirror) {
    return mirror
        .table("events", "writeMode: append, onBadValue: deadLetter")
        .table("items", "primaryKey: [id]");
  }

  private static String move(TestPipeline old, TestPipeline next, int status) {
    return new InProcessCommands(next).expect(status, "move", "--from", old.file());
  }
}
