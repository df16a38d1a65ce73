package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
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

  @TempDir Path folder;

  private static List<String> rows(Mirror mirror, String table, String... columns) {
    return Destination.ICEBERG.rows(mirror, table, true, columns);
  }

  private static void inAll(Mirror mirror, String statement) {
    TABLES.forEach(table -> mirror.source.execute(statement.formatted(table)));
  }

  @ParameterizedTest
  @EnumSource
  void aRowIsJoinedWithAReferenceRowThatCameWithIt(Engine engine) {
    String adding = "select: [land], as: {land: land}";
    String inner = CUSTOMERS.formatted("joinType: inner, " + adding);
    try (Mirror mirror = new Mirror(engine, folder)) {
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
      try (Job job = mirror.start()) {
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
}
