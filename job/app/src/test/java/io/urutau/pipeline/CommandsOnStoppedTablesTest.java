package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.HasTableOperations;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the commands do with tables that have failed, are paused, are dropped or clash. */
class CommandsOnStoppedTablesTest {
  @TempDir Path folder;

  @Test
  void failedTablesAreNamedByEveryCommand() throws IOException {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      for (String table : List.of("one", "two", "good")) {
        mirror.source.execute(
            "CREATE TABLE " + table + " (id int PRIMARY KEY, total numeric(9, 2))");
        mirror.table(table, "primaryKey: [id]");
      }
      mirror.source.execute(
          "INSERT INTO one VALUES (1, 'NaN')",
          "INSERT INTO two VALUES (1, 'NaN')",
          "INSERT INTO good VALUES (1, 1)");
      InProcessCommands console = new InProcessCommands(mirror);

      assertThat(console.expectWithRun(1, "run", "--until-caught-up"))
          .contains("URU0701", "lake.one (URU0017), lake.two (URU0017)");
      mirror.assertEqual("good");
      assertThat(console.expect(0, "status"))
          .containsPattern("lake.one +failed")
          .containsPattern("lake.good +mirrored")
          .contains("lake.two: failed since", "code=URU0017", "Fix: ", "ended with an error");
      JsonNode status = new ObjectMapper().readTree(console.expect(0, "status", "--json"));
      assertThat(status.at("/tables/0/error/code").asText()).isEqualTo("URU0017");
      assertThat(status.at("/last_error/error/code").asText()).isEqualTo("URU0701");
      assertThat(console.expect(0, "check")).contains("lake.one: failed since", "URU0701");
      assertThat(console.expect(3, "verify"))
          .contains("it has failed: code=URU0017", "Equal: 1 of 3");
      assertThat(console.expect(0, "retry", "one", "good"))
          .contains("lake.one will try again", "lake.good has not failed", "No run is alive");
      assertThat(mirror.record().retries()).containsExactly("lake.one");

      console.ageHeartbeat();
      console.lose("UPDATE good SET total = 2");
      assertThat(console.expectWithRun(3, "verify", "--repair"))
          .containsPattern("(?s)1 different.*The run ended with code=URU0701.*Equal: 1 of 3");
      mirror.assertEqual("good");

      console.expect(0, "pause", "one", "two");
      console.expectWithRun(0, "run", "--until-caught-up");
      assertThat(console.expect(0, "status"))
          .containsPattern("lake.one: paused since .*; its last error was\\R +code=URU0017")
          .containsPattern("the previous run, \\w+, ended with an error");
    }
  }

  @Test
  void aPausedTableIsComparedAtItsOwnPositionAndNobodyWaitsForIt() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY)",
          "CREATE TABLE u (id int PRIMARY KEY)",
          "INSERT INTO t VALUES (1)");
      mirror.table("t", "primaryKey: [id]").table("u", "primaryKey: [id]").catchUp();
      InProcessCommands console = new InProcessCommands(mirror);
      console.lose("INSERT INTO t VALUES (2)");

      mirror.sourceKeys.put("uri", mirror.source.uri().replace(TestDatabase.PASSWORD, "wrong"));
      assertThat(console.expect(2, "pause")).contains("--all");
      assertThat(console.expect(0, "pause", "t")).contains("lake.t is paused", "the next one");
      assertThat(console.expect(0, "status")).containsPattern("lake.t +paused");
      mirror.sourceKeys.put("uri", mirror.source.uri());

      mirror.source.execute("INSERT INTO t VALUES (3)", "INSERT INTO u VALUES (1)");
      mirror.catchUp();
      console.ageHeartbeat();
      assertThat(console.expect(0, "status"))
          .containsPattern("lake.t: paused since .*, holding .* of log");
      assertThat(console.expect(0, "check")).contains("once it is unpaused, lake.t goes on");
      assertThat(console.expect(1, "verify", "--repair"))
          .contains("1 missing, 0 extra", "the repair is not made yet: it is paused");

      assertThat(console.expect(0, "unpause", "--all")).contains("lake.t").doesNotContain("lake.u");
      assertThat(console.expect(0, "status")).doesNotContain("paused");
      mirror.catchUp();
      mirror.assertAllEqual();
    }
  }

  @Test
  void matchesThatCannotStartStopNothing() throws IOException {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE kept (id int PRIMARY KEY)",
          "CREATE TABLE gone (id int PRIMARY KEY)",
          "CREATE TABLE named (id int PRIMARY KEY)");
      mirror
          .table("*", "createIfNotExists: true")
          .table("named", "primaryKey: [id], target: taken")
          .catchUp();
      mirror.source.execute("DROP TABLE gone", "CREATE TABLE taken (id int PRIMARY KEY)");
      InProcessCommands console = new InProcessCommands(mirror);

      assertThat(console.expect(1, "check"))
          .containsPattern("fails .*public.taken")
          .contains("The pipeline can start; 1 error would fail only its table");
      assertThatThrownBy(mirror::catchUp).hasMessageContaining("public.taken");
      assertThat(console.expect(0, "status"))
          .containsPattern("lake.gone +source dropped")
          .contains("public.taken: skipped");
      assertThat(console.expect(1, "check")).contains("lake.gone: source dropped since");
      assertThat(console.expect(3, "verify"))
          .contains("Equal: 2 of 2", "public.taken has no target");
      assertThat(console.expect(0, "maintain")).contains("has no source table any more");

      Files.delete(
          Path.of(
              ((HasTableOperations) mirror.lake().table("kept"))
                  .operations()
                  .current()
                  .metadataFileLocation()
                  .replace("file:", "")));
      assertThat(console.expect(1, "status"))
          .containsPattern("lake.kept +unknown")
          .containsPattern("lake.taken +mirrored")
          .contains("lake.kept: the target cannot be read");
    }
  }
}
