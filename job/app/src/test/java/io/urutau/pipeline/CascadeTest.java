package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.engine.input.SourceFactory;
import io.urutau.lake.ReservedNames;
import io.urutau.source.CheckFinding;
import io.urutau.source.Source;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** MySQL's foreign keys change rows that its binlog does not have. */
class CascadeTest {
  private static final String KEY = "primaryKey: [id]";

  @TempDir Path folder;
  private TestPipeline mirror;

  /** For each table, the rows that it has had between two transactions. */
  private final Map<String, Set<Set<String>>> states = new HashMap<>();

  @BeforeEach
  void createTables() {
    mirror = new TestPipeline(SqlEngine.MYSQL, folder);
    mirror.source.execute(
        "CREATE TABLE shops (name text, id int PRIMARY KEY)",
        "CREATE TABLE orders (id int PRIMARY KEY, shop int, code varchar(9) COLLATE utf8mb4_0900_ai_ci UNIQUE,"
            + " FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE items (ord int, id int, n int, PRIMARY KEY (ord, id),"
            + " FOREIGN KEY (ord) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE notes (id int PRIMARY KEY, body text, code varchar(12) COLLATE utf8mb4_0900_ai_ci,"
            + " FOREIGN KEY (code) REFERENCES orders (code) ON DELETE SET NULL ON UPDATE CASCADE)",
        "CREATE TABLE replies (id int PRIMARY KEY, up int,"
            + " FOREIGN KEY (up) REFERENCES replies (id) ON DELETE CASCADE)",
        "INSERT INTO shops SELECT 'shop', n FROM " + mirror.engine.numbers(10),
        "INSERT INTO orders SELECT n, n % 10 + 1, CONCAT('c', n) FROM " + mirror.engine.numbers(40),
        "INSERT INTO items SELECT o.id, s.id, 0 FROM orders o, shops s WHERE s.id < 4",
        "INSERT INTO notes SELECT id, CONCAT('on ', id), UPPER(code) FROM orders",
        "INSERT INTO replies SELECT id, NULLIF(id DIV 2, 0) FROM orders ORDER BY id");
  }

  @AfterEach
  void dropTables() {
    mirror.close();
  }

  @Test
  void cascadesAreAppliedInTheirOwnTransactionWithoutReadingTheSource() throws SQLException {
    mirror.table("orders", KEY + ", workers: {number: 2}").table("notes", KEY);
    mirror.table("items", "primaryKey: [ord, id]").table("replies", KEY).catchUp();
    assertThat(warnings()).isEmpty();
    follow("orders", "items", "notes", "replies");
    transaction(
        "ALTER TABLE shops RENAME COLUMN name TO title",
        "ALTER TABLE replies ADD more int AFTER id");
    transaction("DELETE FROM replies WHERE id = 7");
    transaction("INSERT INTO items VALUES (10, 9, 0)", "DELETE FROM shops WHERE id = 1");
    transaction("UPDATE orders SET id = 100, code = 'new' WHERE id = 1");
    try (TestJob job = mirror.start()) {
      job.awaitThat(mirror::assertAllEqual);
      transaction("DELETE FROM replies WHERE id = 2");
      transaction("UPDATE shops SET id = 20 WHERE id = 3", "DELETE FROM shops WHERE id = 20");
      transaction(
          "UPDATE items SET ord = 5 WHERE ord = 4 AND id = 9", "UPDATE shops SET title = ''");
      transaction(
          "INSERT INTO items VALUES (3, 9, 0)",
          "UPDATE items SET ord = 6 WHERE id = 9",
          "DELETE FROM orders WHERE id = 3",
          "INSERT INTO orders VALUES (3, 5, 'c3')",
          "INSERT INTO items VALUES (3, 1, 7)",
          "UPDATE notes SET code = 'C3' WHERE id = 5");
      job.awaitThat(mirror::assertAllEqual);
      transaction("ALTER TABLE items ADD more int FIRST");
      transaction("UPDATE orders SET id = id + 200 WHERE id < 8", "DELETE FROM shops WHERE id > 6");
      transaction("SET foreign_key_checks = 0", "DELETE FROM shops");
      transaction("INSERT INTO replies (id, up) VALUES (99, 1)");
      job.awaitThat(mirror::assertAllEqual);
    }

    assertEverySnapshotWasAStateOfTheSource();
    assertThat(states.keySet()).allSatisfy(table -> assertThat(copiesOf(table)).isEqualTo(1));
  }

