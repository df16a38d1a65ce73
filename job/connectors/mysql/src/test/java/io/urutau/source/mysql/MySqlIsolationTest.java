package io.urutau.source.mysql;

import static io.urutau.source.mysql.MySqlSourceHarness.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableRoute;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MySqlServer;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tables come, go and fail one by one, while the reader goes on with the others. */
class MySqlIsolationTest {
  private final TestDatabase database = MySqlServer.shared().newDatabase();
  private MySqlSourceHarness harness;

  @BeforeEach
  void followOneOfTwoTables() {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text)",
        "CREATE TABLE late (id int PRIMARY KEY, v text)");
    harness = MySqlSourceHarness.of(database);
    harness.isolates = true;
  }

  @AfterEach
  void dropDatabase() {
    harness.close();
    database.close();
  }

  private TableRoute route(String table, String... key) {
    return MySqlSourceHarness.route(database, table, key);
  }

  @Test
  void aTableThatIsFollowedLateGetsTheDdlInBetweenAndNoRows() {
    database.execute("ALTER TABLE late ADD early int");
    FollowedTable late = harness.attach(route("late", "id"));
    database.execute(
        "INSERT INTO late (id) VALUES (1)", "TRUNCATE late", "ALTER TABLE late DROP v");
    assertThat(harness.catchUp()).isEmpty();

    harness.follow(late);
    assertThat(harness.log().isExact(1)).isFalse();
    assertThat(harness.catchUp()).containsExactly("truncate", "evolved");
    assertThat(harness.log().isExact(1)).isTrue();

    harness.log().unfollow(0);
    database.execute("INSERT INTO t VALUES (1, 'a')", "INSERT INTO late VALUES (2, 3)");
    assertThat(harness.catchUp()).containsExactly("insert [2, 3]");
  }

  @Test
  void aTableThatIsFollowedLateHearsOfAForeignKeyFromInBetween() {
    FollowedTable late = harness.attach(route("late", "id"));
    database.execute(
        "INSERT INTO t VALUES (1, 'a')",
        "ALTER TABLE late ADD FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE");
    harness.catchUp();
    harness.follow(late);
    database.execute("DELETE FROM t");
    assertThat(harness.catchUp()).hasSize(2).last().asString().startsWith("cascaded: a delete");
  }

  @Test
  void anXaTransactionReachesATableThatWasFollowedAfterItWasPrepared() {
    database.execute(
        "XA START 'x'", "INSERT INTO late VALUES (1, 'x')", "XA END 'x'", "XA PREPARE 'x'");
    harness.catchUp();
    harness.follow(harness.attach(route("late", "id")));
    database.execute("XA COMMIT 'x'");
    assertThat(harness.catchUp()).containsExactly("insert [1, x]");
  }

  @Test
  void aPartialRowFailsOnlyItsTable() {
    harness.follow(harness.attach(route("late", "id")));
    database.execute(
        "SET binlog_row_image = MINIMAL",
        "BEGIN",
        "INSERT INTO late (id) VALUES (1)",
        "INSERT INTO t VALUES (1, 'a')",
        "INSERT INTO late VALUES (2, 'unwanted')",
        "COMMIT");
    assertThat(harness.catchUp()).containsExactly("failed 1 URU0244", "insert [1, a]");
  }

  @Test
  void aStatementFailsTheTableThatItNamesAndHasThoseComparedThatATriggerMayReach() {
    database.execute(
        "CREATE TABLE history (n int)",
        "CREATE TRIGGER reach AFTER INSERT ON late FOR EACH ROW DELETE FROM t");
    harness.follow(harness.attach(route("late", "id")));
    harness.follow(harness.attach(route("history")));
    database.execute(
        "SET binlog_format = STATEMENT",
        "INSERT INTO late VALUES (1, 'a')",
        "SET binlog_format = ROW");
    database.execute("INSERT INTO t VALUES (1, 'a')");
    assertThat(harness.catchUp())
        .containsExactly(
            "rewritten: a write that was logged as a statement may have reached it",
            "failed 1 URU0244",
            "failed 2 URU0244",
            "insert [1, a]");
  }

  @Test
  void aTableWithAForeignDefinitionOrWithoutItsGrantFailsAlone() {
    String user = database.pipelineUser();
    FollowedTable late = harness.attach(route("late", "id"));
    harness.tables.add(new SourceTable(late.table().name(), late.table().schema(), "[]"));
    harness.follow(late);
    database.executeAsAdmin(
        "REVOKE SELECT, LOCK TABLES ON * FROM " + user, "GRANT SELECT ON t TO " + user);
    database.execute("INSERT INTO t VALUES (1, 'a')");
    assertThat(harness.catchUp())
        .containsExactly("failed 1 URU0226", "insert [1, a]", "failed 2 URU0741");
  }

  @Test
  void aGrantOnSomeColumnsIsRefused() {
    String user = database.pipelineUser();
    database.executeAsAdmin(
        "REVOKE SELECT, LOCK TABLES ON * FROM " + user,
        "GRANT SELECT ON t TO " + user,
        "GRANT SELECT (id) ON late TO " + user);
    assertThat(harness.source.catalog().check(List.of(route("t", "id")))).hasSize(1);
    assertFails(
        MySqlCodes.MISSING_TABLE_GRANT,
        "late",
        () -> harness.source.catalog().check(List.of(route("t", "id"), route("late", "id"))));
  }

  @Test
  void aRenamedTableGoesOnUnlessAnotherTakesItsName() {
    harness.followsRenames = true;
    database.execute(
        "RENAME TABLE t TO u",
        "INSERT INTO u VALUES (1, 'a')",
        "ALTER TABLE u DROP v, RENAME TO w",
        "INSERT INTO w VALUES (2)");
    assertThat(harness.catchUp())
        .containsExactly("renamed u", "insert [1, a]", "renamed w", "evolved", "insert [2]");
    database.execute("RENAME TABLE w TO old, late TO w");
    assertThat(harness.catchUp()).containsExactly("altered: another table has taken its name");
  }

  @Test
  void aKeyThatWasRenamedSinceTheListingIsATemporaryError() {
    SourceCatalog catalog = harness.source.catalog();
    assertThat(catalog.tables(database.name()::equals))
        .extracting(DiscoveredTable::primaryKey)
        .containsOnly(List.of("id"));
    database.execute("ALTER TABLE late RENAME COLUMN id TO ident");
    assertFails(
        MySqlCodes.TABLE_CHANGING, "late", () -> catalog.check(List.of(route("late", "id"))));
    assertFails(MySqlCodes.TABLE_CHANGING, "late", () -> harness.attach(route("late", "id")));
    assertFails(MySqlCodes.BAD_KEY, "late", () -> harness.attach(route("late", "misspelt")));
    assertThat(catalog.tables(database.name()::equals))
        .extracting(DiscoveredTable::primaryKey)
        .contains(List.of("ident"));
  }

  @Test
  void aReaderThatCatchesUpLeavesThePipelinesReaderConnected() {
    harness.catchUp();
    ChangeLog log = harness.source.log();
    assertThat(harness.position().covers(log.oldestPosition().orElseThrow())).isTrue();
    try (LogReader second = log.openCatchUp(harness.position(), harness.followed())) {
      database.execute("INSERT INTO t VALUES (1, 'a')");
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> second.read(harness) && !harness.inserted.isEmpty());
      assertThat(second.transactionIdentity().isInCopyAt(harness.position())).isFalse();
      assertThat(second.transactionIdentity().isInCopyAt(log.mark())).isTrue();
      assertThat(harness.catchUp()).containsExactly("insert [1, a]", "insert [1, a]");
    }
  }

  @Test
  void aStartMakesNoQueryForEachTableAndACopyNoConnection() {
    int count = 60;
    database.execute(
        IntStream.range(0, count)
            .mapToObj(
                "CREATE TABLE `many'%s` (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)"
                    ::formatted)
            .toArray(String[]::new));
    List<TableRoute> few = List.of(route("many'0", "id"));
    List<TableRoute> many =
        IntStream.range(0, count).mapToObj(n -> route("many'" + n, "id")).toList();
    assertThat(statementsOfAStart(many)).isLessThan(statementsOfAStart(few) + count / 2);

    long connections = ofAccount("SUM(total_connections)", "accounts");
    for (int copies = 0; copies < 10; copies++) {
      harness.copy(0);
      harness.source.log().mark();
    }
    assertThat(ofAccount("SUM(total_connections)", "accounts")).isEqualTo(connections);
  }

  private long statementsOfAStart(List<TableRoute> routes) {
    String statements = "events_statements_summary_by_account_by_event_name";
    long before = ofAccount("SUM(count_star)", statements);
    harness.source.catalog().check(routes);
    AttachedTables attached = harness.source.log().attach(routes, true);
    List<FollowedTable> tables =
        attached.tables().stream()
            .map(table -> new FollowedTable(table, attached.position()))
            .toList();
    try (LogReader reader = harness.source.log().openCatchUp(attached.position(), tables)) {
      reader.checkUnlogged(harness);
    }
    long made = ofAccount("SUM(count_star)", statements) - before;
    assertThat(made).isPositive();
    return made;
  }

  private long ofAccount(String sum, String table) {
    String sql = "SELECT %s FROM performance_schema.%s WHERE user = '%s'";
    return new BigDecimal(
            database
                .queryAsAdmin(sql.formatted(sum, table, database.pipelineUser()))
                .get(0)
                .get(0)
                .toString())
        .longValueExact();
  }
}
