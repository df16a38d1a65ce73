package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.cli.CommandInvocation;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.postgres.session.PostgresQuoting;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.Unchecked;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * An administrator runs what {@code urutau check --sql} prints, and then the pipeline runs as the
 * new account.
 */
class SetupScriptTest {
  @TempDir Path folder;

  @Test
  void onPostgresTheAccountOwnsNothing() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      String odd = "o\"d$setup$;\\%d";
      mirror.source.execute(
          "CREATE TABLE "
              + PostgresQuoting.quote(odd)
              + " (id int PRIMARY KEY, code int NOT NULL UNIQUE)",
          "CREATE TABLE w_keyed (id int PRIMARY KEY)",
          "CREATE TABLE w_keyless (n int)",
          "CREATE TABLE w_secret (n int)",
          "CREATE TABLE wx (n int)",
          "CREATE TABLE w_parts (n int) PARTITION BY LIST (n)",
          "CREATE TABLE w_part PARTITION OF w_parts DEFAULT",
          "ALTER TABLE w_keyed ENABLE ROW LEVEL SECURITY",
          "INSERT INTO w_keyed VALUES (1), (2)",
          "INSERT INTO w_keyless VALUES (1)",
          "INSERT INTO w_parts VALUES (1)");
      String account =
          newAccount(
              mirror
                  .table("\"" + odd.replace("\"", "\"\"") + "\"", "primaryKey: [code], target: odd")
                  .table("w_*", "createIfNotExists: true"));
      mirror.sourceKeys.put("exclude", "public.w_secret");

      String script = script(mirror);
      assertThat(script).contains("publication: \"" + mirror.source.name() + "\"");
      mirror.source.executeAsAdmin(
          script,
          script,
          "ALTER ROLE %s PASSWORD '%s'"
              .formatted(PostgresQuoting.quote(account), TestDatabase.PASSWORD));
      mirror.sourceKeys.put("publication", mirror.source.name());

      assertThat(
              mirror.source.query(
                  "SELECT relname FROM pg_class WHERE relreplident = 'f' ORDER BY relname"))
          .containsExactly(List.of(odd), List.of("w_keyless"), List.of("w_part"));
      assertThat(mirror.source.query("SELECT tablename FROM pg_publication_tables"))
          .containsExactlyInAnyOrder(
              List.of(odd), List.of("w_keyed"), List.of("w_keyless"), List.of("w_parts"));
      new InProcessCommands(mirror).expect(0, "check", "--read-only");
      mirror.source.execute(
          "DELETE FROM w_keyed WHERE id = 1",
          "UPDATE w_keyless SET n = 2",
          "UPDATE w_parts SET n = 2");
      mirror.catchUp();
      mirror.assertEqual("w_keyed");
    }
  }

  @Test
  void onPostgresItChangesNothingRatherThanBreakUpdatesOrMakeASuperuser() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, n int)",
          "CREATE PUBLICATION theirs FOR TABLE t (id)");
      mirror.source.executeAsAdmin("CREATE TABLE admins (id int PRIMARY KEY)");
      String account =
          newAccount(mirror.table("t", "writeMode: append").table("admins", "primaryKey: [id]"));

      assertThatThrownBy(() -> mirror.source.executeAsAdmin(script(mirror)))
          .hasStackTraceContaining("updates of public.t would fail");
      assertThatThrownBy(() -> mirror.source.executeAsAdmin(script(mirror, "--as-owner")))
          .hasStackTraceContaining("would make the account a superuser");
      assertThat(
              mirror.source.query(
                  "SELECT 1 FROM pg_roles WHERE rolname = " + PostgresQuoting.literal(account)))
          .isEmpty();

      mirror.without("admins").table("t", "primaryKey: [id]");
      mirror.source.executeAsAdmin(
          script(mirror, "--as-owner"),
          "ALTER ROLE %s PASSWORD '%s'"
              .formatted(PostgresQuoting.quote(account), TestDatabase.PASSWORD));
      mirror.source.execute("INSERT INTO t VALUES (1, 1)");
      mirror.catchUp();
      mirror.assertAllEqual();
    }
  }

  @Test
  void onMySqlTheAccountGetsARandomPasswordAndOnlyItsDatabases() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.MYSQL, folder)) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY)",
          "CREATE TABLE log (n int)",
          "INSERT INTO t VALUES (1)",
          "INSERT INTO log VALUES (1)");
      String account =
          newAccount(mirror.table("t", "primaryKey: [id]").table("log", "writeMode: append"));
      mirror.sourceKeys.put("snapshotUri", mirror.source.uri().replace("_pipeline", "_copier"));

      mirror.source.executeAsAdmin(script(mirror).split("(?<=;)\n(?!$)"));
      assertThat(new InProcessCommands(mirror).expect(1, "check", "--read-only"))
          .contains("URU0201");
      for (String user : List.of(account, mirror.source.name() + "_copier")) {
        mirror.source.executeAsAdmin(
            "ALTER USER %s IDENTIFIED BY '%s'"
                .formatted(MySqlSession.quote(user), TestDatabase.PASSWORD));
      }
      mirror.catchUp();
      mirror.assertEqual("t");

      String spec =
          Unchecked.call(() -> Files.readString(Path.of(mirror.file())))
              .replace(mirror.source.name() + ".log", "a_b.log");
      Path other = Unchecked.call(() -> Files.writeString(folder.resolve("other.yaml"), spec));
      mirror.source.executeAsAdmin(
          CommandInvocation.of("check", "--sql", "-f", other.toString())
              .endedWith(0)
              .split("(?<=;)\n(?!$)"));
      assertThat(
              mirror
                  .source
                  .queryAsAdmin("SHOW GRANTS FOR " + MySqlSession.quote(account))
                  .toString())
          .contains("ON `a\\_b`.*");
    }
  }

  /** Puts an account that does not exist, and whose name needs quoting, into the spec. */
  private static String newAccount(TestPipeline mirror) {
    String account = mirror.source.name() + " N'e\"w`;";
    mirror.sourceKeys.put(
        "uri",
        mirror
            .source
            .uri()
            .replace(
                mirror.source.pipelineUser(),
                URLEncoder.encode(account, StandardCharsets.UTF_8).replace("+", "%20")));
    return account;
  }

  private static String script(TestPipeline mirror, String... flags) {
    String script =
        new InProcessCommands(mirror)
            .expect(
                0,
                Stream.concat(Stream.of("check", "--sql"), Stream.of(flags))
                    .toArray(String[]::new));
    assertThat(script).doesNotContain(TestDatabase.PASSWORD);
    return script;
  }
}
