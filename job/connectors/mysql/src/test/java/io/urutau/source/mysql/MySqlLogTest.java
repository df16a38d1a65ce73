package io.urutau.source.mysql;

import static io.urutau.source.mysql.MySqlSourceHarness.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.error.UrutauException;
import io.urutau.source.LogReader;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MySqlServer;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MySqlLogTest {
  private static final String MANY_ROWS =
      "INSERT INTO t WITH RECURSIVE s(g) AS (SELECT %d UNION ALL SELECT g + 1 FROM s WHERE g < %d)"
          + " SELECT g, REPEAT('x', 100) FROM s";

  private final TestDatabase database = MySqlServer.shared().newDatabase();
  private MySqlSourceHarness harness;

  @BeforeEach
  void follow() {
    database.execute("CREATE TABLE t (id int PRIMARY KEY, v text)", "CREATE TABLE other (n int)");
    harness = MySqlSourceHarness.of(database);
  }

  @AfterEach
  void dropDatabase() {
    harness.close();
    database.close();
  }

  @Test
  void givesEachChangeOnceAcrossRestartsAndFiles() {
    database.execute("INSERT INTO t VALUES (1, 'a'), (2, NULL)", "INSERT INTO other VALUES (1)");
    assertThat(harness.catchUp()).containsExactly("insert [1, a]", "insert [2, null]");
    assertThat(harness.log().commitTime()).isPresent();
    harness.restart();
    database.executeAsAdmin("FLUSH BINARY LOGS");
    database.execute(
        "UPDATE t SET id = 3 WHERE id = 1", "DELETE FROM t WHERE id = 2", "/* x */ truncate `t`");
    assertThat(harness.catchUp())
        .containsExactly("update [1, a] [3, a]", "delete [2, null]", "truncate");
  }

  @Test
  void skipsWhatATableAlreadyHas() {
    database.execute("INSERT INTO t VALUES (1, 'a')", "TRUNCATE t");
    harness.log().skipThrough(0, harness.source.log().mark());
    database.execute("INSERT INTO t VALUES (2, 'b')");
    assertThat(harness.catchUp()).containsExactly("insert [2, b]");
  }

  @Test
  void followsGtidsWithTagsAndHoles() {
    String origin = UUID.randomUUID().toString();
    for (String gtid : List.of(":5", ":blue:9", ":2")) {
      database.executeAsAdmin(
          "SET gtid_next = '" + origin + gtid + "'", "REPLACE INTO t VALUES (1, '" + gtid + "')");
      database.executeAsAdmin("FLUSH BINARY LOGS");
      assertThat(harness.catchUp()).singleElement().asString().endsWith(gtid + "]");
      harness.restart();
    }
    assertThat(harness.position().label()).contains(origin + ":2:5", origin + ":blue:9");
  }

  @Test
  void unpacksCompressedTransactions() {
    database.execute(
        "SET binlog_transaction_compression = ON",
        MANY_ROWS.formatted(1, 5000),
        "DELETE FROM t WHERE id = 1");
    assertThat(harness.catchUp()).hasSize(5001);
  }

  @Test
  void dropsRowsThatASavepointUndid() {
    database.execute(
        "BEGIN",
        "INSERT INTO t VALUES (0, 'kept')",
        "SAVEPOINT a",
        MANY_ROWS.formatted(1, 5000),
        "SAVEPOINT b",
        MANY_ROWS.formatted(5001, 10_000),
        "ROLLBACK TO B",
        "INSERT INTO t VALUES (-1, 'last')",
        "COMMIT");
    assertThat(harness.catchUp())
        .hasSize(5002)
        .startsWith("insert [0, kept]")
        .endsWith("insert [-1, last]");
  }

  @Test
  void givesAnXaTransactionAtItsCommitEvenAfterARestart() {
    prepare("undone", 1);
    database.execute("XA ROLLBACK 'undone'");
    database.execute(
        "XA START 'one'",
        "INSERT INTO t VALUES (2, 'x')",
        "XA END 'one'",
        "XA COMMIT 'one' ONE PHASE");
    prepare("late", 3);
    database.executeAsAdmin("INSERT INTO t VALUES (4, 'x')");
    assertThat(harness.catchUp()).containsExactly("insert [2, x]", "insert [4, x]");
    assertThat(harness.position().token()).contains("replay");
    harness.restart();
    database.execute("XA COMMIT 'late'");
    assertThat(harness.catchUp()).containsExactly("insert [3, x]");
    assertThat(harness.position().token()).doesNotContain("replay");
  }

  @Test
  void findsAnXaTransactionThatWasPreparedBeforeTheStart() {
    prepare("earlier", 1);
    database.executeAsAdmin(
        "FLUSH BINARY LOGS", "INSERT INTO other VALUES (1)", "FLUSH BINARY LOGS");
    prepare("early", 2);
    harness = MySqlSourceHarness.of(database);
    database.execute(
        "INSERT INTO t VALUES (3, 'once')", "XA COMMIT 'early'", "XA COMMIT 'earlier'");
    assertThat(harness.catchUp())
        .containsExactly("insert [3, once]", "insert [2, x]", "insert [1, x]");
  }

  private void prepare(String name, int id) {
    String xid = " '" + name + "'";
    database.execute(
        "XA START" + xid,
        "INSERT INTO t VALUES (" + id + ", 'x')",
        "XA END" + xid,
        "XA PREPARE" + xid);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          binlog_row_image = MINIMAL | UPDATE t SET v = 'b' | binlog_row_image
          binlog_format = STATEMENT | UPDATE t SET v = 'b' | binlog_format
          """)
  void failsATableWhereASessionLogsTooLittle(String setting, String write, String named) {
    database.execute("INSERT INTO t VALUES (1, 'a')", "SET SESSION " + setting, write);

    assertFails(MySqlCodes.SESSION_SETTING, named, harness::catchUp);
    harness.restart();
    harness.log().skipThrough(0, harness.source.log().mark());
    assertThat(harness.catchUp()).isEmpty();
  }

  @Test
  void failsATableAtPartialJson() {
    database.execute(
        "ALTER TABLE t MODIFY v json", "INSERT INTO t VALUES (1, JSON_ARRAY(1, REPEAT('x', 99)))");
    harness = MySqlSourceHarness.of(database);
    database.execute(
        "SET binlog_row_value_options = PARTIAL_JSON", "UPDATE t SET v = JSON_SET(v, '$[0]', 2)");
    assertFails(MySqlCodes.SESSION_SETTING, "binlog_row_value_options", harness::catchUp);
  }

  @Test
  void ignoresHowOtherDatabasesAreLogged() {
    try (TestDatabase neighbour = MySqlServer.shared().newDatabase()) {
      neighbour.execute(
          "CREATE TABLE t (id int PRIMARY KEY, n int)",
          "SET binlog_row_image = MINIMAL",
          "INSERT INTO t (id) VALUES (1)",
          "CREATE TABLE copied AS SELECT * FROM t",
          "SET binlog_format = STATEMENT",
          "UPDATE t SET n = 2",
          "TRUNCATE t");
    }
    assertThat(harness.catchUp()).isEmpty();
  }

  @Test
  void tellsWhenAForeignKeyMayHaveCascaded() {
    database.execute(
        "CREATE TABLE top (id int PRIMARY KEY)",
        "CREATE TABLE parent (note text, id int PRIMARY KEY, top int, FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE)",
        "INSERT INTO top VALUES (1), (2)",
        "INSERT INTO parent VALUES ('a', 1, 1), ('b', 5, 2), ('c', 6, 2), ('d', 7, 2)",
        "ALTER TABLE t ADD CONSTRAINT up FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE",
        "DELETE FROM parent WHERE id = 7");
    String in = " in " + database.name();
    assertThat(harness.catchUp()).singleElement().asString().contains("a delete" + in + ".parent");
    harness.restart();
    database.execute("UPDATE parent SET note = 'longer'", "ALTER TABLE parent ADD more int FIRST");
    assertThat(harness.catchUp()).isEmpty();
    database.execute("UPDATE parent SET more = 1", "UPDATE parent SET id = 2 WHERE id = 1");
    assertThat(harness.catchUp())
        .singleElement()
        .asString()
        .contains("a key change" + in + ".parent");
    database.execute(
        "BEGIN", "DELETE FROM top WHERE id = 1", "DELETE FROM parent WHERE id = 5", "COMMIT");
    assertThat(harness.catchUp()).singleElement().asString().contains("a delete" + in + ".top");
    database.execute("ALTER TABLE t DROP FOREIGN KEY up", "DELETE FROM parent", "DELETE FROM top");
    assertThat(harness.catchUp()).isEmpty();
  }

  @Test
  void anObserverLeavesTheReaderAlone() {
    harness.catchUp();
    try (LogReader observer =
        harness.source.log().observe(harness.position(), harness.followed())) {
      database.execute("INSERT INTO t VALUES (1, 'a')");
      await()
          .pollInSameThread()
          .until(() -> observer.read(harness) && harness.inserted.size() == 1);
      assertThat(
              harness
                  .source
                  .log()
                  .mark()
                  .covers(harness.source.log().parse(observer.transaction())))
          .isTrue();
      assertThat(harness.position().covers(harness.source.log().parse(observer.transaction())))
          .isFalse();
      assertThat(observer.commitTime()).isPresent();
      assertThat(harness.catchUp()).containsExactly("insert [1, a]", "insert [1, a]");
    }
  }

  @Test
  void failsInsteadOfReconnecting() {
    database.execute("INSERT INTO t VALUES (1, 'a')");
    harness.catchUp();
    String dump =
        "SELECT MAX(id) FROM information_schema.processlist WHERE command LIKE 'Binlog%%' AND user = '%s'";
    database.executeAsAdmin(
        "KILL " + database.queryAsAdmin(dump.formatted(database.pipelineUser())).get(0).get(0));
    assertThatThrownBy(this::readUntilItFails)
        .isInstanceOfSatisfying(UrutauException.class, e -> assertThat(e.retryable()).isTrue());
  }

  private void readUntilItFails() {
    await().pollInSameThread().until(() -> harness.log().read(harness), unused -> false);
  }

  @Test
  void yieldsToANewerReaderWithTheSameId() {
    database.execute("INSERT INTO t VALUES (1, 'a')");
    harness.catchUp();
    try (LogReader newer = harness.source.log().openLog(harness.position(), harness.followed())) {
      assertFails(MySqlCodes.LOG_TAKEN, "serverId", this::readUntilItFails);
      database.execute("INSERT INTO t VALUES (2, 'b')");
      await().pollInSameThread().until(() -> newer.read(harness) && harness.inserted.size() == 2);
    }
  }
}
