package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.engine.maintenance.PeriodicTaskRunner;
import io.urutau.state.TableState;
import io.urutau.testing.LogLines;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.KafkaServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EnrichTest {
  @TempDir Path folder;

  private static String join(String keys) {
    return "primaryKey: [id], enrich: [{table: c, source: {query: 'SELECT * FROM customers;'}, on: {customer: id}, refresh: 100ms, "
        + keys
        + "}]";
  }

  private TestPipeline shop(SqlEngine engine, String keys) {
    TestPipeline mirror = new TestPipeline(engine, folder).table("orders", join(keys));
    mirror.source.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, customer int)",
        "CREATE TABLE customers (id bigint, name varchar(20), credit decimal(9, 2))",
        "INSERT INTO customers VALUES (1, 'Ana', 1.50), (2, 'Bo', NULL)",
        "INSERT INTO orders VALUES (1, 1), (2, 9), (3, NULL)");
    return mirror;
  }

  private static List<String> orders(TestPipeline mirror, String... columns) {
    return TestSink.ICEBERG.rows(mirror, "orders", true, columns);
  }

  @ParameterizedTest
  @EnumSource
  void copyAndLogAreJoinedWithTheLastGoodReference(SqlEngine engine) {
    try (TestPipeline mirror = shop(engine, "select: '*', as: {c.name: client}");
        LogLines log = new LogLines(PeriodicTaskRunner.class);
        TestJob job = mirror.start()) {
      job.awaitThat(
          () ->
              assertThat(orders(mirror, "id", "client", "c.credit"))
                  .containsExactly("1\tAna\t1.50", "2\tnull\tnull", "3\tnull\tnull"));

      mirror.source.execute("INSERT INTO customers VALUES (9, 'Cy', 0)");
      AtomicInteger next = new AtomicInteger(10);
      job.awaitThat(
          () -> {
            mirror.source.execute("INSERT INTO orders VALUES (" + next.incrementAndGet() + ", 9)");
            assertThat(orders(mirror, "client")).contains("Cy");
          });

      mirror.source.execute("INSERT INTO customers VALUES (2, 'twice', 0)");
      job.awaitThat(
          () ->
              assertThat(log.lines())
                  .anyMatch(
                      line ->
                          line.contains("URU0033")
                              && line.contains("several rows with the key (id=2)")));
      mirror.source.execute(
          "ALTER TABLE orders ADD note int",
          "UPDATE orders SET customer = 2, note = 5 WHERE id = 1");
      job.awaitThat(() -> assertThat(orders(mirror, "id", "note", "client")).contains("1\t5\tBo"));
    }
  }

  @Test
  void aRowThatStopsMatchingIsDeletedAndOneThatBeginsToArrivesWhole() {
    try (TestPipeline mirror = shop(SqlEngine.POSTGRES, "joinType: inner, select: [name]")) {
      mirror.source.execute(
          "ALTER TABLE orders ADD large text",
          "ALTER TABLE orders ALTER large SET STORAGE EXTERNAL",
          "UPDATE orders SET large = repeat('x', 9000)");
      mirror.catchUp();
      assertThat(orders(mirror, "id")).containsExactly("1");

      mirror.source.execute(
          "UPDATE orders SET customer = 9 WHERE id = 1",
          "UPDATE orders SET customer = 2 WHERE id = 2");
      mirror.catchUp();

      assertThat(orders(mirror, "id", "c.name", "large"))
          .containsExactly("2\tBo\t" + "x".repeat(9000));
      new InProcessCommands(mirror).expect(0, "verify");
    }
  }

  @Test
  void aTopicIsJoinedWithAnotherDatabaseAndSemiAndAntiJoinsOnlyChooseRows() {
    try (TestDatabase database = SqlEngine.MYSQL.newDatabase()) {
      database.execute("CREATE TABLE known (id int)", "INSERT INTO known VALUES (1), (1)");
      TestPipeline mirror = TestPipeline.ofTopics(folder);
      mirror.sourceKeys.put("format", "raw");
      for (String type : List.of("semi", "anti")) {
        mirror.table(
            type,
            "writeMode: append, columns: {n: int64}, enrich: [{table: k, source: {uri: '%s', query: SELECT id FROM known}, on: {n: id}, joinType: left %s}]"
                .formatted(database.uri(), type));
        KafkaServer.shared().create(mirror.topic(type), 1);
        List.of("{\"n\":1}", "{\"n\":2}", "{}")
            .forEach(message -> KafkaServer.shared().send(mirror.topic(type), null, message));
      }
      mirror.catchUp();

      assertThat(mirror.lake().rows("semi")).containsExactly(List.of(1L));
      assertThat(TestSink.ICEBERG.rows(mirror, "anti", false, "n")).containsExactly("2", "null");
    }
  }

  @Test
  void aReferenceThatFailsOrWaitsStopsOnlyTheTableThatJoinsIt() throws SQLException {
    try (TestPipeline mirror =
            shop(SqlEngine.POSTGRES, "joinType: inner, select: [name]")
                .table("plain", "primaryKey: [id]");
        Connection locker = mirror.source.connect()) {
      mirror.source.execute("CREATE TABLE plain (id serial PRIMARY KEY)");
      mirror.catchUp();
      locker.setAutoCommit(false);
      try (TestJob job = mirror.start()) {
        Runnable plainGoesOn =
            () -> {
              mirror.source.execute("INSERT INTO plain DEFAULT VALUES");
              job.awaitThat(() -> mirror.assertEqual("plain"));
            };
        plainGoesOn.run();
        String author = mirror.state("plain").author();

        mirror.source.execute(
            "ALTER TABLE customers RENAME TO away",
            "INSERT INTO away VALUES (5, 'Eve', 0)",
            "INSERT INTO orders VALUES (4, 5)");
        job.awaitThat(() -> assertThat(mirror.record().detached()).containsKey("lake.orders"));
        plainGoesOn.run();
        assertThat(orders(mirror, "id")).containsExactly("1");
        mirror.source.execute("ALTER TABLE away RENAME TO customers");
        mirror.request(RecordRequests::retry, "orders");
        job.awaitThat(() -> assertThat(orders(mirror, "id", "c.name")).contains("4\tEve"));

        locker.createStatement().execute("LOCK TABLE customers");
        locker.createStatement().execute("INSERT INTO customers VALUES (6, 'Fay', 0)");
        mirror.source.execute("INSERT INTO orders VALUES (5, 6)");
        plainGoesOn.run();
        plainGoesOn.run();
        locker.commit();
        job.awaitThat(() -> assertThat(orders(mirror, "id", "c.name")).contains("5\tFay"));
        assertThat(mirror.state("plain").author()).as("never restarted").isEqualTo(author);
      }
    }
  }

  @Test
  void aBadReferenceIsNamedAndMovesNothing() {
    try (TestPipeline mirror = shop(SqlEngine.POSTGRES, "select: [name]")) {
      mirror.catchUp();
      TableState before = mirror.state("orders");
      mirror.source.execute("INSERT INTO orders VALUES (4, 1)");

      assertThatThrownBy(mirror.table("orders", join("select: [name], maxRows: 1"))::catchUp)
          .hasMessageContainingAll("URU0085", "reference c has more than 1 rows");
      assertThatThrownBy(mirror.table("orders", join("select: [nmae]"))::catchUp)
          .hasMessageContainingAll("URU0086", "nmae", "[id, name, credit]");
      assertThatThrownBy(
              mirror.table(
                      "orders", join("select: [name]").replace("customer: id", "customer: name"))
                  ::catchUp)
          .hasMessageContaining("customer is a int, and the reference's name is a string");
      mirror.source.execute("INSERT INTO customers VALUES (1, 'twice', 0)");
      assertThatThrownBy(mirror.table("orders", join("select: [name]"))::catchUp)
          .hasMessageContainingAll("URU0084", "(id=1)");

      assertThat(mirror.state("orders")).isEqualTo(before);
    }
  }
}
