package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.state.TablePhase;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A keyed table stops at a value that does not fit, and heals once the source is corrected. */
class BadValueTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aTableFailsAloneAndHealsWithoutACommand(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      mirror.source.execute(
          "CREATE TABLE bad (id int PRIMARY KEY, t time, n int)",
          "CREATE TABLE good (id int PRIMARY KEY)",
          "INSERT INTO bad VALUES (1, NULL, 1)");
      mirror.table("bad", "primaryKey: [id]").table("good", "primaryKey: [id]");

      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> assertThat(mirror.phase("bad")).isEqualTo(TablePhase.STREAMING));
        List<List<Object>> exact = mirror.lake().rows("bad");

        mirror.source.execute(
            "INSERT INTO bad VALUES (2, '24:00:00', 2), (3, '24:00:00', 3), (4, NULL, 4)",
            "DELETE FROM bad WHERE id = 3",
            "INSERT INTO good VALUES (1)");
        job.awaitThat(() -> assertThat(mirror.phase("bad")).isEqualTo(TablePhase.FAILED));
        assertThat(mirror.record().detached().get("lake.bad").error().code()).isEqualTo("URU0017");
        job.awaitThat(() -> mirror.assertEqual("good"));
        assertThat(mirror.lake().rows("bad")).isEqualTo(exact);

        mirror.source.execute("UPDATE bad SET t = NULL, n = 20 WHERE id = 2");
        job.awaitThat(() -> mirror.assertEqual("bad"));
        assertThat(mirror.lake().history("bad")).containsOnly(exact, mirror.lake().rows("bad"));
      }
    }
  }

  @Test
  void aCorrectionKeepsTheLargeValueThatCameWithTheBadOne() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, total numeric(9, 2), body text)",
          "ALTER TABLE t ALTER body SET STORAGE EXTERNAL",
          "INSERT INTO t VALUES (1, 1, repeat('old', 2000))");
      mirror.table("t", "primaryKey: [id]").catchUp();

      mirror.source.execute("UPDATE t SET total = 'NaN', body = repeat('new', 2000)");
      assertThatThrownBy(mirror::catchUp).hasStackTraceContaining("URU0017");

      mirror.source.execute("UPDATE t SET id = 2", "UPDATE t SET total = 2");
      mirror.request(RecordRequests::retry, "t").catchUp();
      mirror.assertEqual("t");
    }
  }

  @Test
  void aBadKeyAndABadRowInTheFirstCopyHealToo() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id numeric(9, 2) PRIMARY KEY, total numeric(9, 2))",
          "INSERT INTO t VALUES (1, 1), (2, 'NaN'), ('NaN', 3)");
      mirror.table("t", "primaryKey: [id]");
      assertThatThrownBy(mirror::catchUp).hasStackTraceContaining("URU0017");

      mirror.source.execute("DELETE FROM t WHERE id = 2", "UPDATE t SET id = 3 WHERE id = 'NaN'");
      mirror.catchUp();
      mirror.assertEqual("t");

      mirror.source.execute("UPDATE t SET id = 'NaN' WHERE id = 1");
      assertThatThrownBy(mirror::catchUp).hasStackTraceContaining("URU0017");

      mirror.source.execute("DELETE FROM t WHERE id = 'NaN'");
      mirror.catchUp();
      mirror.assertEqual("t");
    }
  }

  @Test
  void moreBadRowsThanTheReaderRemembersHealByARepair() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute("CREATE TABLE t (id int PRIMARY KEY, total numeric(9, 2))");
      mirror.table("t", "primaryKey: [id]").catchUp();

      mirror.source.execute(
          "INSERT INTO t SELECT generate_series(1, 20001), 'NaN'",
          "DELETE FROM t WHERE id > 2",
          "UPDATE t SET total = id");
      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> mirror.assertEqual("t"));
      }
    }
  }
}
