package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.SourcePlan;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A pipeline under a new name goes on from the state that it stored under its original one. */
class RenamedPipelineTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void theTablesAndTheirDeadLettersGoOnWithoutACopy(TestSink sink) {
    try (TestPipeline mirror = sink.of(new TestPipeline(SqlEngine.POSTGRES, folder))) {
      mirror.source.execute(
          "CREATE TABLE events (id int, n numeric(9, 2))",
          "CREATE TABLE later (id int PRIMARY KEY)",
          "INSERT INTO events VALUES (1, 'NaN')",
          "INSERT INTO later VALUES (7)");
      mirror.table("events", "writeMode: append, onBadValue: deadLetter").catchUp();
      // A new copy would lack the first row.
      mirror.source.execute("TRUNCATE events", "INSERT INTO events VALUES (2, 'NaN')");

      assertThatThrownBy(mirror.renamed("renamed")::catchUp)
          .hasMessageContaining("set originalName: " + mirror.name());
      mirror.topLevelKeys.put("originalName", mirror.name());
      mirror.table("later", "primaryKey: [id]").catchUp();

      assertThat(sink.rows(mirror, "events", false, "id")).containsExactly("1", "2");
      assertThat(sink.rows(mirror, "events_dead_letters", true, "value"))
          .containsExactly("NaN", "NaN");
      assertThat(sink.rows(mirror, "later", true, "id")).containsExactly("7");
      assertThat(new InProcessCommands(mirror).expect(0, "status"))
          .contains("pipeline renamed is owned by");
    }
  }

  @Test
  void theNewNameTakesOverFromARunOfTheOldOne() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.MYSQL, folder);
        BankWorkload bank = new BankWorkload(mirror, 100);
        TestJob older = mirror.start()) {
      older.awaitThat(() -> assertThat(mirror.state("journal").published()).isNotNull());
      SourcePlan source = mirror.plan().source();
      mirror.renamed("renamed").topLevelKeys.put("originalName", mirror.name());
      assertThat(mirror.plan().source()).as("the derived serverId").isEqualTo(source);

      try (TestJob newer = mirror.start()) {
        assertThatThrownBy(older::awaitEnd).hasMessageContaining("code=URU0034");
        bank.stop();
        newer.awaitThat(mirror::assertAllEqual);
      }
      bank.assertEverySnapshotIsWhole();
    }
  }
}
