package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.cli.CommandInvocation;
import io.urutau.engine.PipelineRun;
import io.urutau.plan.PipelinePlan;
import io.urutau.spec.ConnectorSpecs;
import io.urutau.spec.SpecCompiler;
import io.urutau.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The commands around a pipeline, other than {@code run} and {@code verify}. */
class CommandsTest {
  private static final String SLOTS =
      "SELECT 1 FROM pg_replication_slots WHERE database = current_database()";

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void initWritesASpecThatRuns(SqlEngine engine) throws IOException {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      Path file = folder.resolve("first.yaml");
      String[] init = {"init", "--source", mirror.source.uri(), "-f", file.toString()};
      assertThat(CommandInvocation.of(init).endedWith(1)).contains("URU0072");
      String odd = "CREATE TABLE `a*${b}.c` (`the id` int PRIMARY KEY)";
      mirror.source.execute(
          engine == SqlEngine.MYSQL ? odd : odd.replace('`', '"'),
          "CREATE TABLE log (n int)",
          "INSERT INTO log VALUES (1)");

      assertThat(CommandInvocation.of(init).endedWith(0)).contains("2 tables", "set DB_PASSWORD");
      assertThat(CommandInvocation.of(init).endedWith(1)).contains("URU0070");

      assertThat(Files.readString(file)).doesNotContain(TestDatabase.PASSWORD);
      ConnectorSpecs drivers = ConnectorSpecs.installed();
      PipelinePlan plan =
          new SpecCompiler(drivers, Map.of("DB_PASSWORD", TestDatabase.PASSWORD)).compile(file);
      try (TestJob job = TestJob.start(PipelineRun.of(plan, true))) {
        job.awaitEnd();
      }
      LakeReader lake = LakeReader.inSqlite(folder.resolve("lake/catalog.db"));
      assertThat(lake.rows("log")).containsExactly(List.of(1));
      assertThat(lake.table("a_b_c").schema().identifierFieldNames()).containsExactly("the id");
    }
  }

  @ParameterizedTest
  @EnumSource
  void checkGoesOnAfterAProblemAndChangesNothing(SqlEngine engine) {
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      mirror.source.execute(
          "CREATE TABLE good (id int PRIMARY KEY)", "CREATE TABLE loose (id int)");
      mirror
          .table("absent", "primaryKey: [id]")
          .table("loose", "primaryKey: [id]")
          .table("good", "primaryKey: [id]");
      InProcessCommands console = new InProcessCommands(mirror);

      assertThat(console.expect(1, "check", "--read-only"))
          .contains("absent", "loose", "Fix: ", "lake.good will be copied", "2 problems")
          .doesNotContain(TestDatabase.PASSWORD);
      mirror.without("absent").without("loose");
      assertThat(console.expect(0, "check", "--read-only")).contains("can start");
      assertThat(folder.toFile().list()).containsExactly("pipeline.yaml");

      mirror.sourceKeys.put("uri", mirror.source.uri().replace(TestDatabase.PASSWORD, "wrong"));
      assertThat(console.expect(1, "check"))
          .contains("password", "has not run here yet", "1 problem");
    }
  }

  @Test
  void statusAndResyncKnowAWildcardsMatches() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE orders (id int PRIMARY KEY)",
          "CREATE TABLE clicks (n int)",
          "CREATE TABLE named (id int PRIMARY KEY)");
      mirror
          .table("*", "createIfNotExists: true")
          .table("named", "primaryKey: [id], target: other")
          .catchUp();
      InProcessCommands console = new InProcessCommands(mirror);
      console.ageHeartbeat();

      assertThat(console.expect(0, "validate")).contains("1 table and 1 wildcard");
      assertThat(console.expect(2, "resync")).contains("--all");
      assertThat(console.expect(2, "resync", "clicks", "lake.ordrs"))
          .contains("nearest is \"lake.orders\"");
      assertThat(mirror.record().recopies()).isEmpty();
      assertThat(console.expect(0, "resync", "clicks", "public.named"))
          .contains("lake.other will be copied again", "loses its history", "the next one will");
      assertThat(console.expect(0, "check"))
          .contains("lake.clicks will be copied again", "lake.orders goes on");

      mirror.sourceKeys.put("uri", mirror.source.uri().replace(TestDatabase.PASSWORD, "wrong"));
      assertThat(console.expect(0, "status"))
          .containsPattern("lake.orders +mirrored")
          .containsPattern("lake.clicks +awaits a re-copy")
          .containsPattern("lake.other +awaits a re-copy");
    }
  }

  @Test
  void releaseSparesALiveRunAndResyncStartsOverAfterIt() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      InProcessCommands console = new InProcessCommands(mirror.table("t", "primaryKey: [id]"));
      try (TestJob job = mirror.start()) {
        job.awaitThat(mirror::assertAllEqual);
        assertThat(console.expect(1, "release")).contains("URU0073");
      }
      await().until(() -> mirror.source.query(SLOTS + " AND active").isEmpty());
      console.ageHeartbeat();

      assertThat(console.expect(0, "release")).contains(mirror.source.name(), "resync --all");

      assertThat(mirror.source.query(SLOTS)).isEmpty();
      mirror.source.execute("INSERT INTO t VALUES (2)");
      console.expect(0, "resync", "--all");
      mirror.catchUp();
      mirror.assertAllEqual();
    }
  }
}
