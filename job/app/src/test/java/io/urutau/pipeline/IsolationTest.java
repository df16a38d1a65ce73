package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.state.TablePhase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A table is paused, fails, is added, renamed or dropped, and the others notice nothing. */
class IsolationTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void pausedTablesLoseNothingAndJoinAgainUnderWrites(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      mirror.source.execute(
          "CREATE TABLE log (n int)",
          "CREATE TABLE keyed (id int PRIMARY KEY, n int)",
          "CREATE TABLE busy (id int PRIMARY KEY)");
      mirror
          .table("log", "writeMode: append")
          .table("keyed", "primaryKey: [id]")
          .table("busy", "primaryKey: [id]");
      AtomicInteger written = new AtomicInteger();
      Runnable write =
          () -> {
            int n = written.incrementAndGet();
            mirror.source.execute(
                "INSERT INTO log VALUES (" + n + ")",
                "INSERT INTO keyed (id, n) VALUES (" + n + ", 0)",
                "UPDATE keyed SET n = n + 1 WHERE id < 3",
                "INSERT INTO busy VALUES (" + n + ")");
          };
      try (TestJob job = mirror.start()) {
        // The append table's snapshot is taken under writes, too.
        job.awaitThat(() -> whileWriting(write, mirror, TablePhase.STREAMING));
        mirror.request(RecordRequests::pause, "log", "keyed");
        job.awaitThat(() -> whileWriting(write, mirror, TablePhase.PAUSED));
        int paused = mirror.lake().rows("log").size();
        mirror.source.execute("ALTER TABLE keyed ADD extra int");
        write.run();
        job.awaitThat(() -> mirror.assertEqual("busy"));
        assertThat(mirror.lake().rows("log")).hasSize(paused);
        String epoch = mirror.state("busy").author();
        long copied = mirror.lake().table("keyed").currentSnapshot().snapshotId();

        mirror.request(RecordRequests::unpause, "log", "keyed");

        job.awaitThat(() -> whileWriting(write, mirror, TablePhase.STREAMING));
        write.run();
        job.awaitThat(() -> List.of("keyed", "busy").forEach(mirror::assertEqual));
        job.awaitThat(
            () ->
                assertThat(mirror.lake().namedRows("log").stream().map(row -> row.get("n")))
                    .containsExactlyInAnyOrderElementsOf(
                        IntStream.rangeClosed(1, written.get()).boxed().toList()));
        assertThat(mirror.state("busy").author())
            .as("the busy table was never restarted")
            .isEqualTo(epoch);
        assertThat(SnapshotUtil.currentAncestorIds(mirror.lake().table("keyed"))).contains(copied);
      }
    }
  }

  @Test
  void aPausedMirrorLetsGoOfTheLogAndAHistoryDoesNot() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE log (n int)",
          "CREATE TABLE keyed (id int PRIMARY KEY)",
          "CREATE TABLE busy (id int PRIMARY KEY, v text)");
      mirror.sourceKeys.put("maxHeldLog", "1Mi");
      mirror
          .table("log", "writeMode: append")
          .table("keyed", "primaryKey: [id]")
          .table("busy", "primaryKey: [id]");
      mirror.catchUp();
      mirror.request(RecordRequests::pause, "log", "keyed");
      mirror.source.execute(
          "INSERT INTO log VALUES (1)",
          "DELETE FROM log",
          "INSERT INTO keyed VALUES (1)",
          "INSERT INTO busy SELECT n, md5(n::text) FROM generate_series(1, 20000) n");

      mirror.catchUp();

      mirror.assertEqual("busy");
      assertThat(mirror.record().detached().get("lake.keyed").held()).isNull();
      assertThat(mirror.record().detached().get("lake.log").held().bytes()).isGreaterThan(1 << 20);
      mirror.request(RecordRequests::unpause, "log", "keyed").catchUp();
      mirror.assertEqual("keyed");
      assertThat(TestSink.ICEBERG.rows(mirror, "log", false, "_op"))
          .containsExactlyInAnyOrder("insert", "delete");
      assertThat(mirror.record().detached()).isEmpty();
    }
  }

  @Test
  void aTableWhoseTargetIsWrittenByAnotherFailsAloneAndHealsWhenThatIsUndone() throws IOException {
    try (TestPipeline mirror = twoTables(SqlEngine.POSTGRES);
        JdbcCatalog catalog = mirror.openCatalog();
        TestJob job = mirror.start()) {
      job.awaitThat(() -> assertThat(mirror.phase("a")).isEqualTo(TablePhase.STREAMING));
      Table target = LakeReader.in(catalog).table("a");
      long ours = target.currentSnapshot().snapshotId();
      target.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();

      mirror.source.execute("INSERT INTO a VALUES (2)", "INSERT INTO b VALUES (2)");

      job.awaitThat(() -> assertThat(mirror.phase("a")).isEqualTo(TablePhase.FAILED));
      assertThat(mirror.record().detached().get("lake.a").error().code()).startsWith("URU03");
      job.awaitThat(() -> mirror.assertEqual("b"));
      LakeReader.in(catalog).table("a").manageSnapshots().rollbackTo(ours).commit();
      mirror.request(RecordRequests::retry, "a");
      job.awaitThat(() -> mirror.assertEqual("a"));
    }
  }

  @Test
  void onTableErrorStopEndsTheRunAndTheRecordKeepsWhy() {
    try (TestPipeline mirror = twoTables(SqlEngine.POSTGRES)) {
      mirror.sourceKeys.put("onTruncate", "fail");
      mirror.topLevelKeys.put("onTableError", "stop");
      mirror.catchUp();
      mirror.source.execute("TRUNCATE a");

      try (TestJob job = mirror.start()) {
        assertThatThrownBy(job::awaitEnd).hasMessageContaining("URU0015");
      }

      assertThat(mirror.record().lastError().error().code()).isEqualTo("URU0015");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRenamedMatchKeepsItsRowsAndADroppedOneIsMarked(SqlEngine engine) {
    try (TestPipeline mirror =
        new TestPipeline(engine, folder).table("*", "createIfNotExists: true")) {
      mirror.source.execute(
          "CREATE TABLE a (id int PRIMARY KEY)",
          "CREATE TABLE gone (id int PRIMARY KEY)",
          "CREATE TABLE log (n int)",
          "INSERT INTO a VALUES (1)",
          "INSERT INTO log VALUES (1)");
      mirror.catchUp();
      long copied = mirror.lake().table("a").currentSnapshot().snapshotId();
      mirror.source.execute(
          "DELETE FROM log", "ALTER TABLE log RENAME TO history", "INSERT INTO history VALUES (2)");

      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> assertThat(mirror.phase("history")).isEqualTo(TablePhase.STREAMING));
        mirror.source.execute(
            "INSERT INTO a VALUES (2)",
            "ALTER TABLE a RENAME TO b",
            "INSERT INTO b VALUES (3)",
            "INSERT INTO gone VALUES (1)",
            "DROP TABLE gone");

        job.awaitThat(() -> mirror.assertEqual("b"));
        job.awaitThat(() -> assertThat(mirror.phase("gone")).isEqualTo(TablePhase.SOURCE_DROPPED));
      }

      assertThat(SnapshotUtil.currentAncestorIds(mirror.lake().table("b"))).contains(copied);
      assertThat(TestSink.ICEBERG.rows(mirror, "history", false, "_op", "n"))
          .containsExactlyInAnyOrder("insert\t1", "delete\t1", "insert\t2");
      assertThat(mirror.record().sources()).containsOnlyKeys("lake.b", "lake.history", "lake.gone");
      assertThat(mirror.lake().rows("gone")).containsExactly(List.of(1));
      assertThat(mirror.lake().table("gone").properties()).containsKey("urutau.source-dropped");
    }
  }

  /** On Postgres, the log that the paused table holds lacks the changes of the table that left. */
  @ParameterizedTest
  @EnumSource
  void aTableThatLeftTheSpecMissesNothingAlthoughAPausedOneHasKeptTheLog(SqlEngine engine) {
    try (TestPipeline mirror = twoTables(engine)) {
      mirror.catchUp();
      mirror.request(RecordRequests::pause, "a").without("b").catchUp();
      mirror.source.execute("INSERT INTO a VALUES (2)", "INSERT INTO b VALUES (2)");

      mirror.table("b", "primaryKey: [id]").request(RecordRequests::unpause, "a").catchUp();

      mirror.assertAllEqual();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCopyBeginsOnceWhileTablesComeAndGoAndItGainsAColumn(SqlEngine engine) {
    try (TestPipeline mirror =
        new TestPipeline(engine, folder).table("*", "createIfNotExists: true")) {
      mirror.source.execute(
          "CREATE TABLE big (id int PRIMARY KEY)",
          "INSERT INTO big SELECT n FROM " + engine.numbers(900),
          engine == SqlEngine.POSTGRES ? "ANALYZE big" : "ANALYZE TABLE big");
      ApiClient api = new ApiClient();

      try (TestJob job = TestJob.start(api.serving(mirror.run(false, 5, 1)))) {
        job.awaitThat(() -> assertThat(api.get("events?type=snapshot_started")).isNotEmpty());
        mirror.source.execute(
            "CREATE TABLE added (id int PRIMARY KEY)",
            "INSERT INTO added VALUES (1)",
            "ALTER TABLE big ADD extra int",
            "UPDATE big SET extra = 1 WHERE id IN (1, 900)");

        job.awaitThat(() -> List.of("big", "added").forEach(mirror::assertEqual));
        assertThat(api.get("events?type=snapshot_started")).hasSize(2);
        assertThat(api.get("events?type=resume")).hasSize(1);
      }
    }
  }

  private TestPipeline twoTables(SqlEngine engine) {
    TestPipeline mirror = new TestPipeline(engine, folder);
    mirror.source.execute(
        "CREATE TABLE a (id int PRIMARY KEY)",
        "CREATE TABLE b (id int PRIMARY KEY)",
        "INSERT INTO a VALUES (1)",
        "INSERT INTO b VALUES (1)");
    return mirror.table("a", "primaryKey: [id]").table("b", "primaryKey: [id]");
  }

  private static void whileWriting(Runnable write, TestPipeline mirror, TablePhase phase) {
    write.run();
    assertThat(List.of("log", "keyed")).allMatch(table -> mirror.phase(table) == phase);
  }
}
