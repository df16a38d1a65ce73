package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A change that Urutau must not replicate stops the run with a code. It stops every later run too,
 * until the user applies the code's fix.
 */
class StopsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aSchemaChangeWhereEvolutionIsOff(SqlEngine engine) {
    try (TestPipeline mirror = mirrorOfOneRow(engine, "")) {
      mirror.sinkKeys.put("evolveSchema", false);
      mirror.source.execute("ALTER TABLE t ADD extra int");

      assertStops(mirror, "URU0014", "evolveSchema");

      mirror.sinkKeys.put("evolveSchema", true);
      assertCatchesUp(mirror);
    }
  }

  @Test
  void aTruncateThatIsToFail() {
    try (TestPipeline mirror = mirrorOfOneRow(SqlEngine.POSTGRES, "")) {
      mirror.sourceKeys.put("onTruncate", "fail");
      mirror.source.execute("TRUNCATE t");

      assertStops(mirror, "URU0015", "onTruncate");

      assertCatchesUp(mirror.resync("t"));
    }
  }

  @Test
  void aNewCopyThatIsManual() {
    try (TestPipeline mirror = mirrorOfOneRow(SqlEngine.POSTGRES, ", recopy: manual")) {
      mirror.source.execute("ALTER TABLE t ALTER n TYPE text");

      assertStops(mirror, "URU0020", "manual", "resync lake.t");

      assertCatchesUp(mirror.resync("t"));
    }
  }

  @Test
  void aValueThatItsColumnCannotHold() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute("CREATE TABLE t (id int PRIMARY KEY, price numeric(9, 2))");
      mirror.table("t", "primaryKey: [id]").catchUp();
      mirror.source.execute("INSERT INTO t VALUES (1, 'NaN')");

      assertThatThrownBy(mirror::catchUp)
          .hasMessageContainingAll("code=URU0017", "public.t", "(id=1)", "NaN", "price: string");

      mirror.table("t", "primaryKey: [id], onBadValue: null").catchUp();
      assertThat(mirror.lake().rows("t")).containsExactly(Arrays.asList(1, null));
      mirror.table("t", "primaryKey: [id], cast: {price: string}").catchUp();
      assertThat(mirror.lake().rows("t")).containsExactly(List.of(1, "NaN"));
    }
  }

  @Test
  void aSlotThatWasMadeAgain() {
    try (TestPipeline mirror = mirrorOfOneRow(SqlEngine.POSTGRES, "")) {
      mirror.source.execute("INSERT INTO t VALUES (2, 2)");
      await()
          .ignoreExceptions()
          .untilAsserted(
              () ->
                  mirror.source.executeAsAdmin(
                      "SELECT pg_drop_replication_slot(current_database())"));
      mirror.source.executeAsAdmin(
          "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");

      assertStops(mirror, "URU01", "slot", "resync");

      assertCatchesUp(mirror.resync("t"));
    }
  }

  @Test
  void aSessionThatLogsStatementsStopsNothingThatARepairCanMend() {
    try (TestPipeline mirror = mirrorOfOneRow(SqlEngine.MYSQL, ", recopy: manual")) {
      mirror.source.executeAsAdmin("SET binlog_format = STATEMENT", "INSERT INTO t VALUES (2, 2)");

      assertCatchesUp(mirror);
    }
  }

  @Test
  void aTargetThatWasRolledBack() throws IOException {
    try (TestPipeline mirror = mirrorOfOneRow(SqlEngine.POSTGRES, "");
        var catalog = mirror.openCatalog()) {
      long first = mirror.lake().table("t").currentSnapshot().snapshotId();
      mirror.source.execute("INSERT INTO t VALUES (2, 2)");
      mirror.catchUp();
      LakeReader.in(catalog).table("t").manageSnapshots().rollbackTo(first).commit();

      assertStops(mirror, "URU03", "resync");

      assertCatchesUp(mirror.resync("t"));
    }
  }

  private TestPipeline mirrorOfOneRow(SqlEngine engine, String keys) {
    TestPipeline mirror = new TestPipeline(engine, folder).commitInterval("1h");
    mirror.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (1, 1)");
    mirror.table("t", "primaryKey: [id]" + keys).catchUp();
    return mirror;
  }

  private static void assertStops(TestPipeline mirror, String... words) {
    assertThatThrownBy(mirror::catchUp).hasMessageContainingAll(words);
    assertThatThrownBy(mirror::catchUp).hasMessageContainingAll(words);
    assertThat(mirror.lake().rows("t")).containsExactly(List.of(1, 1));
  }

  private static void assertCatchesUp(TestPipeline mirror) {
    mirror.catchUp();
    mirror.source.execute("INSERT INTO t (id) VALUES (99)");
    mirror.catchUp();
    mirror.assertAllEqual();
  }
}
