package io.urutau.spec;

import static io.urutau.spec.SampleSpecs.POSTGRES;
import static io.urutau.spec.SampleSpecs.SOURCE_URI;
import static io.urutau.spec.SampleSpecs.compile;
import static io.urutau.spec.SampleSpecs.problems;
import static io.urutau.spec.SampleSpecs.sink;
import static io.urutau.spec.SampleSpecs.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.lake.LakeSettings;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.Secret;
import io.urutau.plan.TagSchedule;
import io.urutau.sink.couchbase.CouchbaseSettings;
import io.urutau.source.postgres.spec.PostgresSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkKeysTest {
  private static String jdbc(String uri, String warehouse) {
    return sink("type: iceberg+jdbc", "warehouse: " + warehouse)
        .replace("http://catalog", "'" + uri + "'");
  }

  @ParameterizedTest
  @CsvSource({
    "jdbc:sqlite:c.db, jdbc:sqlite:/specs/c.db",
    "jdbc:sqlite:../c.db?journal_mode=WAL, jdbc:sqlite:/c.db?journal_mode=WAL",
    "jdbc:sqlite:/var/c.db, jdbc:sqlite:/var/c.db",
    "jdbc:sqlite:file:c.db?mode=rwc, jdbc:sqlite:file:/specs/c.db?mode=rwc",
    "jdbc:postgresql://h/d?password=x, jdbc:postgresql://h/d?password=x"
  })
  void makesASqliteFileAbsolute(String uri, String expected) {
    assertThat(compile(jdbc(uri, "w")).sink().settings(LakeSettings.class).uri().reveal())
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "./my lake/, /specs/my lake",
    "/lake, /lake",
    "file:///lake, file:///lake",
    "s3://b/l, s3://b/l"
  })
  void makesALocalWarehouseAbsolute(String warehouse, String expected) {
    assertThat(
            compile(jdbc("jdbc:sqlite:c", warehouse))
                .sink()
                .settings(LakeSettings.class)
                .warehouse())
        .isEqualTo(expected);
  }

  @Test
  void refusesWhatAHostedCatalogForbids() {
    String tables = sink("warehouse: arn:aws:s3tables:eu-west-1:1:bucket/b", "location: s3://b");
    assertThat(problems(tables.replaceFirst("namespace: \\w+", "namespace: aws_lake")))
        .anyMatch(problem -> problem.contains("sink.location: Amazon S3 Tables chooses where"))
        .anyMatch(
            problem ->
                problem.contains(
                    "sink.namespace: in Amazon S3 Tables, a namespace must not begin with aws"));
    assertThat(problems(sink("location: s3://key:secret@b")))
        .singleElement()
        .asString()
        .contains("sink.location: cannot hold a login");
  }

  @Test
  void leavesTheWarehouseOfARestCatalogAlone() {
    assertThat(
            compile(sink("warehouse: analytics")).sink().settings(LakeSettings.class).warehouse())
        .isEqualTo("analytics");
  }

  @ParameterizedTest
  @CsvSource({
    "jdbc:sqlite::memory:, w, sink.uri: must name a file",
    "jdbc:sqlite:, w, sink.uri: must name a file",
    "http://catalog, w, sink.uri: must start with jdbc:",
    "jdbc:sqlite:c, '', sink.warehouse: required when sink.type is iceberg+jdbc",
    "jdbc:sqlite:c, ~/w, sink.warehouse: ~ is not expanded",
    "jdbc:sqlite:c, file://w, sink.warehouse: must be file:///absolute/folder",
    "jdbc:sqlite:c, s3:/b, sink.warehouse: must be a folder",
    "jdbc:sqlite:c, abfss://lake/w, sink.warehouse: must be abfss://CONTAINER@ACCOUNT",
    "jdbc:sqlite:c, s3://key:sec/ret@b, sink.warehouse: cannot hold a login"
  })
  void refusesLocationsThatCannotWork(String uri, String warehouse, String problem) {
    assertThat(problems(jdbc(uri, warehouse)))
        .singleElement()
        .asString()
        .startsWith("spec: " + problem);
  }

  @Test
  void consistentTagsAreOffUnlessAskedFor() {
    assertThat(compile(POSTGRES).sink().settings(LakeSettings.class).consistentTags()).isNull();
    assertThat(
            compile(sink("consistentTags: {every: 1h}"))
                .sink()
                .settings(LakeSettings.class)
                .consistentTags())
        .isEqualTo(new TagSchedule(Duration.ofHours(1), 48));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{keep: 5} | scope: all | .every: required",
        "{every: 500ms} | scope: all | .every: must be at least 1s",
        "{every: 1h, keep: 1} | scope: all | .keep: must be",
        "{every: 1h} | maxMetadataSize: 64Ki | .keep: at most 32 tags fit in 64Ki",
        "{every: 1h} | properties: {rest.signing-name: s3tables} | : tables in Amazon S3 Tables must not have tags"
      })
  void refusesConsistentTagsThatCannotWork(String tags, String otherKey, String problem) {
    assertThat(problems(sink("consistentTags: " + tags, otherKey)))
        .singleElement()
        .asString()
        .startsWith("spec: sink.consistentTags" + problem);
  }

  @Test
  void checksTheUriOfARestCatalog() {
    assertThat(problems(POSTGRES.replace("http://catalog", "jdbc:sqlite:c")))
        .singleElement()
        .asString()
        .contains("for JDBC, set sink.type to iceberg+jdbc");
    assertThat(problems(POSTGRES.replace("//catalog", "//u:hunter@catalog")))
        .containsExactly(
            "spec: sink.uri: cannot hold a login; credentials have their own keys (line 7)");
  }

  @Test
  void glueNeedsNoUriAndTakesNoOauth() {
    String yaml = sink("warehouse: s3://b").replace("uri: http://catalog", "type: iceberg+glue");
    LakeSettings plan =
        compile(yaml, Map.of("URUTAU_SINK_SCOPE", "all")).sink().settings(LakeSettings.class);

    assertThat(plan.location()).isEqualTo("iceberg+glue");
    assertThat(plan.scope()).isNull();
    assertThat(problems(yaml.replace("tables:", "  scope: all\ntables:")))
        .containsExactly(
            "spec: sink.scope: has no effect unless sink.type is iceberg+rest or couchbase; remove it (line 10)");
  }

  @Test
  void aHiveMetastoreIsNamedByThriftAddresses() {
    String yaml =
        sink("warehouse: abfss://lake@shop.dfs.core.windows.net/w")
            .replace(
                "uri: http://catalog",
                "type: iceberg+hive\n  uri: thrift://a:9083,thrift://b:9083");

    assertThat(compile(yaml).sink().location()).isEqualTo("thrift://a:9083,thrift://b:9083");
    assertThat(problems(yaml.replace("b:9083", "b")))
        .singleElement()
        .asString()
        .startsWith("spec: sink.uri: must be thrift://HOST:PORT");
  }

  @Test
  void aNewTargetCannotMoveThePipelineRecord() {
    String yaml = table("target: z.orders").replace("namespace: lake", "");

    assertThat(compile(yaml).sink().namespace()).isEqualTo("z");
    for (String added :
        List.of(
            "{source: public.b, target: m.b, writeMode: append}",
            "{source: public.*, target: m.*}")) {
      assertThat(problems(yaml + "  - " + added))
          .singleElement()
          .asString()
          .startsWith("spec: sink.namespace: required when targets are in several namespaces")
          .contains("set it to z or,");
    }
  }

  @Test
  void passesPropertiesOn() {
    LakeSettings plan =
        compile(
                sink(
                    "properties: {s3.path-style-access: true, prefix: ''}",
                    "tableProperties: {write.format.default: PARQUET}"))
            .sink()
            .settings(LakeSettings.class);

    assertThat(plan.properties())
        .isEqualTo(Map.of("s3.path-style-access", new Secret("true"), "prefix", new Secret("")));
    assertThat(plan.tableProperties()).isEqualTo(Map.of("write.format.default", "PARQUET"));
  }

  @Test
  void refusesPropertiesThatAreOurs() {
    String yaml =
        sink(
            "tableProperties:",
            "  format-version: 3",
            "  cdc.position: x",
            "  urutau.state: x",
            "  write.format.default: orc",
            "properties:",
            "  warehouse: w",
            "  scope: a",
            "  s3: {endpoint: e}",
            "scope: b");

    assertThat(problems(yaml))
        .containsExactly(
            "spec: sink.tableProperties.format-version: set sink.formatVersion instead (line 10)",
            "spec: sink.tableProperties.cdc.position: cdc.* and urutau.* hold the state of the pipeline; remove it (line 11)",
            "spec: sink.tableProperties.urutau.state: cdc.* and urutau.* hold the state of the pipeline; remove it (line 12)",
            "spec: sink.tableProperties.write.format.default: must be parquet, the only format that is written (line 13)",
            "spec: sink.properties.warehouse: set sink.warehouse instead (line 15)",
            "spec: sink.properties.scope: sink.scope is set too; keep one (line 16)",
            "spec: sink.properties.s3: must be text, not a mapping (line 17)");
  }

  @Test
  void checksTheClientAndTheFormat() {
    assertThat(problems(sink("clientId: me", "formatVersion: 1")))
        .containsExactly(
            "spec: sink.clientSecret: required with clientId, here or in URUTAU_SINK_CLIENT_SECRET (line 6)",
            "spec: sink.formatVersion: must be 2 or 3 (line 10)");
  }

  @Test
  void relativePathsStartAtTheFile(@TempDir Path folder) throws IOException {
    String yaml =
        sink("type: iceberg+jdbc", "warehouse: w").replace("http://catalog", "jdbc:sqlite:c.db");
    LakeSettings plan =
        new SpecCompiler(SampleSpecs.DRIVERS, Map.of())
            .compile(Files.writeString(folder.resolve("p.yaml"), yaml))
            .sink()
            .settings(LakeSettings.class);

    assertThat(plan.location()).isEqualTo("jdbc:sqlite:" + folder.resolve("c.db"));
    assertThat(plan.warehouse()).isEqualTo(folder.resolve("w").toString());
  }

  @Test
  void ownVariablesFillOnlyEmptyKeys() {
    PipelinePlan plan =
        compile(
            sink("scope: mine").replace(SOURCE_URI, "''").replace("  uri: http://catalog\n", ""),
            Map.of(
                "URUTAU_SOURCE_URI", "postgres://bob:${x}@other/db\n",
                "URUTAU_SINK_URI", "https://other",
                "URUTAU_SINK_CLIENT_ID", "id",
                "URUTAU_SINK_CLIENT_SECRET", "secret",
                "URUTAU_SINK_SCOPE", "theirs"));

    assertThat(plan.source().settings(PostgresSettings.class).uri())
        .isEqualTo(DatabaseUri.parse("postgres://bob:${x}@other/db", 5432));
    assertThat(plan.sink().location()).isEqualTo("https://other");
    assertThat(plan.sink().settings(LakeSettings.class).clientId()).isEqualTo("id");
    assertThat(plan.sink().settings(LakeSettings.class).clientSecret())
        .isEqualTo(new Secret("secret"));
    assertThat(plan.sink().settings(LakeSettings.class).scope()).isEqualTo("mine");
    assertThat(
            compile(POSTGRES, Map.of("URUTAU_SINK_SCOPE", "theirs"))
                .sink()
                .settings(LakeSettings.class)
                .scope())
        .isEqualTo("theirs");
  }

  @Test
  void couchbasesTargetsAreInAScopeAndItsNamespaceIsTheBucket() {
    String spec =
        SampleSpecs.sink("type: couchbase", "clientId: u", "clientSecret: p", "commitMode: atomic");
    PipelinePlan plan = compile(spec.replace("http://catalog", "couchbases://a,b?ca=ca.pem"));

    assertThat(plan.routes().get(0).target()).hasToString("_default.orders");
    assertThat(plan.sink().settings(CouchbaseSettings.class).uri())
        .isEqualTo("couchbases://a,b?ca=/specs/ca.pem");
    assertThat(plan.sink().settings(CouchbaseSettings.class).atomic()).isTrue();
    assertThat(problems(spec.replace("http://catalog", "couchbase://u:hunter@a")))
        .singleElement()
        .asString()
        .contains("the login goes in clientId")
        .doesNotContain("hunter");
  }
}
