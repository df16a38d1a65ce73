package io.urutau.source.postgres;

import static io.urutau.source.postgres.Pipeline.route;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.testing.PostgresServer;
import io.urutau.testing.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What happens to tables without showing in the log. */
class PostgresUnloggedTest {
  private static final String PARTITIONED =
      """
      CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY LIST (id);
      CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1, 11);
      INSERT INTO p VALUES (1, 'a')
      """;

  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE t ADD extra int                             | column extra was added
          ALTER TABLE t DROP v, ADD v text                        | column v was dropped
          ALTER TABLE t RENAME v TO w                             | column v was renamed to w
          ALTER TABLE t ALTER id TYPE int8                        | column id changed its type
          ALTER TABLE t ALTER v TYPE text USING upper(v)          | the table was rewritten
          ALTER TABLE t DROP CONSTRAINT t_pkey                    | no longer kept unique
          ALTER TABLE t REPLICA IDENTITY NOTHING                  | logs too little
          ALTER TABLE t RENAME TO u                               | renamed to public.u
          DROP TABLE t; CREATE TABLE t (id int)                   | it was dropped
          CREATE TABLE child () INHERITS (t)                      | public.child now inherits
          ALTER TYPE mood RENAME VALUE 'calm' TO 'quiet'          | label calm was renamed
          ALTER TYPE pair ADD ATTRIBUTE extra int                 | composite type
          ALTER PUBLICATION {publication} DROP TABLE t            | removed from the publication
          ALTER TABLE t ADD x int; INSERT INTO t VALUES (2); ALTER TABLE t DROP x | x was added
          """)
  void reportsAChangedTable(String statement, String phrase) {
    database.execute(
        "CREATE TYPE mood AS ENUM ('calm')",
        "CREATE TYPE pair AS (moods mood[])",
        "CREATE TABLE t (id int PRIMARY KEY, v text, nested pair)",
        "INSERT INTO t VALUES (1, 'a')");
    try (Changes changes = Pipeline.attach(database, route("t", "id")).follow()) {
      database.executeAsAdmin(statement.replace("{publication}", database.name() + "_pub"));

      assertThat(changes.catchUp()).singleElement().asString().contains("altered", phrase);
    }
  }

  @Test
  void letsHarmlessChangesPass() {
    database.execute(
        "CREATE TYPE mood AS ENUM ('calm')", "CREATE TABLE t (id int PRIMARY KEY, v mood)");
    try (Changes changes = Pipeline.attach(database, route("t", "id")).follow()) {
      for (String statement :
          List.of(
              "ALTER TABLE t ALTER v SET DEFAULT 'calm'",
              "VACUUM FULL t",
              "CREATE INDEX ON t (v)",
              "ALTER TYPE mood ADD VALUE 'glad'")) {
        database.execute(statement);
        assertThat(changes.catchUp()).as(statement).isEmpty();
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE p DETACH PARTITION p1 | detached or dropped
          DROP TABLE p1                     | detached or dropped
          TRUNCATE p1                       | public.p1 was truncated
          ALTER TABLE p1 SET UNLOGGED       | no longer logged
          CREATE TABLE p2 (LIKE p); INSERT INTO p2 VALUES (2); \
          ALTER TABLE p ATTACH PARTITION p2 DEFAULT | public.p2 was attached
          """)
  void reportsRowsThatCameOrWentWithAPartition(String statement, String phrase) {
    database.execute(PARTITIONED);
    try (Changes changes = Pipeline.attach(database, route("p", "id")).follow()) {
      database.execute(statement);

      assertThat(changes.catchUp()).singleElement().asString().contains("altered", phrase);
    }
  }

  @Test
  void followsNewPartitionsThroughTheRoot() {
    database.execute(PARTITIONED);
    try (Changes changes = Pipeline.attach(database, route("p", "id")).follow()) {
      database.execute(
          "VACUUM FULL p1",
          "CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2)",
          "INSERT INTO p VALUES (2, 'b')",
          "CREATE TABLE p3 (v text, id int NOT NULL)",
          "ALTER TABLE p ATTACH PARTITION p3 DEFAULT");
      assertThat(changes.catchUp()).containsExactly("insert [2, b]");

      database.execute("UPDATE p SET id = 3 WHERE id = 1");
      assertThat(changes.catchUp()).containsExactly("delete [1, null]", "insert [3, a]");
    }
  }

  @Test
  void givesANewPartitionOfAnAppendTableItsIdentity() {
    database.execute(PARTITIONED);
    try (Changes changes = Pipeline.attach(database, route("p")).follow()) {
      database.execute("CREATE TABLE p2 PARTITION OF p DEFAULT", "INSERT INTO p VALUES (2, 'b')");
      assertThat(changes.catchUp()).containsExactly("insert [2, b]");

      database.execute("DELETE FROM p");
      assertThat(changes.catchUp()).containsExactly("delete [1, a]", "delete [2, b]");
    }
  }

  @Test
  void refusesAnOldRowThatANewPartitionLoggedInPart() {
    database.execute(PARTITIONED);
    try (Changes changes = Pipeline.attach(database, route("p")).follow()) {
      database.execute(
          "CREATE TABLE p2 PARTITION OF p DEFAULT",
          "INSERT INTO p VALUES (2, 'b')",
          "DELETE FROM p2");

      assertThat(changes.catchUp())
          .containsExactly(
              "insert [2, b]", "altered: the replica identity of public.p2 logged too little");
    }
  }
}