  @Test
  void aTimeInTheKeyNeedsNoRepairAlthoughTheTargetHasItAsText() {
    mirror.source.execute(
        "CREATE TABLE hours (shop int, opens time(6), PRIMARY KEY (shop, opens), FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "INSERT INTO hours VALUES (1, '09:30'), (2, '10:00:00.5')");
    mirror.table("hours", "primaryKey: [shop, opens]").catchUp();
    mirror.source.execute(
        "DELETE FROM shops WHERE id = 1", "UPDATE shops SET id = 20 WHERE id = 2");
    mirror.catchUp();
    assertThat(mirror.lake().rows("hours")).containsExactly(List.of(20, "10:00:00.500000"));
    assertThat(copiesOf("hours")).isEqualTo(1);
  }

  @Test
  void aChildWaitsForItsRepairWhereTheRowsCannotBeWorkedOut() throws SQLException {
    mirror.table("items", "primaryKey: [ord, id], recopy: manual").table("notes", KEY).catchUp();
    assertThat(warnings())
        .hasSize(2)
        .allSatisfy(line -> assertThat(line).containsPattern("URU0237.*mirror \\w+.orders too"));
    follow("items", "notes");
    Map<String, Long> files = mirror.lake().files("items");

    transaction("DELETE FROM shops WHERE id = 1", "UPDATE items SET n = 1 WHERE ord = 1");
    mirror.catchUp();
    mirror.assertAllEqual();
    assertThat(mirror.lake().rowsWrittenSince("items", files)).isEqualTo(3);

    transaction("UPDATE notes SET code = 'ç2' WHERE id = 2");
    transaction("DELETE FROM orders WHERE id = 2");
    mirror.catchUp();

    mirror.assertAllEqual();
    assertEverySnapshotWasAStateOfTheSource();
    assertThat(copiesOf("items")).isEqualTo(2);
    assertThat(copiesOf("notes")).isEqualTo(3);
  }

  @Test
  void cascadesStayRightWhileTheTableInTheMiddleIsPausedAndAfterItHasCaughtUp()
      throws SQLException {
    mirror.table("orders", KEY).table("items", "primaryKey: [ord, id]").catchUp();
    follow("orders", "items");
    mirror.request(RecordRequests::pause, "orders");
    transaction("DELETE FROM shops WHERE id = 1");

    try (TestJob job = mirror.start()) {
      job.awaitThat(() -> mirror.assertEqual("items"));
      assertThat(mirror.lake().rows("orders")).hasSize(40);
      mirror.request(RecordRequests::unpause, "orders");
      job.awaitThat(mirror::assertAllEqual);
      transaction("DELETE FROM shops WHERE id = 2");
      job.awaitThat(mirror::assertAllEqual);
    }

    assertEverySnapshotWasAStateOfTheSource();
    assertThat(copiesOf("orders")).isEqualTo(1);
  }

  @Test
  void aPausedChildGetsTheCascadesThatItMissedAndAFailedParentHidesNone() throws SQLException {
    mirror.table("orders", KEY).table("items", "primaryKey: [ord, id]").catchUp();
    follow("orders", "items");
    mirror.request(RecordRequests::pause, "items");
    transaction("DELETE FROM orders WHERE id = 1");
    transaction("DELETE FROM shops WHERE id = 1");

    try (TestJob job = mirror.start()) {
      job.awaitThat(() -> mirror.assertEqual("orders"));
      assertThat(mirror.lake().rows("items")).hasSize(120);
      mirror.request(RecordRequests::unpause, "items");
      job.awaitThat(mirror::assertAllEqual);
      // The partial row fails orders, through which the next delete reaches items.
      transaction("SET binlog_row_image = MINIMAL", "INSERT INTO orders (id) VALUES (99)");
      transaction("DELETE FROM shops WHERE id = 3");
      job.awaitThat(mirror::assertAllEqual);
    }

    assertEverySnapshotWasAStateOfTheSource();
  }

  @Test
  void aKeyedTableHealsByItselfAfterAWriteThatWasLoggedAsAStatement() {
    mirror.table("shops", KEY).table("replies", KEY).catchUp();

    try (TestJob job = mirror.start()) {
      mirror.source.execute(
          "SET binlog_format = STATEMENT",
          "UPDATE shops SET name = 'new'",
          "SET binlog_format = ROW");
      mirror.source.execute("DELETE FROM replies WHERE id = 2");
      job.awaitThat(mirror::assertAllEqual);
    }
  }

  @Test
  void aForeignKeyThatCameAndWentHasCascadedThroughItsParent() {
    mirror.source.execute("CREATE TABLE loose (PRIMARY KEY (id)) SELECT id FROM orders");
    mirror.table("loose", KEY).catchUp();

    mirror.source.execute(
        "ALTER TABLE loose ADD CONSTRAINT up FOREIGN KEY (id) REFERENCES orders (id) ON DELETE CASCADE",
        "DELETE FROM shops WHERE id = 1",
        "ALTER TABLE loose DROP FOREIGN KEY up");
    mirror.catchUp();

    assertThat(mirror.lake().rows("loose")).hasSize(36);
  }

  @Test
  void aCharColumnThatReferencesAVarcharFollowsTheServer() {
    mirror.source.execute(
        "CREATE TABLE tags (id int PRIMARY KEY, code char(9) COLLATE utf8mb4_0900_ai_ci,"
            + " FOREIGN KEY (code) REFERENCES orders (code) ON DELETE CASCADE)",
        "INSERT INTO tags VALUES (1, 'c1')");
    mirror.table("orders", KEY).table("tags", KEY).catchUp();

    mirror.source.execute("DELETE FROM orders WHERE id = 1");
    mirror.catchUp();

    mirror.assertAllEqual();
  }

  @ParameterizedTest
  @EnumSource(names = {"ICEBERG", "CLICKHOUSE"})
  void aCopyIsPublishedWhileCascadesGoOn(TestSink destination) {
    mirror.source.execute(
        "INSERT INTO shops SELECT 'shop', n + 10 FROM " + mirror.engine.numbers(990),
        "CREATE TABLE sales (id int PRIMARY KEY, shop int, agent int, up int, body text,"
            + " FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE,"
            + " FOREIGN KEY (agent) REFERENCES shops (id) ON DELETE SET NULL,"
            + " FOREIGN KEY (up) REFERENCES sales (id) ON DELETE CASCADE)",
        "INSERT INTO sales SELECT id, id, NULL, NULL, 'first' FROM shops",
        "INSERT INTO sales SELECT 1000 + id, NULL, id, NULL, 'by agent' FROM shops",
        "INSERT INTO sales SELECT 2000 + id, NULL, NULL, id, 'second' FROM shops");
    destination.of(mirror).table("sales", KEY);
    AtomicInteger shop = new AtomicInteger();

    try (TestJob job = TestJob.start(mirror.run(false, 300, 1))) {
      job.awaitThat(
          () -> {
            mirror.source.execute("DELETE FROM shops WHERE id = " + shop.incrementAndGet());
            assertThat(mirror.state("sales")).isNotNull().extracting("published").isNotNull();
          });
      mirror.source.execute("DELETE FROM shops WHERE id = " + shop.incrementAndGet());
      List<String> expected =
          mirror
              .source
              .query("SELECT CONCAT_WS(CHAR(9 USING ascii), id, body, IFNULL(agent, 0)) FROM sales")
              .stream()
              .map(row -> (String) row.get(0))
              .sorted()
              .toList();
      job.awaitThat(
          () ->
              assertThat(
                      destination.rows(mirror, "sales", true, "id", "body", "agent").stream()
                          .map(row -> row.replaceAll("(null|.N)$", "0"))
                          .toList())
                  .isEqualTo(expected));
    }

    if (destination == TestSink.ICEBERG) {
      assertThat(copiesOf("sales")).isEqualTo(1);
      for (List<List<Object>> rows : mirror.lake().history("sales")) {
        long shops = rows.stream().filter(row -> row.get(1) != null).count();
        assertThat(rows.stream().filter(row -> row.get(2) != null).count()).isEqualTo(shops);
        assertThat(rows).hasSize((int) (1000 + 2 * shops));
      }
    }
  }

  private void follow(String... tables) {
    List.of(tables).forEach(table -> states.put(table, new HashSet<>()));
    noteStates();
  }

  private void transaction(String... statements) throws SQLException {
    try (Connection connection = mirror.source.connect();
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      for (String sql : statements) {
        statement.execute(sql);
      }
      connection.commit();
    }
    noteStates();
  }

  private void noteStates() {
    states.forEach(
        (table, seen) -> seen.add(values(mirror.source.query("SELECT * FROM " + table))));
  }

  private void assertEverySnapshotWasAStateOfTheSource() {
    states.forEach(
        (table, seen) ->
            assertThat(mirror.lake().history(table).stream().map(CascadeTest::values))
                .as(table)
                .isSubsetOf(seen));
  }

  /** Without nulls, so that a new column makes no difference. */
  private static Set<String> values(List<List<Object>> rows) {
    return rows.stream()
        .map(row -> row.stream().filter(value -> value != null).toList().toString())
        .collect(Collectors.toSet());
  }

  private long copiesOf(String table) {
    return StreamSupport.stream(mirror.lake().table(table).snapshots().spliterator(), false)
        .filter(snapshot -> snapshot.summary().containsKey(ReservedNames.PUBLISHES))
        .count();
  }

  private List<String> warnings() {
    try (Source source = SourceFactory.open(mirror.run(true, 0, 0))) {
      return source.admin().examine(mirror.plan().routes()).stream()
          .filter(finding -> finding.severity() == CheckFinding.Severity.WARNING)
          .map(CheckFinding::text)
          .toList();
    }
  }
}
