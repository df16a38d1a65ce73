package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.state.StoredError;
import io.urutau.testing.LogLines;
import io.urutau.testing.servers.PostgresServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Rows that are newer than the last load of their reference. */
class ReferenceLookUpTest {
  private static final String CUSTOMERS =
      "{table: c, source: {query: 'SELECT * FROM customers'}, on: {customer: id}, refresh: 1h, %s}";
  private static final String LANDS =
      "{table: l, source: {query: 'SELECT * FROM lands'}, on: {land: code}, refresh: 1h, joinType: inner, select: [label], as: {label: label}}";
  private static final List<String> TABLES = List.of("inners", "lefts", "semis", "antis", "logged");

  /**
   * Ends a commit's wait for a standby, once the pipeline has been seen to wait for that commit.
   */
  private static final String CANCEL_AWAITED =
      """
      SELECT pg_cancel_backend(writer.pid) FROM pg_stat_activity AS writer, pg_stat_activity AS reader
      WHERE writer.wait_event = 'SyncRep' AND reader.query_start > writer.query_start
        AND reader.query LIKE 'SELECT bool_and(pg_visible_in_snapshot%'
      """;

  @TempDir Path folder;

  private static List<String> rows(TestPipeline mirror, String table, String... columns) {
    return TestSink.ICEBERG.rows(mirror, table, true, columns);
  }

  private static void inAll(TestPipeline mirror, String statement) {
    TABLES.forEach(table -> mirror.source.execute(statement.formatted(table)));
  }

  @ParameterizedTest
  @EnumSource
  void aRowIsJoinedWithAReferenceRowThatCameWithIt(SqlEngine engine) {
    String adding = "select: [land], as: {land: land}";
    String inner = CUSTOMERS.formatted("joinType: inner, " + adding);
    try (TestPipeline mirror = new TestPipeline(engine, folder)) {
      mirror
          .table("inners", "primaryKey: [id], enrich: [%s, %s]".formatted(inner, LANDS))
          .table("lefts", "primaryKey: [id], enrich: [%s]".formatted(CUSTOMERS.formatted(adding)))
          .table(
              "semis",
              "primaryKey: [id], enrich: [%s]"
                  .formatted(CUSTOMERS.formatted("joinType: left semi")))
          .table(
              "antis",
              "primaryKey: [id], enrich: [%s]"
                  .formatted(CUSTOMERS.formatted("joinType: left anti")))
          .table(
              "logged",
              "writeMode: append, metadata: [{from: position, as: at}], enrich: [%s]"
                  .formatted(inner));
      mirror.source.execute(
          "CREATE TABLE customers (id int, land varchar(9))",
          "CREATE TABLE lands (code varchar(9), label varchar(9))",
          "INSERT INTO customers VALUES (1, 'pt'), (4, 'pt')",
          "INSERT INTO lands VALUES ('pt', 'old')");
      inAll(mirror, "CREATE TABLE %s (id int PRIMARY KEY, customer int)");
      inAll(mirror, "INSERT INTO %s VALUES (1, 1), (9, 9)");
      try (TestJob job = mirror.start()) {
        job.awaitThat(
            () -> TABLES.forEach(table -> assertThat(rows(mirror, table, "id")).isNotEmpty()));

        mirror.source.execute(
            "INSERT INTO lands VALUES ('o''z', 'new')",
            "INSERT INTO customers VALUES (2, 'o''z'), (3, 'pt')",
            "DELETE FROM customers WHERE id = 4");
        inAll(mirror, "INSERT INTO %s VALUES (2, 2), (3, 3), (8, 8)");
        inAll(mirror, "DELETE FROM %s WHERE id = 3");
        mirror.source.execute("INSERT INTO antis VALUES (4, 4)");

        job.awaitThat(
            () -> {
              assertThat(rows(mirror, "inners", "id", "label")).containsExactly("1\told", "2\tnew");
              assertThat(rows(mirror, "lefts", "id", "land"))
                  .containsExactly("1\tpt", "2\to'z", "8\tnull", "9\tnull");
              assertThat(rows(mirror, "semis", "id")).containsExactly("1", "2");
              assertThat(rows(mirror, "antis", "id")).containsExactly("4", "8", "9");
              assertThat(rows(mirror, "logged", "_op", "id"))
                  .containsExactly("delete\t3", "insert\t1", "insert\t2", "insert\t3");
            });
        // The copy, the insert and the delete each keep their own position.
        assertThat(rows(mirror, "logged", "at").stream().distinct()).hasSize(3);

        mirror.source.execute("INSERT INTO customers VALUES (9, 'pt')");
        mirror.resync("semis");
        job.awaitThat(() -> assertThat(rows(mirror, "semis", "id")).containsExactly("1", "2", "9"));
      }
    }
  }

