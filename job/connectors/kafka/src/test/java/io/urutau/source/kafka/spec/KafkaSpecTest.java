package io.urutau.source.kafka.spec;

import static io.urutau.testing.specs.SourceSpecs.compile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.urutau.config.SpecException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.Secret;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TlsFiles;
import io.urutau.plan.WriteMode;
import io.urutau.spec.PlanPrinter;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaSpecTest {
  private static String kafka(String source, String table) {
    return "{pipeline: p, source: {kind: kafka, %s}, sink: {uri: 'http://c', namespace: lake}, tables: [{source: db.shop.orders, %s}]}"
        .formatted(source.contains("uri:") ? source : "uri: k, " + source, table);
  }

  @Test
  void aTopicIsOneNameAndItsTargetIsTheLastPart() {
    PipelinePlan plan =
        compile(
            kafka(
                "uri: 'a:1, [::1]', kafka: {tls: {}, sasl: {mechanism: SCRAM-sha-256, username: u, password: hunter}}, snapshotMode: none",
                "writeMode: append"));

    assertThat(plan.routes().get(0).source()).isEqualTo(TableName.topic("db.shop.orders"));
    assertThat(plan.routes().get(0).target()).hasToString("lake.orders");
    assertThat(plan.routes().get(0).policies().bootstrap())
        .isEqualTo(TablePolicies.Bootstrap.SNAPSHOT);
    assertThat(plan.source().settings(KafkaSettings.class))
        .isEqualTo(
            new KafkaSettings(
                List.of("a:1", "[::1]:9092"),
                new TlsFiles(null, null, null, true),
                new KafkaSettings.Sasl("SCRAM-SHA-256", "u", new Secret("hunter")),
                KafkaSettings.MessageFormat.DEBEZIUM,
                null,
                KafkaSettings.OnDecodeError.FAIL));
    assertThat(PlanPrinter.print(plan) + plan).doesNotContain("hunter");
  }

  @Test
  void anIdentityOfPartitionAndOffsetNeedsNoKey() {
    String table =
        "writeMode: append-idempotent, metadata: [{from: shard, as: p}, {from: sequence, as: o}, {from: msg_key, as: k}], identity: ";

    assertThat(compile(kafka("format: raw", table + "[p, o]")).routes().get(0).writeMode())
        .isEqualTo(WriteMode.APPEND);
    assertThat(compile(kafka("format: raw", table + "[k]")).routes().get(0).primaryKey())
        .containsExactly("k");
    assertThat(problems(kafka("format: raw", table + "[o]")))
        .singleElement()
        .asString()
        .contains("would take different messages for one");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      uri: 'u:hunter@k:1'                        | writeMode: append | source.uri: must be host:port
      format: raw                                | primaryKey: payload | source.partitionedByPrimaryKey: must be true
      format: avro                               | writeMode: append | source.schemaRegistry: required when source.format is avro
      format: avro, schemaRegistry: 'http://u:hunter@r' | writeMode: append | source.schemaRegistry: cannot hold a login
      schemaRegistry: 'http://r'                 | writeMode: append | source.schemaRegistry: has no effect unless source.format is avro
      kafka: {tls: {cert: a}}                    | writeMode: append | source.kafka.tls.key: cert and key go together
      partitionedByPrimaryKey: true              | primaryKey: id, columns: {n: int32} | primaryKey: must be among the table's columns: n
      format: raw | writeMode: append, columns: {n: {type: int32, list: bool}} | columns.n: needs exactly one of type, struct, list and map
      format: raw | writeMode: append, columns: {n: {struct: {m: int}}}         | columns.n.struct.m: must be decimal(p,s), bool
      format: raw | writeMode: append, columns: {n: {type: bool, encoding: days}} | columns.n.encoding: must be base64 for a decimal
      format: raw | writeMode: append-idempotent                                 | identity: required when writeMode is append-idempotent
      format: raw | writeMode: append, enrich: [{table: r, source: {query: q}, on: {a: b}, select: c}] | enrich[0].source.uri: required when source.kind is kafka
      """)
  void refusesOfKafka(String source, String table, String problem) {
    assertThat(problems(kafka(source, table)))
        .singleElement()
        .asString()
        .contains(problem)
        .doesNotContain("hunter");
  }

  private static List<String> problems(String yaml) {
    return assertThrows(SpecException.class, () -> compile(yaml)).problems();
  }
}
