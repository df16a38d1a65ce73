package io.urutau.spec;

import static io.urutau.spec.SampleSpecs.MYSQL;
import static io.urutau.spec.SampleSpecs.POSTGRES;
import static io.urutau.spec.SampleSpecs.SOURCE_URI;
import static io.urutau.spec.SampleSpecs.compile;
import static io.urutau.spec.SampleSpecs.problems;
import static io.urutau.spec.SampleSpecs.source;
import static io.urutau.spec.SampleSpecs.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.config.YamlNode;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.SecretFile;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.source.SourceSpec;
import io.urutau.source.mysql.spec.MySqlSettings;
import io.urutau.source.postgres.spec.PostgresSettings;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceKeysTest {

  private static final String GTIDS = "3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:9";

  @Test
  void readsPostgres() {
    PostgresSettings plan =
        compile(
                source("publication: For Lake")
                    .replace(SOURCE_URI, "postgresql://u@h/d?sslmode=Require&connect_timeout=5"))
            .source()
            .settings(PostgresSettings.class);

    assertThat(plan.publication()).isEqualTo("For Lake");
    assertThat(plan.uri().parameters())
        .isEqualTo(Map.of("sslmode", "require", "connect_timeout", "5"));
  }

  @Test
  void readsMySql() {
    MySqlSettings plan =
        compile(
                MYSQL
                    .replace("# no slot", "serverId: '4294967295'")
                    .replace("db/shop", "db?tls=TRUE&timezone=+05:30"))
            .source()
            .settings(MySqlSettings.class);

    assertThat(plan.serverId()).isEqualTo(4_294_967_295L);
    assertThat(plan.reservesLog()).isFalse();
    assertThat(plan.uri().parameters()).isEqualTo(Map.of("tls", "true", "timezone", "+05:30"));
  }

  @Test
  void eachPipelineGetsItsOwnServerId() {
    assertThat(compile(MYSQL).source().settings(MySqlSettings.class).serverId())
        .isNotEqualTo(
            compile(MYSQL.replace("pipeline: shop", "pipeline: shop2"))
                .source()
                .settings(MySqlSettings.class)
                .serverId());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mysql://u:hunter@h/d                       | must start with postgres:// when source.kind is postgres
          postgres://u:hunter@h                      | names no database
          postgres://u:1/hunter@h/d                  | has a special character that must be percent-encoded
          postgres://u@h/d?password=hunter           | unknown parameter "password" (known: application_name, channel
          postgres://u@h/d?sslpassword=a&hunter=b    | unknown parameter (known:
          postgres://u@h/d?sslmode=hunter            | parameter sslmode must be disable, allow, prefer, require,
          postgres://u@h/d?channel_binding=hunter    | parameter channel_binding must be disable, prefer or require
          postgres://u@h/d?connect_timeout=5s        | parameter connect_timeout must be a whole number
          postgres://u@h/d?sslmode=disable&sslcert=c | parameter sslcert has no effect with sslmode=disable
          """)
  void checksAPostgresUri(String uri, String problem) {
    assertThat(problems(POSTGRES.replace(SOURCE_URI, uri)))
        .singleElement()
        .asString()
        .startsWith("spec: source.uri: " + problem)
        .endsWith("(line 4)")
        .doesNotContain("hunter");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sslmode=require    | unknown parameter "sslmode" (known: ssl-ca, ssl-cert, ssl-key, ssl-server-name,
          tls=required       | parameter tls must be false, true, verify-ca, verify-full or skip-verify
          timezone=Mars      | parameter timezone must be a time zone
          tls=false&ssl-ca=c | parameter ssl-ca has no effect with tls=false
          ssl-cert=c         | parameters ssl-cert and ssl-key go together
          """)
  void checksMySqlParameters(String query, String problem) {
    assertThat(problems(MYSQL.replace("db/shop", "db/shop?" + query)))
        .singleElement()
        .asString()
        .startsWith("spec: source.uri: " + problem);
  }

  @Test
  void aPasswordFileAlsoServesAReplicaWithTheSameUser() {
    String yaml =
        source("passwordFile: /run/secret", "snapshotUri: postgres://u@replica/d")
            .replace(SOURCE_URI, "postgres://u@h/d");
    PostgresSettings plan = compile(yaml).source().settings(PostgresSettings.class);
    assertThat(List.of(plan.uri(), plan.snapshotUri()))
        .extracting(DatabaseUri::passwordSource)
        .containsOnly(new SecretFile("/run/secret", "source.passwordFile"));
    assertThat(
            compile(yaml.replace("u@replica", "other@replica"))
                .source()
                .settings(PostgresSettings.class)
                .snapshotUri()
                .passwordSource())
        .isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    postgres://u:hunter@h/d         | passwordFile: p | ''              | passwordFile: the source's address has a password too
    postgres://u:hunter@h/d         | auth: aws-iam   | ''              | auth: the source's address has a password too
    postgres://u@h/d                | auth: aws-iam   | passwordFile: p | passwordFile: has no effect with auth: aws-iam
    postgres://u@h/d?sslmode=prefer | auth: aws-iam   | ''              | auth: aws-iam needs TLS; remove sslmode=prefer
    """)
  void refusesTwoLoginsAndATokenWithoutTls(
      String uri, String key, String otherKey, String problem) {
    assertThat(problems(source(key, otherKey).replace(SOURCE_URI, uri)))
        .singleElement()
        .asString()
        .startsWith("spec: source." + problem)
        .doesNotContain("hunter");
  }

  @Test
  void checksTheSlotName() {
    assertThat(problems(POSTGRES.replace("slotName: shop", "slotName:")))
        .containsExactly("spec: source.slotName: required when source.kind is postgres (line 5)");
    assertThat(problems(POSTGRES.replace("slotName: shop", "slotName: My-Slot")))
        .containsExactly(
            "spec: source.slotName: must be up to 63 lower-case letters, digits and underscores (line 5)");
    assertThat(problems(POSTGRES.replace("slotName: shop", "slotName: " + "s".repeat(60))))
        .singleElement()
        .asString()
        .contains("characters long, since publications are named after it");
  }

  @Test
  void checksTheServerIdAndThePublication() {
    assertThat(problems(MYSQL.replace("# no slot", "serverId: 0")))
        .containsExactly(
            "spec: source.serverId: must be a whole number from 1 to 4294967295 (line 5)");
    assertThat(problems(source("publication: " + "é".repeat(32))))
        .containsExactly("spec: source.publication: must be at most 63 bytes long (line 6)");
  }

  @Test
  void refusesKeysOfAnotherKind() {
    assertThat(problems(source("serverId: 7", "format: avro")))
        .containsExactly(
            "spec: source.serverId: has no effect unless source.kind is mysql; remove it (line 6)",
            "spec: source.format: has no effect unless source.kind is kafka; remove it (line 7)");
    assertThat(problems(POSTGRES.replace("postgres", "mysql")))
        .containsExactly(
            "spec: source.slotName: has no effect unless source.kind is postgres; remove it (line 5)");
  }

  @Test
  void gathersPoliciesFromAllLevels() {
    String yaml =
        MYSQL
                .replace("# no slot", "onTruncate: fail")
                .replace("tables:", "  evolveSchema: false\ntables:")
            + "    recopy: manual\n    cascades: ignore\n"
            + "    bootstrap: {mode: adopt-verify, startAt: explicit, position: '"
            + GTIDS
            + "'}";

    assertThat(compile(yaml).routes().get(0).policies())
        .isEqualTo(
            new TablePolicies(
                false,
                false,
                false,
                false,
                TablePolicies.OnTruncate.FAIL,
                TablePolicies.Bootstrap.ADOPT_VERIFY,
                GTIDS,
                false,
                MaintenanceTask.defaults(512L << 20),
                TablePolicies.DeadLetters.NONE,
                compile(MYSQL).routes().get(0).policies().readers()));
    assertThat(problems(yaml.replace(GTIDS, "binlog.000003:157")))
        .singleElement()
        .asString()
        .contains("position: must be a GTID set");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          cascades: ignore                               | cascades: has no effect unless source.kind is mysql
          metadata: [{from: shard, as: s}]               | metadata: shard has no effect unless source.kind is kafka
          bootstrap: {mode: adopt, startAt: explicit, position: 17} | bootstrap.position: must be an LSN
          """)
  void refusesATableKeyThatDoesNotFitTheSource(String line, String problem) {
    assertThat(problems(table(line)))
        .singleElement()
        .asString()
        .startsWith("spec: tables[0]." + problem);
  }

  @Test
  void discoverNeedsNoTablesAndSkipsTheServersOwnSchemas() {
    String yaml =
        source("exclude: audit.*", "postgres: {discover: true}").replaceFirst("(?s)tables:.*", "");
    List<String> schemas =
        List.of("public", "sys", "audit", "pg_catalog", "pg_temp_3", "information_schema");

    assertThat(schemas).filteredOn(compile(yaml)::reads).containsExactly("public", "sys");
    assertThat(schemas)
        .filteredOn(compile(yaml.replace("true", "true, schemas: [sys]"))::reads)
        .containsExactly("sys");
    assertThat(schemas)
        .filteredOn(compile(MYSQL + "  - source: '*.*'")::reads)
        .contains("audit")
        .doesNotContain("sys");
    assertThat(
            compile(yaml)
                .match(new DiscoveredTable(new TableName("sys", "a"), List.of("id")))
                .orElseThrow()
                .target())
        .hasToString("lake.a");
    assertThat(problems(yaml.replace("namespace: lake", "")))
        .containsExactly("spec: sink.namespace: required with source.postgres.discover (line 8)");
  }

  @Test
  void refusesExcludeAndSchemasWithoutDiscovery() {
    assertThat(problems(source("exclude: [a.b]", "postgres: {schemas: [a]}")))
        .containsExactly(
            "spec: source.exclude: has no effect without a wildcard or discover; remove it (line 6)",
            "spec: source.postgres.schemas: has no effect unless discover is true; remove it (line 7)");
  }

  @Test
  void thePrintedPlanShowsWildcardsContentsAndPolicies() {
    String yaml =
        source(
                "exclude: tmp_*",
                "snapshotUri: postgres://bob:hunter@replica/shop",
                "onTruncate: fail")
            + "  - {source: shop.*, columnExclude: pin, onBadValue: null}";

    assertThat(PlanPrinter.print(compile(yaml)))
        .doesNotContain("hunter")
        .contains(
            "  chunk readers    the first copy of 1 table and wildcard matches, from bob@replica:5432/shop\n",
            "  excluded         *.tmp_*\n",
            """
        route shop.* -> lake.*
          write mode       upsert by each table's key; without one, append
          contents         without [pin]
          policies         on truncate, fail
                           bad values become null
        """);
  }

  @ParameterizedTest
  @CsvSource({"postgres", "${KIND}"})
  void aPipelineClaimsItsSlotEvenIfItsKindIsAVariable(String kind) {
    YamlNode spec = SpecCompiler.parse(POSTGRES.replace("kind: postgres", "kind: " + kind));

    assertThat(SpecCompiler.checkForDeployment(spec, SampleSpecs.DRIVERS).claim())
        .contains(new SourceSpec.Claim("source.slotName", "shop"));
  }
}
