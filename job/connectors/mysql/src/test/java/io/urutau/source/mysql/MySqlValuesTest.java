package io.urutau.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MySqlServer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each value goes through the copy and through the log. */
class MySqlValuesTest {
  private final TestDatabase database = MySqlServer.shared().newDatabase();

  @AfterEach
  void dropDatabase() {
    database.close();
  }

  /** A column's type, its type in the target, then pairs of an SQL value and what must arrive. */
  static Stream<Arguments> types() {
    String nines = "9".repeat(28) + "." + "9".repeat(10);
    String wide = "-" + "12345".repeat(7) + "." + "00012".repeat(6);
    return Stream.of(
        type("tinyint(1)", "int", "-128", "-128", "127", "127"),
        type("smallint unsigned zerofill", "int", "65535", "65535", "7", "7"),
        type("mediumint", "int", "-8388608", "-8388608"),
        type("int unsigned", "long", "4294967295", "4294967295"),
        type("bigint", "long", "-9223372036854775808", "-9223372036854775808"),
        type("bigint unsigned", "decimal(20, 0)", "~0", "18446744073709551615", "0", "0"),
        type("year", "int", "0", "0", "1901", "1901", "2155", "2155"),
        type("bit(1)", "boolean", "1", "true", "0", "false"),
        type("bit(12)", "long", "b'100000000011'", "2051"),
        type("bit(64)", "decimal(20, 0)", "~0", "18446744073709551615"),
        type("float", "float", "0.1", "0.1", "16777215", "1.6777215E7", "-0e0", "-0.0"),
        type("float(7,3)", "float", "1.1", "1.1"),
        type("double", "double", "1e-300", "1.0E-300", "0.1e0 + 0.2e0", "0.30000000000000004"),
        type("decimal(12,3)", "decimal(12, 3)", "-123456789.001", "-123456789.001", "0", "0.000"),
        type("decimal(5,5)", "decimal(5, 5)", "-0.00012", "-0.00012"),
        type("decimal(38,10)", "decimal(38, 10)", nines, nines, "-" + nines, "-" + nines),
        type("decimal(65,30)", "string", wide, wide, "0", "0." + "0".repeat(30)),
        type(
            "date",
            "date",
            "'1582-10-10'",
            "1582-10-10",
            "'0000-00-00'",
            "null",
            "'2021-02-30'",
            "unfit: a date that does not exist"),
        type(
            "time(6)",
            "time",
            "'23:59:59.999999'",
            "23:59:59.999999",
            "'100:00:00'",
            "unfit: a time outside one day"),
        type(
            "time(1)",
            "time",
            "'01:02:03.4'",
            "01:02:03.400",
            "'-00:00:00.5'",
            "unfit: a time outside one day"),
        type(
            "datetime",
            "timestamp",
            "'0045-03-15 10:00:01'",
            "0045-03-15T10:00:01",
            "'2021-00-00'",
            "null"),
        type("datetime(3)", "timestamp", "'2026-03-08 02:30:00.012'", "2026-03-08T02:30:00.012"),
        type(
            "timestamp(6) NULL",
            "timestamptz",
            "'2026-11-01 07:30:00.000001'",
            "2026-11-01T02:00:00.000001Z",
            "0",
            "null"),
        type("char(100)", "string", "'São 🦉  '", "São 🦉", "''", ""),
        type("varchar(300)", "string", "'a '", "a "),
        type("char(9) CHARSET latin1", "string", "'é€ÿ'", "é€ÿ", "x'81'", "\u0081"),
        type("varchar(9) CHARSET gbk", "string", "'a中文'", "a中文"),
        type("varchar(9) CHARSET ujis", "string", "'é日ｱ'", "é日ｱ"),
        type("text CHARSET gb18030", "string", "'中🦉'", "中🦉"),
        type("char(4) CHARSET utf16", "string", "'a🦉 '", "a🦉"),
        type("text CHARSET utf32", "string", "'\ufeffa🦉'", "\ufeffa🦉"),
        type("binary(4)", "binary", "x'7f01'", "7f010000", "x'20'", "20000000"),
        type("longblob", "binary", "x'00ff00'", "00ff00", "''", ""),
        type(
            "enum('a,b', 'it''s', 'é\\\\$', 'x\\ny')",
            "string",
            "1",
            "a,b",
            "2",
            "it's",
            "3",
            "é\\$",
            "4",
            "x\ny",
            "'no'",
            ""),
        type("set('x', 'y', 'z')", "string", "'z,x'", "x,z", "''", ""),
        type("enum('🦉', '🦆', 'why?')", "string", "2", "🦆", "1", "🦉", "3", "why?"),
        type("set('🦉', '🦆')", "string", "3", "🦉,🦆"),
        type("enum('é', 'b ') CHARSET binary", "string", "1", "é", "2", "b "),
        type("point", "binary", "POINT(1, 2)", "0101000000000000000000f03f0000000000000040"),
        type("int AS (id + 1) VIRTUAL INVISIBLE", "int", "DEFAULT", "1"));
  }

