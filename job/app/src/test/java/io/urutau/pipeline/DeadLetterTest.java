package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.state.TablePhase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** With {@code onBadValue: deadLetter}, each value that becomes null is recorded exactly once. */
class DeadLetterTest {
  private static final String KEYED = "primaryKey: [id], onBadValue: deadLetter";
  private static final String APPEND = "writeMode: append, onBadValue: deadLetter";
  private static final String CREATE = "CREATE TABLE t (id int PRIMARY KEY, total numeric(9, 2))";

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aValueHasOneLetterThroughTheLogAndANewCopy(TestSink sink) {
    try (TestPipeline mirror = sink.of(new TestPipeline(SqlEngine.POSTGRES, folder))) {
      mirror.source.execute(CREATE, "INSERT INTO t VALUES (1, 'NaN'), (2, 2)");
      mirror.table("t", KEYED).catchUp();
      mirror.source.execute("INSERT INTO t VALUES (3, 'NaN')", "UPDATE t SET total = total");
      mirror.catchUp();
      mirror.source.execute("DELETE FROM t WHERE id = 1");
      mirror.resync("t").catchUp();

      assertThat(sink.rows(mirror, "t_dead_letters", true, "key", "column", "value", "code"))
          .containsExactly("(id=1)\ttotal\tNaN\tURU0017", "(id=3)\ttotal\tNaN\tURU0017");
      assertThat(sink.rows(mirror, "t", true, "id")).containsExactly("2", "3");
      InProcessCommands console = new InProcessCommands(mirror);
      console.ageHeartbeat();
      console.expect(0, "verify");
      if (sink == TestSink.ICEBERG) {
        assertThat(console.expect(0, "maintain", "t")).contains("lake.t_dead_letters");
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aLetterHasTheSourcesTextFromTheCopyAndFromTheLog(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, took time, n int)",
          "INSERT INTO t VALUES (1, '24:00:00', 0)");
      mirror.table("t", KEYED).catchUp();
      mirror.source.execute("UPDATE t SET n = 1");
      mirror.catchUp();

      List<Map<String, Object>> letters = mirror.lake().namedRows("t_dead_letters");
      assertThat(letters).hasSize(1);
      assertThat(letters.get(0))
          .containsEntry("value", "24:00:00")
          .containsOnlyKeys("id", "at", "code", "error", "position", "key", "column", "value");
      assertThat(letters.get(0).get("at")).isInstanceOf(OffsetDateTime.class);
      assertThat(letters.get(0).get("error")).asString().contains("a time outside one day");
    }
  }

  @Test
  void equalRowsOfAnAppendTableEachHaveALetterThroughKillsPausesAndCopies() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (total numeric(9, 2))",
          "INSERT INTO t SELECT 'NaN' FROM generate_series(1, 2000)");
      mirror.table("t", APPEND);
      AtomicInteger written = new AtomicInteger(2000);
      Runnable write =
          () -> {
            mirror.source.execute("INSERT INTO t VALUES ('NaN'), ('NaN')");
            written.addAndGet(2);
          };

      // Each run is killed as soon as it has stored a letter, which is before it commits the row.
      for (int run = 0; run < 3; run++) {
        long before = run == 0 ? 0 : mirror.lake().rows("t_dead_letters").size();
        try (TestJob job = TestJob.start(mirror.run(false, 100, 1))) {
          job.awaitThat(
              () -> {
                write.run();
                assertThat((long) mirror.lake().rows("t_dead_letters").size()).isNotIn(0L, before);
              });
        }
      }
      mirror.catchUp();
      assertThat(mirror.lake().rows("t_dead_letters")).hasSize(written.get());

      mirror.request(RecordRequests::pause, "t");
      write.run();
      mirror.catchUp();
      mirror.request(RecordRequests::unpause, "t").catchUp();
      assertThat(mirror.lake().rows("t_dead_letters")).hasSize(written.get());

      mirror.resync("t").catchUp();
      assertThat(mirror.lake().rows("t")).hasSize(written.get());
      assertThat(mirror.lake().rows("t_dead_letters")).hasSize(written.get());
    }
  }

  @Test
  void lettersThatWereStoredBeforeAFailedCommitAreNotStoredTwice() throws IOException {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(CREATE, "INSERT INTO t VALUES (1, 1)");
      mirror.table("t", APPEND);
      try (JdbcCatalog catalog = mirror.openCatalog();
          TestJob job = mirror.start()) {
        job.awaitThat(() -> assertThat(mirror.phase("t")).isEqualTo(TablePhase.STREAMING));
        Table target = LakeReader.in(catalog).table("t");
        long ours = target.currentSnapshot().snapshotId();
        target.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();

        mirror.source.execute("INSERT INTO t VALUES (2, 'NaN'), (3, 'NaN')");
        job.awaitThat(() -> assertThat(mirror.phase("t")).isEqualTo(TablePhase.FAILED));
        assertThat(mirror.lake().rows("t_dead_letters")).hasSize(2);

        LakeReader.in(catalog).table("t").manageSnapshots().rollbackTo(ours).commit();
        mirror.request(RecordRequests::retry, "t");
        job.awaitThat(() -> assertThat(mirror.lake().rows("t")).hasSize(3));
        assertThat(mirror.lake().rows("t_dead_letters")).hasSize(2);
      }
    }
  }

  @Test
  void aTableOfLettersThatSomeoneChangedIsRefusedUntilItIsDropped() throws IOException {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder);
        JdbcCatalog catalog = mirror.openCatalog()) {
      mirror.source.execute(CREATE, "INSERT INTO t VALUES (1, 'NaN')");
      mirror.table("t", KEYED).catchUp();
      TableIdentifier letters = TableIdentifier.of("lake", "t_dead_letters");
      catalog.loadTable(letters).newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();

      mirror.source.execute("INSERT INTO t VALUES (2, 'NaN')");
      assertThatThrownBy(mirror::catchUp).hasStackTraceContaining("URU0722");

      catalog.dropTable(letters);
      mirror.catchUp();
      assertThat(TestSink.ICEBERG.rows(mirror, "t_dead_letters", true, "key"))
          .containsExactly("(id=2)");
    }
  }

  @Test
  void lettersFollowARenameAndNoMatchTakesTheirTable() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(CREATE, "INSERT INTO t VALUES (1, 'NaN')");
      mirror.table("*", "onBadValue: deadLetter").catchUp();
      mirror.source.execute("DELETE FROM t", "ALTER TABLE t RENAME TO u");
      mirror.catchUp();

      mirror.source.execute(
          "CREATE TABLE u_dead_letters (id int PRIMARY KEY)", "INSERT INTO u VALUES (2, 'NaN')");
      assertThatThrownBy(mirror::catchUp).hasStackTraceContaining("URU0721");

      assertThat(TestSink.ICEBERG.rows(mirror, "u_dead_letters", true, "key"))
          .containsExactly("(id=1)", "(id=2)");
    }
  }
}
