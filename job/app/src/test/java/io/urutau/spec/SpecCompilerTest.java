package io.urutau.spec;

import static io.urutau.spec.SampleSpecs.compile;
import static io.urutau.spec.SampleSpecs.problems;
import static io.urutau.spec.SampleSpecs.sink;
import static io.urutau.spec.SampleSpecs.source;
import static io.urutau.spec.SampleSpecs.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.PipelinePlan;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The compiler with the built-in connectors. Its tests that need none are in its own module. */
class SpecCompilerTest {
  @Test
  void reportsEveryProblemAtOnceInTheOrderOfTheFile() {
    String yaml =
        """
        pipeline: shop
        source:
          kind: bogus
          uri: bogus://db
        sink:
          uri: http://catalog
          namespace: lake
          commitMode: fast
        tables:
          - source: public.orders
            primaryKeys: [id]
            createIfNotExists: maybe
        commitInterval: 10
        """;

    assertThat(problems(yaml))
        .containsExactly(
            "driver: unknown source kind \"bogus\" (registered: [kafka mysql postgres]) (line 3)",
            "spec: sink.commitMode: has no effect unless sink.type is couchbase; remove it (line 8)",
            "spec: tables[0].primaryKey: required when writeMode is upsert (line 10)",
            "spec: tables[0].primaryKeys: unknown key; the nearest known key is \"primaryKey\" (line 11)",
            "spec: tables[0].createIfNotExists: must be true or false (line 12)",
            "spec: commitInterval: must be a duration of 1ms or more, such as 500ms, 10s, 1h30m or 7d (line 13)");
  }

  @Test
  void namesWhatIsMissing() {
    assertThat(problems("source: {}\nsink: {}"))
        .containsExactly(
            "spec: pipeline: required: the name of the pipeline (line 1)",
            "spec: source.kind: required: the kind of source (line 1)",
            "spec: tables: required: the tables to mirror (line 1)",
            "spec: source.uri: required: the server and the login, here or in URUTAU_SOURCE_URI (line 1)",
            "spec: sink.uri: required: the catalog, here or in URUTAU_SINK_URI (line 2)");
  }

  @ParameterizedTest
  @CsvSource({
    "slot_name, slotName",
    "slot, slotName",
    "url, uri",
    "Kind, kind",
    "pubilcation, publication"
  })
  void suggestsTheNearestKey(String typed, String meant) {
    assertThat(problems(source(typed + ": x")))
        .containsExactly(
            "spec: source.%s: unknown key; the nearest known key is \"%s\" (line 6)"
                .formatted(typed, meant));
  }

  @Test
  void listsTheDriversBesideAnUnknownOne() {
    assertThat(problems(sink("type: delta").replace("kind: postgres", "kind: bogus")))
        .containsExactly(
            "driver: unknown source kind \"bogus\" (registered: [kafka mysql postgres]) (line 3)",
            "driver: unknown sink type \"delta\" (registered: [clickhouse couchbase iceberg+glue iceberg+hive iceberg+jdbc iceberg+rest]) (line 9)");
  }

  @Test
  void aPlanSurvivesSerializationAndPrintsNoSecret() throws Exception {
    PipelinePlan plan =
        compile(
            sink("clientSecret: hunter", "properties: {token: hunter}")
                .replace("db/shop", "db/shop?sslpassword=hunter")
                .replace("//catalog", "//catalog?key=hunter"));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream output = new ObjectOutputStream(bytes)) {
      output.writeObject(plan);
    }

    assertThat(new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject())
        .isEqualTo(plan);
    assertThat(plan + PlanPrinter.print(plan)).doesNotContain("hunter");
  }

  @Test
  void printsTheJobGraph() {
    String yaml =
        table("partitionBy: [day(at), bucket(8, id)]", "workers: {number: 2}")
            + "  - {source: public.clicks, writeMode: append, createIfNotExists: false}\n"
            + "commitInterval: 90s";

    assertThat(PlanPrinter.print(compile(yaml)))
        .isEqualTo(
            """
            pipeline shop

            source postgres ann@db:5432/shop
              log reader       slot shop
              commits          every 1m30s, between transactions
              chunk readers    the first copy of 2 tables
               |
               v
            route public.orders -> lake.orders
              write mode       upsert by id
              partitioned by   day(at), bucket(8, id)
              writers          shop-lake.orders-0
                               shop-lake.orders-1
              committer        commits to lake.orders, created if missing
              maintenance      compaction every 5m: 5 files or more, up to 512Mi; deleted rows within 7d
                               snapshot expiry every 10m: after 7d, all but the last 1; only if Urutau created the table

            route public.clicks -> lake.clicks
              write mode       append
              writer           shop-lake.clicks-0
              committer        commits to lake.clicks, which must exist
              maintenance      compaction every 5m: 5 files or more, up to 512Mi; deleted rows within 7d
                               snapshot expiry every 10m: after 7d, all but the last 1; only if Urutau created the table
               |
               v
            sink iceberg+rest http://catalog
              new tables       format version 2
              data files       Parquet, about 512Mi at most
              metadata         4Mi at most
              pipeline record  in namespace lake
            """);
  }
}
