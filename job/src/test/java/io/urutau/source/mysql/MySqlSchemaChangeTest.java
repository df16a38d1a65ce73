package io.urutau.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.testing.MySqlServer;
import io.urutau.testing.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MySqlSchemaChangeTest {
  private final TestDatabase database = MySqlServer.shared().newDatabase();
  private Feed feed;

  @BeforeEach
  void follow() {
    database.execute(
        """
        CREATE TABLE t (id int NOT NULL, a int unsigned, b varchar(9) NOT NULL DEFAULT '',
          e enum('x', 'y'), d datetime(6), UNIQUE KEY by_id (id), KEY by_a (a))
        PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (20))
        """,
        "CREATE TABLE other LIKE t",
        "ALTER TABLE other REMOVE PARTITIONING");
    feed = Feed.of(database);
  }

  @AfterEach
  void dropDatabase() {
    feed.close();
    database.close();
  }

  @Test
  void passesWhatChangesNeitherColumnsNorRows() {
    for (String statement :
        List.of(
            "CREATE INDEX by_sum ON t ((a + 1))",
            "DROP INDEX by_a ON t",
            "ALTER TABLE t ADD INDEX by_b (b), ALGORITHM = INPLACE, LOCK = NONE",
            "ALTER TABLE t RENAME INDEX by_b TO again",
            "ALTER TABLE t DROP KEY again",
            "ALTER TABLE t COMMENT 'DROP COLUMN a'",
            "ALTER TABLE t ENGINE = InnoDB",
            "ALTER TABLE t ALTER a SET DEFAULT 5, ALGORITHM = INSTANT",
            "ALTER TABLE t MODIFY a INTEGER(10) UNSIGNED COMMENT 'count'",
            "ALTER TABLE t CHANGE b b varchar(9) NOT NULL DEFAULT 'é', MODIFY e enum('x','y') COMMENT ''",
            "ALTER TABLE t ADD CONSTRAINT positive CHECK (id > 0)",
            "ALTER TABLE t DROP CHECK positive",
            "ALTER TABLE t ADD PARTITION (PARTITION p2 VALUES LESS THAN (30))",
            "ALTER TABLE t REORGANIZE PARTITION p2 INTO (PARTITION p3 VALUES LESS THAN (40))",
            "/*!40000 ALTER TABLE `t` DISABLE KEYS */",
            "OPTIMIZE TABLE t",
            "CREATE TABLE IF NOT EXISTS t (n int)",
            "ALTER TABLE other ADD t int INVISIBLE, ALTER b SET INVISIBLE",
            "CREATE VIEW v AS SELECT * FROM t",
            "DROP TABLE other")) {
      database.execute(statement);
      assertThat(feed.catchUp()).as(statement).isEmpty();
    }
    database.execute("INSERT INTO t (id, a) VALUES (1, 2)");
    assertThat(feed.catchUp()).containsExactly("insert [1, 2, é, null, null]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          ALTER TABLE t ADD c int | column c was added
          ALTER TABLE t DROP a | column a was dropped
          ALTER TABLE t CHANGE a c int unsigned | column a was renamed
          ALTER TABLE t MODIFY a int | column a was changed
          ALTER TABLE t MODIFY a int unsigned AFTER b | column a was changed
          ALTER TABLE t MODIFY d datetime | column d was changed
          ALTER TABLE t MODIFY e enum('y', 'x') | column e was changed
          ALTER TABLE t MODIFY b varchar(9) CHARSET latin1 NOT NULL | column b was changed
          ALTER TABLE t CONVERT TO CHARACTER SET latin1 | CONVERT TO
          ALTER TABLE t DROP INDEX by_id | kept its key unique
          DROP INDEX BY_ID ON t | kept its key unique
          ALTER TABLE t /*!50100 TRUNCATE PARTITION p0 */ | TRUNCATE PARTITION
          ALTER TABLE t DROP PARTITION p0 | PARTITION
          ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE other | EXCHANGE
          ALTER TABLE t RENAME TO gone | RENAME
          RENAME TABLE t TO old, other TO t | renamed or swapped
          DROP TABLE IF EXISTS other, t | was dropped
          SET sql_mode = ANSI_QUOTES; ALTER TABLE "t" ADD "c" int | column c was added
          SET sql_log_bin = 0; ALTER TABLE t ADD c int; SET sql_log_bin = 1; INSERT INTO t (id) VALUES (1) | 6 columns, not 5
          SET sql_log_bin = 0; ALTER TABLE t MODIFY a int; SET sql_log_bin = 1; INSERT INTO t (id) VALUES (1) | column a has another type
          """)
  void reportsEveryOtherChange(String statements, String phrase) {
    database.execute(statements.split(";"));
    assertThat(feed.catchUp()).singleElement().asString().startsWith("altered: ").contains(phrase);
  }

  @Test
  void takesNamesAsData() {
    String name = "é `{x}'; DROP";
    String quoted = "`é ``{x}'; DROP`";
    database.execute("CREATE TABLE " + quoted + " (`a``?` int PRIMARY KEY)");
    feed = new Feed(database.uri(), Feed.route(database, name, "a`?"));
    database.execute("INSERT INTO " + quoted + " VALUES (1)");
    assertThat(feed.copy(0)).containsExactly(List.of(List.of(1)));
    database.execute("TRUNCATE TABLE " + database.name() + " . " + quoted);
    assertThat(feed.catchUp()).containsExactly("insert [1]", "truncate");
  }
}