  private static Arguments type(String declared, String lakeType, String... pairs) {
    return Arguments.of(declared, lakeType, List.of(pairs));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("types")
  void replicatesEachTypeExactly(String declared, String lakeType, List<String> pairs) {
    List<String> given = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < pairs.size(); i += 2) {
      given.add(pairs.get(i));
      expected.add(pairs.get(i + 1));
    }
    assertThat(replicated(declared, lakeType, given)).isEqualTo(expected);
  }

  @Test
  void passesOnNoTextThatIsNotUnicode() {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(9), b text CHARSET utf8mb3,"
            + " c char(9) CHARSET ucs2, d text CHARSET utf32, e json, f json)");
    try (MySqlSourceHarness harness = MySqlSourceHarness.of(database)) {
      String row = "(%d, %2$s, %2$s, %2$s, %2$s, JSON_OBJECT(a, 1), JSON_ARRAY(a))";
      database.execute(
          "INSERT INTO t VALUES " + row.formatted(1, "_ucs2 x'0061D83D'"),
          "INSERT INTO t VALUES " + row.formatted(2, "_ucs2 x'D83EDD89'"));
      String bad = "unfit: text that is not valid Unicode";
      harness.catchUp();
      assertThat(harness.inserted)
          .containsExactly(
              List.of(1, bad, bad, bad, bad, bad, bad), List.of(2, bad, bad, "🦉", bad, bad, bad))
          .isEqualTo(harness.copy(0).get(0));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          varchar(9) COLLATE cp932_bin | x'FA5C' | x'ED40' | 纊
          char(9) COLLATE cp1250_bin | '?' | x'81' | ?
          varchar(9) COLLATE gb18030_bin | 'a?' | x'618431A530' | a?
          enum('', 'a') | 1 | 'none' | ^^
          """)
  void neverMakesOneKeyOfTwo(String type, String usual, String twin, String text) {
    database.execute(
        "SET sql_mode = ''", "CREATE TABLE t (id %1$s PRIMARY KEY, v %1$s)".formatted(type));
    try (MySqlSourceHarness harness = MySqlSourceHarness.of(database)) {
      database.execute("INSERT INTO t VALUES (%1$s, %1$s), (%2$s, %2$s)".formatted(usual, twin));
      harness.catchUp();
      assertThat(harness.inserted)
          .containsExactly(
              List.of(text, text),
              List.of("unfit: text that Unicode does not tell apart from another key", text))
          .containsExactlyInAnyOrderElementsOf(harness.copy(0).get(0));
      assertThat(harness.unfitValues)
          .hasSizeGreaterThan(1)
          .containsOnly(harness.unfitValues.get(0));
    }
  }

  @Test
  void refusesAKeyWhoseLabelsReadAlike() {
    database.execute("CREATE TABLE t (id enum(x'81', x'83') COLLATE cp1250_bin PRIMARY KEY)");
    MySqlSourceHarness.assertFails(
        MySqlCodes.BAD_KEY, "have the same text", () -> MySqlSourceHarness.of(database));
  }

  @Test
  void printsJsonAsTheServerDoes() {
    Random random = new Random(1);
    List<String> documents =
        new ArrayList<>(
            List.of(
                "'{\"b\": [1, -70000, 2.5, true, null, {}], \"é\": 18446744073709551615}'",
                "'null'",
                "'[0.0, -0.0, 1e14, 1e15, 1e-15, 1e-16, 2e23, 5e-324, 1234567890123456.7]'",
                "JSON_ARRAY(CONVERT(x'01081f7f225c2f0a' USING utf8mb4), 1.50, -0.001, 0.00)",
                "JSON_ARRAY(DATE '2020-01-02', TIME '-838:01:02.5', TIMESTAMP '2020-01-02 03:04:05')",
                "JSON_ARRAY(x'cafe', CAST(REPEAT('a', 200) AS BINARY), b'101')",
                "JSON_OBJECT('long', REPEAT('x', 70000), 'n', 70000, 'm', -1, 'list', JSON_ARRAY(1))"));
    for (int i = 0; i < 200; i++) {
      double any = Double.longBitsToDouble(random.nextLong() & ~(1L << 52));
      double everyday = random.nextDouble() * Math.pow(10, random.nextInt(40) - 20);
      documents.add("'[" + any + ", " + everyday + "]'");
    }
    assertThat(replicated("json", "string", documents)).hasSameSizeAs(documents).doesNotContain("");
  }

  @Test
  void asksForANewCopyWhereNoRowShowsAGarbledLabel() {
    database.execute("CREATE TABLE t (id int PRIMARY KEY, v enum('🦉', 'plain'))");
    try (MySqlSourceHarness harness = MySqlSourceHarness.of(database)) {
      database.execute("INSERT INTO t VALUES (1, 'plain'), (2, '🦉')", "DELETE FROM t");
      assertThat(harness.catchUp())
          .containsExactly(
              "insert [1, plain]",
              "altered: the server hides a label of column v, and no row shows it");
    }
  }

  @Test
  void marksAZeroDateAsReplaced() {
    database.execute(
        "SET sql_mode = ''",
        "CREATE TABLE t (id int PRIMARY KEY, v date)",
        "INSERT INTO t VALUES (1, 0), (2, NULL)");
    MySqlSourceHarness harness = MySqlSourceHarness.of(database);
    SourceTable table = harness.tables.get(0);
    List<Boolean> replaced = new ArrayList<>();
    try (ChunkReader reader = harness.source.copier().orElseThrow().openChunkReader()) {
      reader.read(
          table,
          harness.source.copier().orElseThrow().planChunks(table, new ChunkSizing(0, 1)),
          0,
          row -> replaced.add(row.isReplaced(1)));
    }
    assertThat(replaced).containsExactly(true, false);
  }

  @Test
  void replicatesARowLargerThanOnePacket() {
    assertThat(replicated("longtext", "string", List.of("REPEAT('x', 17000000)")).get(0).length())
        .isEqualTo(17_000_000);
  }

  /** Checks that the copy and the log agree, and gives the values as text. */
  private List<String> replicated(String declared, String lakeType, List<String> values) {
    database.execute(
        "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:30'",
        "CREATE TABLE t (id int PRIMARY KEY, v " + declared + ", last int DEFAULT 7)");
    try (MySqlSourceHarness harness = MySqlSourceHarness.of(database)) {
      for (int id = 0; id < values.size(); id++) {
        database.execute("INSERT INTO t (id, v) VALUES (" + id + ", " + values.get(id) + ")");
      }
      harness.catchUp();
      assertThat(harness.tables.get(0).schema().columns().get(1).type()).hasToString(lakeType);
      List<List<Object>> copied = harness.copy(0).get(0);
      assertThat(harness.inserted).containsExactlyElementsOf(copied);
      return copied.stream().map(row -> text(row.get(1))).toList();
    }
  }

  private static String text(Object value) {
    return value instanceof ByteBuffer bytes ? HexFormat.of().formatHex(bytes.array()) : "" + value;
  }
}
