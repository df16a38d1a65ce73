package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.testing.servers.DebeziumMessages;
import io.urutau.testing.servers.KafkaServer;
import io.urutau.testing.servers.SparkServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads pipelines' tables with Spark, after updates and deletes. */
class SparkTest {
  private static final List<Sample> SAMPLES =
      List.of(
          new Sample("bool", "true", "true"),
          new Sample("int", "-2147483648", "-2147483648"),
          new Sample("bigint", "9223372036854775807", "9223372036854775807"),
          new Sample("real", "-1.5", "-1.5"),
          new Sample("float8", "NaN", "NaN"),
          new Sample("numeric(9,2)", "-9999999.99", "-9999999.99"),
          new Sample("numeric(18,2)", "0.01", "0.01"),
          new Sample("numeric(38,2)", "-" + "9".repeat(36), "-" + "9".repeat(36) + ".00"),
          new Sample("date", "1582-10-10", "1582-10-10"),
          new Sample("time", "09:30", "09:30:00.000000"),
          new Sample("time", "23:59:59.000009", "23:59:59.000009"),
          new Sample("timestamp", "1969-12-31 23:59:59.999999", "1969-12-31T23:59:59.999999"),
          new Sample("timestamptz", "2038-01-19 04:14:08.000001+01", "2038-01-19T03:14:08.000001Z"),
          new Sample(
              "uuid", "F81D4FAE7DEC11D0A76500A0C91E6BF6", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"),
          new Sample("text", "naïve 😀", "naïve 😀"),
          new Sample("bytea", "\\x00ff", "00ff"));

  @TempDir Path folder;

  /** A Postgres type, a value as Postgres reads it, and that value as Spark returns it. */
  private record Sample(String type, String written, String read) {}

  /** Spark has one reader for tables with nested columns, and another for those without. */
  @ParameterizedTest
  @CsvSource({"2, positional", "3, positional", "2, equality"})
  void readsEveryTypeAloneAndInAList(int format, String deleteMode) {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.sinkKeys.putAll(Map.of("formatVersion", format, "deleteMode", deleteMode));
      mirror
          .table("flat", "primaryKey: [id]")
          .table("lists", "primaryKey: [id], partitionBy: ['bucket(2, id)']");
      create(mirror, "flat", "'%s'::%s");
      create(mirror, "lists", "ARRAY['%s', NULL]::%s[]");
      mirror.catchUp();
      for (String table : List.of("flat", "lists")) {
        mirror.source.execute(
            "UPDATE " + table + " SET note = 'updated' WHERE id = 2",
            "DELETE FROM " + table + " WHERE id = 3",
            "UPDATE " + table + " SET id = 5 WHERE id = 4",
            "INSERT INTO " + table + " (id, note) VALUES (6, 'nulls')");
      }
      mirror.catchUp();

      SparkServer.Session spark = session(mirror);
      assertThat(spark.query("SELECT * FROM lake.flat"))
          .containsExactlyInAnyOrderElementsOf(expected("%s"));
      assertThat(spark.query("SELECT * FROM lake.lists"))
          .containsExactlyInAnyOrderElementsOf(expected("[%s, null]"));
      assertThat(spark.query("SELECT count(*) FROM lake.flat")).containsExactly(List.of("4"));
      assertThat(mirror.lake().table("flat").currentSnapshot().summary().get("total-delete-files"))
          .isNotEqualTo("0");
    }
  }

  @Test
  void readsTimesInsideStructsAndMapsOfATopic() {
    TestPipeline mirror = TestPipeline.ofTopics(folder).table("t", "primaryKey: [id]");
    Schema time = Time.builder().optional().build();
    Schema shift =
        SchemaBuilder.struct()
            .field("n", Schema.INT32_SCHEMA)
            .field("opens", time)
            .optional()
            .build();
    DebeziumMessages shops =
        DebeziumMessages.of(
            KafkaServer.shared().create(mirror.topic("t"), 1),
            "id",
            SchemaBuilder.int32(),
            "shifts",
            SchemaBuilder.array(shift),
            "closes",
            SchemaBuilder.map(Schema.STRING_SCHEMA, time));
    Date early = new Date(Duration.parse("PT9H30M0.5S").toMillis());
    List<Struct> shifts =
        List.of(new Struct(shift).put("n", 1).put("opens", early), new Struct(shift).put("n", 2));
    KafkaServer.shared().send(shops.change("c", 1, List.of(), Map.of()));
    KafkaServer.shared().send(shops.change("c", 2, shifts, Map.of("mon", early)));
    mirror.catchUp();
    KafkaServer.shared().send(shops.change("u", 1, shifts, Map.of("sun", new Date(0))));
    KafkaServer.shared().send(shops.change("d", 2));
    mirror.catchUp();

    assertThat(session(mirror).query("SELECT * FROM lake.t"))
        .containsExactly(
            List.of("1", "[[1, 09:30:00.500000], [2, null]]", "[sun=00:00:00.000000]"));
    new InProcessCommands(mirror).expect(0, "verify");
  }

  private static SparkServer.Session session(TestPipeline mirror) {
    return SparkServer.shared()
        .session((String) mirror.sinkKeys.get("uri"), (String) mirror.sinkKeys.get("warehouse"));
  }

  private static void create(TestPipeline mirror, String table, String expression) {
    String columns =
        IntStream.range(0, SAMPLES.size())
            .mapToObj(
                at ->
                    expression.formatted(SAMPLES.get(at).written(), SAMPLES.get(at).type())
                        + " AS c"
                        + at)
            .collect(Collectors.joining(", "));
    mirror.source.execute(
        "CREATE TABLE %s AS SELECT id, 'copied'::text AS note, %s FROM generate_series(1, 4) id"
            .formatted(table, columns),
        "ALTER TABLE " + table + " ADD PRIMARY KEY (id)");
  }

  private static List<List<String>> expected(String form) {
    List<String> values = SAMPLES.stream().map(sample -> form.formatted(sample.read())).toList();
    return List.of(
        row("1", "copied", values),
        row("2", "updated", values),
        row("5", "copied", values),
        row("6", "nulls", Collections.nCopies(values.size(), null)));
  }

  private static List<String> row(String id, String note, List<String> values) {
    return Stream.concat(Stream.of(id, note), values.stream()).toList();
  }

  @Test
  void twoTablesAreJoinedAtOneConsistentTag() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.sinkKeys.put("consistentTags", Map.of("every", "1s"));
      for (String table : List.of("checking", "savings")) {
        mirror.source.execute(
            "CREATE TABLE " + table + " (id int PRIMARY KEY, balance int)",
            "INSERT INTO " + table + " VALUES (1, 50)");
        mirror.table(table, "primaryKey: [id]");
      }
      mirror.catchUp();
      mirror.source.execute("UPDATE checking SET balance = 0");
      mirror.sinkKeys.remove("consistentTags");
      mirror.catchUp();

      SparkServer.Session spark = session(mirror);
      String tag =
          spark
              .query(
                  "SELECT max(name) FROM lake.checking.refs JOIN lake.savings.refs USING (name) WHERE name LIKE 'at%'")
              .get(0)
              .get(0);
      String join =
          """
      SELECT id, c.balance + s.balance AS total
      FROM lake.checking VERSION AS OF '%1$s' c
      JOIN lake.savings VERSION AS OF '%1$s' s USING (id)
      """;
      assertThat(spark.query(join.formatted(tag))).containsExactly(List.of("1", "100"));
    }
  }
}
