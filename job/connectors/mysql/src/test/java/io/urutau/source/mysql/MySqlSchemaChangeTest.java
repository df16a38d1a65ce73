package io.urutau.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MySqlServer;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MySqlSchemaChangeTest {
  private final TestDatabase database = MySqlServer.shared().newDatabase();
  private MySqlSourceHarness harness;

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
    harness = MySqlSourceHarness.of(database);
  }

  @AfterEach
  void dropDatabase() {
    harness.close();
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
      assertThat(harness.catchUp()).as(statement).isEmpty();
    }
    database.execute("INSERT INTO t (id, a) VALUES (1, 2)");
    assertThat(harness.catchUp()).containsExactly("insert [1, 2, é, null, null]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          SET sql_mode = ''; ALTER TABLE t MODIFY a int unsigned NOT NULL | rewritten: column a
          ALTER TABLE t MODIFY d datetime | rewritten: column d
          ALTER TABLE t MODIFY e enum('x') | rewritten: column e
          ALTER TABLE t MODIFY b char(9) NOT NULL | rewritten: column b
          ALTER TABLE t CONVERT TO CHARACTER SET latin1 | rewritten: column
          ALTER TABLE t MODIFY a int unsigned AS (id + 1) STORED | rewritten: column a
          ALTER TABLE t /*!50100 TRUNCATE PARTITION p0, p1 */ | rewritten: it was altered with TRUNCATE PARTITION
          ALTER TABLE t DROP PARTITION p0 | rewritten: it was altered with DROP PARTITION
          ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE other | rewritten: it was altered with EXCHANGE
          ALTER TABLE t DROP INDEX by_id | altered: the index by_id
          ALTER TABLE t RENAME KEY by_id TO k; DROP INDEX K ON t | altered: the index k
          ALTER TABLE t MODIFY id int | altered: column id
          ALTER TABLE t RENAME TO gone | dropped
          DROP TABLE IF EXISTS other, t | dropped
          RENAME TABLE t TO old, other TO t | altered: another table
          RENAME TABLE other TO passing, t TO other, passing TO t | altered: another table
          SET sql_log_bin = 0; DROP TABLE t | dropped
          SET sql_log_bin = 0; ALTER TABLE t MODIFY e enum('y', 'x') | altered: its columns were changed
          SET sql_log_bin = 0; ALTER TABLE t ADD c int; SET sql_log_bin = 1; INSERT INTO t (id) VALUES (1) | altered: its rows in the binlog have 6
          SET sql_log_bin = 0; ALTER TABLE t MODIFY a int; SET sql_log_bin = 1; INSERT INTO t (id) VALUES (1) | altered: column a has another type
          """)
  void reportsWhatTheLogCannotExpress(String statements, String report) {
    database.execute(statements.split(";"));
    assertThat(harness.catchUp()).singleElement().asString().startsWith(report);
  }

  @Test
  void decodesEachRowWithTheColumnsOfItsTime() {
    database.execute(
        "ALTER TABLE t DROP d, MODIFY e enum('new', 'y', 'x') AFTER id",
        "INSERT INTO t (id, a, b, e) VALUES (1, 2, 'b', 'x')",
        "SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'",
        "ALTER TABLE \"t\" ADD \"d\" text FIRST, RENAME COLUMN a TO b, CHANGE B a varchar(99) NOT NULL",
        "INSERT INTO t (id, a, b, d) VALUES (2, 'a', 3, 'd')",
        "RENAME TABLE t TO passing, passing TO t",
        "ALTER TABLE t MODIFY id bigint NOT NULL, ADD (f int, INDEX (f), g int DEFAULT 4)",
        "INSERT INTO t (id, a) VALUES (3, '')");
    assertThat(harness.catchUp())
        .containsExactly(
            "evolved",
            "insert [1, x, 2, b]",
            "evolved",
            "insert [d, 2, null, 3, a]",
            "evolved [null, null, null, null, null, null, 4]",
            "insert [null, 3, null, null, , null, 4]");
    assertThat(harness.columns())
        .containsExactly(
            "6 d string",
            "1 id long",
            "4 e string",
            "2 b long",
            "3 a string",
            "7 f int",
            "8 g int");
  }

  @Test
  void keepsTheValuesOfAColumnThatIsWidened() {
    database.execute(
        "CREATE TABLE w (id int PRIMARY KEY, n smallint, p decimal(5,2), f float, s varchar(9), l text,"
            + " c char(2), m set('a','b'), w time) CHARSET latin1");
    harness = new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "w", "id"));
    database.execute(
        "ALTER TABLE w MODIFY id bigint, MODIFY n int unsigned NOT NULL, MODIFY p numeric(9,2), MODIFY f double",
        "ALTER TABLE w MODIFY s varchar(300), MODIFY m set('a','z','b'), MODIFY w time(3)",
        "ALTER TABLE w CONVERT TO CHARACTER SET utf8mb4",
        "ALTER TABLE w DEFAULT COLLATE utf8mb4_bin, MODIFY s text, MODIFY c varchar(2)",
        "ALTER TABLE w DROP PRIMARY KEY, ADD CONSTRAINT PRIMARY KEY (id DESC)",
        "INSERT INTO w VALUES (1, 4000000000, 1234567.5, 0.1, '🦉', 'é', 'ç', 'b,z', '01:02:03.5')");
    assertThat(harness.catchUp())
        .containsExactly(
            "evolved", "insert [1, 4000000000, 1234567.50, 0.1, 🦉, é, ç, z,b, 01:02:03.500]");
  }

  @Test
  void knowsWhatOldRowsGetOfAnAddedColumn() {
    database.execute(
        "CREATE TABLE w (id int PRIMARY KEY)", "INSERT INTO w VALUES (1)", "SET sql_mode = ''");
    harness = new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "w", "id"));
    String declarations =
        """
        int NOT NULL; integer(5) zerofill DEFAULT '7'; bool DEFAULT TRUE; bigint unsigned DEFAULT 18446744073709551615
        dec(6,2) DEFAULT -1.005; decimal NOT NULL; decimal(50,3) DEFAULT .5; float DEFAULT 0.1; real DEFAULT 1e-3
        float(30) NOT NULL; double(5,2) DEFAULT 1.5; bit DEFAULT b'1'; bit(12) DEFAULT 200; bit(64) NOT NULL
        year DEFAULT 2020; year NOT NULL; date DEFAULT '2020-02-29'; date NOT NULL; time(2) DEFAULT '01:02:03.4'
        time NOT NULL; datetime(3) DEFAULT '2020-01-02'; timestamp NOT NULL DEFAULT '2020-01-02 03:04:00'
        char(5) DEFAULT 'a  '; varchar(9) BINARY DEFAULT 'it''s\\n' "é" COMMENT 'x'; nvarchar(3) DEFAULT 12
        national char(2) NOT NULL; text(100) NOT NULL; long NOT NULL; varchar(3) CHARSET utf8 DEFAULT _utf8mb4'a'
        binary(3) DEFAULT 0x01; varbinary(3) DEFAULT 'ab'; char(2) CHARSET binary NOT NULL; blob NOT NULL
        enum('p ', 'q') NOT NULL; enum('p', '🦉') DEFAULT 'p'; set('p', 'q') DEFAULT 'p'; set('p') NOT NULL
        json; point SRID 4326; int DEFAULT NULL INVISIBLE; int NOT NULL NULL
        text DEFAULT ''; blob DEFAULT ''; text NOT NULL DEFAULT ''; varchar(9) DEFAULT ''
        """;
    StringJoiner clauses = new StringJoiner(", ");
    declarations
        .strip()
        .lines()
        .flatMap(line -> Stream.of(line.split(";")))
        .forEach(declared -> clauses.add("ADD c" + clauses.length() + " " + declared));
    database.execute("ALTER TABLE w " + clauses);
    List<String> reported = harness.catchUp();
    List<Object> expected = harness.copy(0).get(0).get(0);
    expected.set(0, null);
    assertThat(reported).containsExactly("evolved " + expected);
    database.execute("INSERT INTO w (id) VALUES (2)");
    harness.catchUp();
    assertThat(harness.inserted).containsExactly(harness.copy(0).get(0).get(1));
  }

  @Test
  void doesNotGuessWhatTheServerComputes() {
    database.execute("CREATE TABLE w (id int PRIMARY KEY)");
    harness = new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "w", "id"));
    database.execute(
        "ALTER TABLE w ADD a int DEFAULT (1 + 1) CHECK (a > 0) NOT ENFORCED, ADD b datetime(3) DEFAULT now(3) ON UPDATE CURRENT_TIMESTAMP(3),"
            + " ADD c serial, ADD d int GENERATED ALWAYS AS (id * 2) VIRTUAL");
    assertThat(harness.catchUp())
        .containsExactly(
            "evolved [null" + ", unfit: a value that the server computed".repeat(4) + "]");
  }

  @Test
  void doesNotGuessADefaultThatTheServerMayStoreOtherwise() {
    database.execute("CREATE TABLE w (id int PRIMARY KEY)", "INSERT INTO w VALUES (1)");
    harness = new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, "w", "id"));
    database.execute("ALTER TABLE w ADD s set('p', 'q') DEFAULT 'q,p'");
    assertThat(harness.catchUp()).containsExactly("evolved [null, p,q]");
    database.execute(
        "SET sql_mode = '', collation_connection = latin1_swedish_ci",
        "ALTER TABLE w ADD a varchar(9) DEFAULT '中'",
        "SET NAMES utf8mb4",
        "ALTER TABLE w ADD b enum('a', 'A') DEFAULT 'A'",
        "ALTER TABLE w ADD c bigint DEFAULT 9007199254740993e0",
        "ALTER TABLE w ADD d double DEFAULT -0e0");
    assertThat(harness.catchUp())
        .hasSize(4)
        .allMatch(line -> line.endsWith("unfit: a value that the server computed]"));
    assertThat(harness.copy(0).get(0))
        .containsExactly(List.of(1, "p,q", "?", "a", 9007199254740992L, -0.0));
  }

  @Test
  void tellsATemporaryTableFromTheOneThatItHides() {
    database.execute(
        "SET binlog_format = STATEMENT",
        "CREATE TEMPORARY TABLE t (id int NOT NULL, a int, UNIQUE KEY by_id (id))",
        "ALTER TABLE t ADD x int DEFAULT 1, DROP a, ENGINE = InnoDB",
        "DROP INDEX by_id ON t",
        "ALTER TABLE t RENAME TO passing",
        "ALTER TABLE passing RENAME TO t",
        "DROP TABLE t");
    assertThat(harness.catchUp()).isEmpty();
    database.execute(
        "CREATE TEMPORARY TABLE t (id int)", "TRUNCATE t", "DROP TEMPORARY TABLE t", "TRUNCATE t");
    assertThat(harness.catchUp())
        .containsExactly(
            "rewritten: it or a temporary table of the same name was truncated", "truncate");
    database.execute(
        "SET binlog_format = ROW",
        """
        CREATE PROCEDURE migrate() BEGIN
          CREATE TEMPORARY TABLE scratch (n int);
          INSERT INTO scratch VALUES (CONNECTION_ID());
          ALTER TABLE t ADD z int;
        END
        """,
        "CALL migrate()");
    assertThat(harness.catchUp()).containsExactly("evolved");
    database.execute(
        "DROP TEMPORARY TABLE scratch",
        "SET binlog_format = STATEMENT",
        "CREATE TEMPORARY TABLE t (id int)",
        "ALTER TABLE t ADD engine int");
    assertThat(harness.catchUp())
        .singleElement()
        .asString()
        .startsWith("altered: it or a temporary");
  }

  @Test
  void repeatsADropAfterARestartAndNoticesANewTableUnderThatName() {
    database.execute("DROP TABLE t");
    assertThat(harness.catchUp()).containsExactly("dropped");
    harness.restart();
    assertThat(harness.catchUp()).containsExactly("dropped");
    database.execute("CREATE TABLE IF NOT EXISTS t LIKE other");
    assertThat(harness.catchUp()).containsExactly("altered: another table has taken its name");
  }

  @Test
  void aBackdatedTableNeedsANewCopyAtAChangeThatItAlreadyIncludes() {
    database.execute("INSERT INTO t (id) VALUES (1)", "ALTER TABLE t RENAME COLUMN a TO c");
    MySqlSourceHarness later = MySqlSourceHarness.of(database);
    harness.tables.set(0, harness.source.log().backdated(later.tables.get(0), later.position()));
    assertThat(harness.log().isExact(0)).isFalse();
    assertThat(harness.catchUp()).hasSize(2).last().asString().startsWith("altered: its columns");
  }

  @Test
  void takesNamesAsData() {
    String name = "é `{x}'; DROP";
    String quoted = "`é ``{x}'; DROP`";
    database.execute("CREATE TABLE " + quoted + " (`a``?` int PRIMARY KEY)");
    harness =
        new MySqlSourceHarness(database.uri(), MySqlSourceHarness.route(database, name, "a`?"));
    database.execute("INSERT INTO " + quoted + " VALUES (1)");
    assertThat(harness.copy(0)).containsExactly(List.of(List.of(1)));
    database.execute("TRUNCATE TABLE " + database.name() + " . " + quoted);
    assertThat(harness.catchUp()).containsExactly("insert [1]", "truncate");
  }
}
