package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.urutau.connector.InstalledDrivers;
import io.urutau.error.UrutauException;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.PasswordSource;
import io.urutau.plan.PipelinePlan;
import io.urutau.source.CheckFinding;
import io.urutau.source.Source;
import io.urutau.source.relational.DatabasePasswords;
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

/** Logins whose secret changes while the pipeline runs. */
class LoginTest {
  private static final String ROTATED = "r0tated pässword";
  private static final Map<String, String> AWS_SETTINGS =
      Map.of(
          "aws.accessKeyId",
          "test",
          "aws.secretAccessKey",
          "s3cret-of-aws",
          "aws.region",
          "eu-west-1",
          "aws.disableEc2Metadata",
          "true");

  private final ApiClient api = new ApiClient();

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void aRotatedPasswordIsWaitedForAndAWrongOneEndsAFirstStart(SqlEngine engine) throws IOException {
    try (TestPipeline mirror = withoutPassword(engine)) {
      Path file = Files.writeString(folder.resolve("password"), "wrong\n");
      mirror.sourceKeys.put("passwordFile", "password");
      String refused = engine == SqlEngine.POSTGRES ? "URU0101" : "URU0201";
      assertThatThrownBy(mirror::catchUp).hasMessageContaining(refused);

      Files.writeString(file, TestDatabase.PASSWORD + "\r\n");
      try (TestJob job = TestJob.start(api.serving(mirror.run(false, 0, 0)))) {
        job.awaitThat(mirror::assertAllEqual);
        setPassword(mirror, ROTATED);
        endSessions(mirror);
        mirror.source.execute("INSERT INTO t VALUES (2)");
        job.awaitThat(() -> assertThat(api.problems()).contains(refused));

        Files.writeString(file, ROTATED + "\n");
        job.awaitThat(mirror::assertAllEqual);
        assertThat(api.get("events").toString()).doesNotContain(ROTATED, TestDatabase.PASSWORD);
      }
    }
  }

  /**
   * RDS would check the signature. Here the account's password is the token of the present second,
   * which is too long a password for MySQL.
   */
  @Test
  void eachConnectionSendsANewIamTokenOverTls() {
    AWS_SETTINGS.forEach(System::setProperty);
    try (TestPipeline mirror = withoutPassword(SqlEngine.POSTGRES)) {
      mirror.sourceKeys.put("auth", "aws-iam");
      PipelinePlan plan = mirror.plan();
      DatabaseUri uri =
          DatabaseUri.parse(mirror.source.uri()).withPasswordSource(new PasswordSource.AwsIam());
      try (DatabasePasswords tokens = new DatabasePasswords(uri);
          Source source = InstalledDrivers.source(plan)) {
        assertThatThrownBy(() -> source.admin().examine(List.of()))
            .hasMessageContaining("refused the login")
            .hasMessageNotContaining("X-Amz");
        String first = tokens.current().reveal();
        await().until(() -> !tokens.current().reveal().equals(first));
        await()
            .ignoreException(UrutauException.class)
            .untilAsserted(
                () -> {
                  setPassword(mirror, tokens.current().reveal());
                  assertThat(source.admin().examine(List.of()))
                      .isNotEmpty()
                      .noneMatch(finding -> finding.severity() == CheckFinding.Severity.PROBLEM);
                });
      }
    } finally {
      AWS_SETTINGS.keySet().forEach(System::clearProperty);
    }
  }

  private TestPipeline withoutPassword(SqlEngine engine) {
    TestPipeline mirror = new TestPipeline(engine, folder).table("t", "primaryKey: [id]");
    mirror.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
    mirror.sourceKeys.put("uri", mirror.source.uri().replace(":" + TestDatabase.PASSWORD, ""));
    return mirror;
  }

  private static void setPassword(TestPipeline mirror, String password) {
    mirror.source.executeAsAdmin(
        (mirror.engine == SqlEngine.POSTGRES
                ? "ALTER ROLE %s PASSWORD '%s'"
                : "ALTER USER %s IDENTIFIED BY '%s'")
            .formatted(mirror.source.pipelineUser(), password));
  }

  private static void endSessions(TestPipeline mirror) {
    String user = mirror.source.pipelineUser();
    if (mirror.engine == SqlEngine.POSTGRES) {
      mirror.source.queryAsAdmin(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" + user + "'");
      return;
    }
    for (List<Object> session :
        mirror.source.queryAsAdmin(
            "SELECT id FROM information_schema.processlist WHERE user = '" + user + "'")) {
      // The session may have ended by itself.
      catchThrowable(() -> mirror.source.executeAsAdmin("KILL " + session.get(0)));
    }
  }
}