  @Test
  void aRowWaitsUntilItsReferenceCanAnswerForIt() throws ClassNotFoundException {
    // There is no standby, so a commit that asks for one stays invisible until it is cancelled.
    try (PostgresServer server =
            PostgresServer.start(
                Map.of("synchronous_standby_names", "absent", "synchronous_commit", "local"));
        TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, server.newDatabase(), folder)) {
      String keys = "primaryKey: [id], enrich: [%s]".formatted(CUSTOMERS);
      mirror
          .table("inners", keys.formatted("joinType: inner, select: [land]"))
          .table("lefts", keys.formatted("select: [land]"));
      mirror.source.execute(
          "CREATE TABLE customers (id int, land text)",
          "CREATE TABLE inners (id int PRIMARY KEY, customer int)",
          "CREATE TABLE lefts (LIKE inners INCLUDING ALL)",
          "INSERT INTO customers VALUES (1, 'pt')",
          "INSERT INTO inners VALUES (0, 1)",
          "INSERT INTO lefts VALUES (0, 1)");
      try (TestJob job = mirror.start()) {
        job.awaitThat(() -> assertThat(rows(mirror, "inners", "id")).hasSize(1));
        mirror.source.execute(
            "INSERT INTO inners VALUES (1, 1)", "INSERT INTO lefts VALUES (1, 1)");
        job.awaitThat(() -> assertThat(rows(mirror, "inners", "id")).hasSize(2));
        job.awaitThat(() -> assertThat(rows(mirror, "lefts", "id")).hasSize(2));

        CompletableFuture<Void> commit =
            CompletableFuture.runAsync(
                () ->
                    mirror.source.execute(
                        "BEGIN",
                        "SET LOCAL synchronous_commit = on",
                        "INSERT INTO customers VALUES (2, 'uy')",
                        "INSERT INTO inners VALUES (2, 2)",
                        "COMMIT"));
        job.awaitThat(() -> assertThat(mirror.source.queryAsAdmin(CANCEL_AWAITED)).isNotEmpty());
        commit.join();
        job.awaitThat(() -> assertThat(rows(mirror, "inners", "id", "c.land")).contains("2\tuy"));

        mirror.source.execute(
            "ALTER TABLE customers RENAME TO rebuilt", "INSERT INTO rebuilt VALUES (3, 'br')");
        try (LogLines log =
            new LogLines(Class.forName("io.urutau.engine.enrich.ReferenceJoiner"))) {
          mirror.source.execute("INSERT INTO lefts VALUES (3, 3)");
          job.awaitThat(
              () -> assertThat(rows(mirror, "lefts", "id", "c.land")).contains("3\tnull"));
          assertThat(log.lines()).anyMatch(line -> line.contains("URU0089"));
        }
        mirror.source.execute("INSERT INTO inners VALUES (3, 3)");
        job.awaitThat(
            () ->
                assertThat(mirror.record().detached())
                    .hasEntrySatisfying(
                        "lake.inners",
                        table -> assertThat(table.error()).returns("URU0082", StoredError::code)));
        mirror.source.execute("ALTER TABLE rebuilt RENAME TO customers");
        job.awaitThat(() -> assertThat(rows(mirror, "inners", "id", "c.land")).contains("3\tbr"));
      }
    }
  }
}
