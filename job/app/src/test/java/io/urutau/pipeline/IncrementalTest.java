package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.state.TablePhase;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class IncrementalTest {
  private static final String BY_TIME = "primaryKey: [id], mode: incremental, cursor: at";

  @TempDir Path folder;

  private static List<String> rows(TestPipeline mirror, String... columns) {
    return TestSink.ICEBERG.rows(mirror, "t", true, columns);
  }

  @ParameterizedTest
  @EnumSource
  void rowsThatShareATimeOrComeLateAreFoundByAnAccountThatOnlySelects(SqlEngine engine) {
    try (TestPipeline mirror =
        new TestPipeline(engine, folder)
            .table(
                "t",
                BY_TIME
                    + ", filter: {not: {where: {col: n, op: lt, value: 0}}}, metadata: [{from: phase, as: phase}]")) {
      mirror.sourceKeys.remove("slotName");
      mirror.source.executeAsAdmin(
          engine == SqlEngine.POSTGRES
              ? "ALTER ROLE %s NOREPLICATION".formatted(mirror.source.pipelineUser())
              : "REVOKE REPLICATION SLAVE, REPLICATION CLIENT ON *.* FROM "
                  + mirror.source.pipelineUser());
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, n int, at timestamp(6) NULL)",
          "INSERT INTO t VALUES (1, 1, '2020-01-01 12:00:00'), (2, 2, '2020-01-01 12:00:00'), (3, 3, '2020-01-01 12:00:00'), (9, 9, '2019-01-01')");
      mirror.catchUp();

      mirror.source.execute(
          "INSERT INTO t VALUES (4, 4, '2020-01-01 12:00:00'), (5, 5, '2020-01-01 11:55:00'), (6, 6, NULL), (7, 7, '2037-01-01')",
          "UPDATE t SET n = -1 WHERE id = 2",
          "UPDATE t SET n = NULL WHERE id = 3");
      mirror.catchUp();
      mirror.source.execute("INSERT INTO t VALUES (8, 8, CURRENT_TIMESTAMP)");
      mirror.catchUp();

      assertThat(rows(mirror, "id")).containsExactly("1", "4", "5", "6", "7", "8", "9");
      assertThat(rows(mirror, "id", "phase")).contains("8\tincremental", "9\tsnapshot");

      mirror.source.execute("DELETE FROM t WHERE id = 9");
      assertThat(new InProcessCommands(mirror).expect(1, "verify"))
          .contains("extra: (id=9)", "polls show no deletes");
    }
  }

  @Test
  void aNumberThatCommitsAfterAGreaterOneIsFoundBesideALoggedTableWithoutIdleCommits()
      throws SQLException {
    try (TestPipeline mirror =
            new TestPipeline(SqlEngine.POSTGRES, folder)
                .table("logged", "primaryKey: [id]")
                .table("t", "primaryKey: [id], mode: incremental, cursor: id");
        Connection slow = mirror.source.connect()) {
      mirror.source.execute(
          "CREATE TABLE t (id serial PRIMARY KEY)",
          "CREATE TABLE logged (id int PRIMARY KEY)",
          "INSERT INTO t DEFAULT VALUES");
      mirror.catchUp();
      slow.setAutoCommit(false);
      slow.createStatement().execute("INSERT INTO t DEFAULT VALUES");
      mirror.source.execute("INSERT INTO t DEFAULT VALUES");
      mirror.catchUp();
      assertThat(rows(mirror, "id")).containsExactly("1", "3");

      try (TestJob job = mirror.start()) {
        slow.commit();
        job.awaitThat(() -> mirror.assertEqual("t"));
        long commits = mirror.state("t").sequence();
        for (int id = 1; id <= 3; id++) {
          mirror.source.execute("INSERT INTO logged VALUES (" + id + ")");
          job.awaitThat(() -> mirror.assertEqual("logged"));
        }
        assertThat(mirror.state("t").sequence()).isEqualTo(commits);
        assertThat(mirror.state("logged").published().position().token())
            .matches("\\p{XDigit}+/\\p{XDigit}+@1");

        mirror.source.execute("ALTER TABLE t ADD more int DEFAULT 7");
        job.awaitThat(() -> mirror.assertEqual("t"));
      }
      mirror.source.execute("DELETE FROM t WHERE id = 1");
      mirror.table("t", "primaryKey: [id]").catchUp();
      mirror.assertAllEqual();
    }
  }

  @Test
  void aPollThatWaitsFailsOrIsPausedHoldsUpNoOtherTable() throws SQLException {
    String byId = "primaryKey: [id], mode: incremental, cursor: id";
    try (TestPipeline mirror =
            new TestPipeline(SqlEngine.POSTGRES, folder)
                .table("t", byId)
                .table("polled", byId)
                .table("logged", "writeMode: append");
        Connection locker = mirror.source.connect()) {
      List.of("t", "polled", "logged")
          .forEach(
              name -> mirror.source.execute("CREATE TABLE " + name + " (id serial PRIMARY KEY)"));
      locker.setAutoCommit(false);
      mirror.catchUp();
      locker.createStatement().execute("LOCK TABLE t");
      try (TestJob job = mirror.start()) {
        Runnable othersGoOn =
            () -> {
              mirror.source.execute(
                  "INSERT INTO polled DEFAULT VALUES", "INSERT INTO logged DEFAULT VALUES");
              job.awaitThat(() -> mirror.assertEqual("polled"));
              job.awaitThat(
                  () ->
                      assertThat(mirror.lake().rows("logged"))
                          .hasSameSizeAs(mirror.lake().rows("polled")));
            };
        othersGoOn.run();
        job.awaitThat(
            () ->
                assertThat(mirror.record().detached().get("lake.t").error().code())
                    .isEqualTo("URU0108"));
        locker.commit();
        job.awaitThat(() -> assertThat(mirror.phase("t")).isEqualTo(TablePhase.STREAMING));
        String author = mirror.state("polled").author();

        locker.createStatement().execute("LOCK TABLE t");
        locker.createStatement().execute("INSERT INTO t DEFAULT VALUES");
        othersGoOn.run();
        othersGoOn.run();
        locker.commit();
        job.awaitThat(() -> mirror.assertEqual("t"));

        mirror.source.execute("ALTER TABLE t RENAME id TO other", "INSERT INTO t DEFAULT VALUES");
        job.awaitThat(() -> assertThat(mirror.phase("t")).isEqualTo(TablePhase.FAILED));
        othersGoOn.run();

        mirror.request(RecordRequests::pause, "t", "logged");
        job.awaitThat(() -> assertThat(mirror.phase("logged")).isEqualTo(TablePhase.PAUSED));
        mirror.source.execute(
            "ALTER TABLE t RENAME other TO id",
            "INSERT INTO polled DEFAULT VALUES",
            "INSERT INTO logged DEFAULT VALUES");
        job.awaitThat(() -> mirror.assertEqual("polled"));
        mirror.request(RecordRequests::unpause, "t", "logged");
        job.awaitThat(() -> mirror.assertEqual("t"));
        othersGoOn.run();
        assertThat(mirror.state("polled").author()).as("never restarted").isEqualTo(author);
      }
    }
  }

  @Test
  void aCursorMustBeATimeOrAWholeNumber() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.MYSQL, folder).table("t", BY_TIME)) {
      mirror.source.execute(
          "CREATE TABLE t (id bigint unsigned PRIMARY KEY, at text)",
          "INSERT INTO t VALUES (1, '')");

      assertThat(new InProcessCommands(mirror).expect(1, "check"))
          .contains("URU0081", "at, which is a string");
      mirror
          .table("t", "primaryKey: [id], mode: incremental, cursor: id, lateWindow: 100ms")
          .catchUp();
      mirror.source.execute("INSERT INTO t VALUES (2, '')");
      mirror.catchUp();
      mirror.assertEqual("t");
      assertThat(new InProcessCommands(mirror).expect(0, "verify")).containsPattern("t +2 +2 +0 ");

      mirror.source.execute("TRUNCATE t", "INSERT INTO t VALUES (0, 'again')");
      mirror.catchUp();
      mirror.assertEqual("t");
    }
  }
}
