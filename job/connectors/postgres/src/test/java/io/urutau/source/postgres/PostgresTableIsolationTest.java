package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static io.urutau.source.postgres.PostgresSourceHarness.sourceOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.source.postgres.spec.ReplicaIdentityMode;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tables join, leave, fail and are renamed while the slot is read, and the others go on. */
class PostgresTableIsolationTest {
  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @BeforeEach
  void createTables() {
    database.execute("CREATE TABLE a (id int PRIMARY KEY)", "CREATE TABLE b (id int PRIMARY KEY)");
  }

  @Test
  void aTableThatIsPublishedDuringATransactionLosesNoLaterChange() throws SQLException {
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(database, route("a", "id")).follow()) {
      database.execute("INSERT INTO b VALUES (1)");
      assertThat(changes.catchUp()).isEmpty();
      Statement writer = database.connect().createStatement();
      writer.execute("BEGIN; INSERT INTO b VALUES (2)");
      try {
        changes.add(route("b", "id"));
        writer.execute("COMMIT");
      } catch (UrutauException e) {
        // A server that would lose changes has to wait for the writer.
        assertThat(e).hasMessageContaining(PostgresCodes.LOCKED.id());
        writer.execute("COMMIT");
        changes.add(route("b", "id"));
      }
      database.execute("INSERT INTO b VALUES (3)", "INSERT INTO a VALUES (4)");

      assertThat(changes.catchUp()).endsWith("insert [3]", "insert [4]");
    }
  }

  @Test
  void aPartitionedTableIsFollowedAgainThoughTheLogDescribesItOnlyOnce() {
    database.execute(
        "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY HASH (id)",
        "CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 1, REMAINDER 0)");
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("p", "id"));
    try (ChangeRecorder changes = pipeline.follow()) {
      changes.remove(0);
      database.execute("INSERT INTO p VALUES (1)");
      assertThat(changes.catchUp()).isEmpty();

      changes.add(new FollowedTable(pipeline.tables().get(0), changes.reader().position()));
      database.execute("INSERT INTO p VALUES (2)", "DELETE FROM p WHERE id = 1");

      assertThat(changes.catchUp()).containsExactly("insert [2]", "delete [1]");
    }
  }

  @Test
  void aTableThatCannotBeReadFailsAlone() {
    database.executeAsAdmin(
        "CREATE TABLE docs (id int PRIMARY KEY, n int, body text)",
        "ALTER TABLE docs ALTER body SET STORAGE EXTERNAL",
        "INSERT INTO docs VALUES (1, 1, repeat('x', 9000))",
        "GRANT SELECT ON docs TO " + database.pipelineUser(),
        "CREATE PUBLICATION given FOR TABLE a, docs");
    PostgresSourceHarness pipeline =
        PostgresSourceHarness.attach(
            sourceOf(database, database.uri(), "given"), route("a", "id"), route("docs", "id"));
    List<FollowedTable> copying =
        pipeline.tables().stream()
            .map(table -> new FollowedTable(table, pipeline.start(), false))
            .toList();
    database.executeAsAdmin(
        "REVOKE SELECT ON docs FROM " + database.pipelineUser(), "UPDATE docs SET n = 2");

    try (ChangeRecorder changes =
        new ChangeRecorder(pipeline, pipeline.source().log().openLog(pipeline.start(), copying))
            .notingFailures()) {
      assertThat(changes.catchUp()).containsExactly("failed: " + PostgresCodes.DENIED.id());
      database.executeAsAdmin("DELETE FROM docs", "INSERT INTO a VALUES (1)");
      assertThat(changes.catchUp()).containsExactly("insert [1]");
    }
  }

  @Test
  void aMissingTableOrGrantConcernsOnlyThatTable() {
    database.executeAsAdmin("CREATE TABLE secret (id int PRIMARY KEY)");
    ChangeLog log = PostgresSourceHarness.attach(database, route("a", "id")).source().log();

    for (String table : List.of("secret", "missing")) {
      assertThatThrownBy(() -> log.attach(List.of(route(table, "id")), true))
          .hasMessageContaining(table)
          .isInstanceOfSatisfying(
              UrutauException.class, e -> assertThat(e.concernsPipeline()).isFalse());
    }
  }

  @Test
  void aRenamedTableLosesNoChangeIfTheListenerKeepsIt() {
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(database, route("a", "id")).follow().acceptingRenames()) {
      database.execute(
          "INSERT INTO a VALUES (1)", "ALTER TABLE a RENAME TO c", "INSERT INTO c VALUES (2)");
      assertThat(changes.catchUp())
          .containsExactly("insert [1]", "renamed to public.c", "insert [2]");

      database.execute("ALTER TABLE c RENAME TO d");
      assertThat(changes.catchUp()).containsExactly("renamed to public.d");

      database.execute(
          "ALTER TABLE d RENAME TO e", "INSERT INTO e VALUES (3)", "ALTER TABLE e RENAME TO f");
      assertThat(changes.catchUp()).containsExactly("renamed to public.f", "insert [3]");
    }
  }

  @Test
  void aCatchUpNeverSkipsLogThatTheSlotHasLetGo() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("a", "id"));
    ChangeLog log = pipeline.source().log();
    database.execute("INSERT INTO a VALUES (1)");
    try (ChangeRecorder changes = pipeline.follow()) {
      changes.catchUp();
      LogPosition reached = changes.reader().position();
      assertThat(log.heldBytes(pipeline.start(), reached)).isPositive();
      changes.reader().confirm(reached);
      await()
          .pollInSameThread()
          .until(() -> changes.advance() && log.oldestPosition().orElseThrow().covers(reached));

      assertFails(
          () -> log.openCatchUp(pipeline.start(), pipeline.followedFrom(pipeline.start())),
          ReplicationCodes.SLOT_PASSED_TABLE);
    }
  }

  @Test
  void aColumnThatTheLogHasShownDroppedDoesNotComeBack() {
    database.execute("ALTER TABLE a ADD gone int");
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("a", "id"));
    try (ChangeRecorder changes = pipeline.follow()) {
      database.execute("ALTER TABLE a ADD more int");
      changes.reader().checkUnlogged(changes);
      database.execute("ALTER TABLE a DROP gone", "INSERT INTO a VALUES (1, 2)");

      assertThat(changes.catchUp())
          .containsExactly("columns [1:id int, 3:more int]", "insert [1, 2]");
    }
  }

  @Test
  void aTableThatIsNotBeingReadKeepsAnIdentity() {
    database.execute("CREATE TABLE never (id int PRIMARY KEY)");
    PostgresSourceHarness all =
        PostgresSourceHarness.attach(
            database, route("a", "id"), route("b", "id"), route("never", "id"));
    try (ChangeRecorder changes =
        new PostgresSourceHarness(all.source(), all.start(), all.tables().subList(0, 2)).follow()) {
      changes.remove(1);
      changes.catchUp();
      database.execute(
          "ALTER TABLE b DROP CONSTRAINT b_pkey", "ALTER TABLE never DROP CONSTRAINT never_pkey");

      awaitUpdatable("b");
      awaitUpdatable("never");
    }
    database.execute("ALTER TABLE a DROP CONSTRAINT a_pkey");
    PostgresSourceHarness.keepOnly(all.source(), route("a"), route("b"), route("never"));
    database.execute("UPDATE a SET id = 1");
    assertThat(database.query("SELECT tablename::text FROM pg_publication_tables")).hasSize(3);
  }

  @Test
  void aTableThatMayNotBeGivenAnIdentityLeavesThePublication() {
    Source source = sourceOf(database, ReplicaIdentityMode.KEEP, null);
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(source, route("a", "id"), route("b", "id")).follow()) {
      database.execute("ALTER TABLE b DROP CONSTRAINT b_pkey");

      awaitUpdatable("b");
      database.execute("INSERT INTO a VALUES (1)");
      assertThat(changes.catchUp())
          .contains("insert [1]")
          .anyMatch(line -> line.startsWith("altered"));
      assertThat(database.query("SELECT relreplident::text FROM pg_class WHERE relname = 'b'"))
          .containsExactly(List.of("d"));
    }
  }

  private void awaitUpdatable(String table) {
    await()
        .ignoreExceptions()
        .untilAsserted(() -> database.execute("UPDATE " + table + " SET id = 1"));
  }
}
