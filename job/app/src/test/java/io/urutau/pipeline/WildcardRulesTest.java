package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks the limits on what Urutau does to a wildcard's matches unless the spec asks for it. */
class WildcardRulesTest {
  @TempDir Path folder;

  @Test
  void aTargetKeepsItsWriteModeWhateverBecomesOfTheKey() {
    try (TestPipeline mirror =
        new TestPipeline(SqlEngine.POSTGRES, folder).table("*", "createIfNotExists: true")) {
      mirror.source.execute(
          "CREATE TABLE keyed (id int PRIMARY KEY, v int)",
          "CREATE TABLE keyless (id int NOT NULL, v int)",
          "INSERT INTO keyed VALUES (1, 0)",
          "INSERT INTO keyless VALUES (1, 0)");
      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> List.of("keyed", "keyless").forEach(mirror::assertEqual));

        mirror.source.execute(
            "ALTER TABLE keyless ADD PRIMARY KEY (id)",
            "ALTER TABLE keyed DROP CONSTRAINT keyed_pkey");
        job.awaitThat(
            () -> assertThat(mirror.record().progress().tables()).containsOnlyKeys("lake.keyless"));
      }

      mirror.source.execute("UPDATE keyed SET v = 1", "UPDATE keyless SET v = 1");
      assertThatThrownBy(mirror::catchUp).hasMessageContainingAll("URU0055", "lake.keyed");
      assertThat(TestSink.ICEBERG.rows(mirror, "keyless", false, "_op", "v"))
          .containsExactly("insert\t0", "update\t1");
      assertThat(new InProcessCommands(mirror).expect(3, "verify"))
          .contains("keyed has lost its primary key");

      mirror.source.execute("UPDATE keyless SET v = 2");
      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> assertThat(mirror.lake().namedRows("keyless")).hasSize(3));
        mirror.source.execute("ALTER TABLE keyed ADD PRIMARY KEY (id)", "UPDATE keyed SET v = 2");
        job.awaitThat(
            () ->
                assertThat(mirror.lake().namedRows("keyed"))
                    .containsExactly(Map.of("id", 1, "v", 2)));
      }
    }
  }

  /** Postgres refuses the updates of a published table that has no key. */
  @ParameterizedTest
  @EnumSource
  void aRunThatEndsWithoutTheKeyLetsTheApplicationUpdateTheTable(SqlEngine engine) {
    try (TestPipeline mirror =
        new TestPipeline(engine, folder).table("*", "createIfNotExists: true")) {
      mirror.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      mirror.catchUp();
      mirror.source.execute(
          "ALTER TABLE t DROP "
              + (engine == SqlEngine.MYSQL ? "PRIMARY KEY" : "CONSTRAINT t_pkey"));

      assertThatThrownBy(mirror::catchUp).hasMessageContaining("URU0055");
      mirror.source.execute("UPDATE t SET id = 2", "ALTER TABLE t ADD PRIMARY KEY (id)");
      mirror.catchUp();
      mirror.assertEqual("t");
    }
  }

  @Test
  void aNameThatNoMatchHasIsRefusedUnlessTheTargetsWereCopiedWithIt() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE a (id int PRIMARY KEY)",
          "CREATE TABLE b (id int PRIMARY KEY, secret text)",
          "CREATE TABLE c (id int PRIMARY KEY, \"Secret\" text)",
          "INSERT INTO b VALUES (1, 'x')");
      Map.of(
              "columnExclude: [secret, Secret, secert]", "columnExclude of public.* names secert",
              "cast: {secert: string}", "cast of public.* names secert",
              "chunkColumn: di", "chunkColumn of public.* names di",
              "columnExclude: [secret]", "public.c has a column Secret")
          .forEach(
              (keys, message) ->
                  assertThatThrownBy(mirror.table("*", keys)::catchUp)
                      .hasMessageContaining(message));
      assertThat(
              new InProcessCommands(mirror.table("*", "columnExclude: [secert]"))
                  .expect(1, "check"))
          .contains("URU0057");
      assertThat(mirror.record()).isNull();

      mirror.table("*", "columnExclude: [secret, Secret]").catchUp();
      assertThat(mirror.lake().namedRows("b")).containsExactly(Map.of("id", 1));

      mirror.table("*", "columnExclude: [secret, Secret, secert]");
      assertThatThrownBy(mirror::catchUp).hasMessageContainingAll("URU0057", "secert");

      mirror.table("*", "columnExclude: [secret, Secret]");
      mirror.source.execute("ALTER TABLE b DROP secret");
      assertThat(new InProcessCommands(mirror).expect(0, "check"))
          .contains("URU0058", "lake.b goes on");
    }
  }

  /** With {@code onTableError: stop}, even a failure that the next attempt heals ends the job. */
  @ParameterizedTest
  @EnumSource
  void aMatchWhoseKeyIsReplacedOrRenamedNeverFails(SqlEngine engine) {
    try (TestPipeline mirror =
        new TestPipeline(engine, folder).table("*", "createIfNotExists: true")) {
      mirror.topLevelKeys.put("onTableError", "stop");
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, link int NOT NULL, code int NOT NULL)",
          "INSERT INTO t VALUES (1, 10, 100)");
      mirror.catchUp();
      mirror.source.execute(
          "INSERT INTO t VALUES (2, 20, 200)",
          "ALTER TABLE t DROP COLUMN id, ADD PRIMARY KEY (link)",
          "ALTER TABLE t RENAME COLUMN link TO url",
          "UPDATE t SET code = 101 WHERE url = 10");
      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> mirror.assertEqual("t"));
        mirror.source.execute(
            "ALTER TABLE t DROP COLUMN url, ADD PRIMARY KEY (code)",
            "ALTER TABLE t RENAME COLUMN code TO ref",
            "UPDATE t SET ref = 201 WHERE ref = 200");
        job.awaitThat(() -> mirror.assertEqual("t"));
      }
      assertThat(mirror.lake().rows("t")).containsExactlyInAnyOrder(List.of(101), List.of(201));
    }
  }
}
