package io.urutau.spec;

import static io.urutau.spec.SampleSpecs.POSTGRES;
import static io.urutau.spec.SampleSpecs.compile;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.config.ListType;
import io.urutau.config.MappingType;
import io.urutau.config.ValueType;
import io.urutau.lake.LakeSettings;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.plan.Secret;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableInput;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.plan.WildcardRules;
import io.urutau.plan.WriteMode;
import io.urutau.source.postgres.spec.PostgresSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Pins every default of the spec, since a changed one changes the pipelines that users already run.
 */
class DefaultsTest {
  @Test
  void theseAreAllKeysThatHaveADefault() {
    assertThat(defaults("", new PipelineSchema(SampleSpecs.DRIVERS).root()))
        .containsExactlyInAnyOrderElementsOf(
            """
            commitInterval: 10s
            onTableError: isolate
            source.snapshotMode: initial
            source.maxHeldLog: 10Gi
            source.replicaIdentity: auto
            source.postgres.port: 5432
            source.postgres.replicaIdentity: auto
            source.postgres.discover: false
            source.postgres.ssh.port: 22
            source.postgres.cdc.plugin: pgoutput
            source.format: debezium
            source.partitionedByPrimaryKey: false
            source.onDecodeError: fail
            source.auth: password
            source.kafka.tls.insecureSkipVerify: false
            source.schemaRegistryAuth.insecureSkipVerify: false
            sink.type: iceberg+rest
            sink.consistentTags.keep: 48
            sink.commitMode: fast
            sink.deleteMode: positional
            sink.evolveSchema: true
            sink.defaults.writeMode: upsert
            sink.defaults.targetFileSize: 512Mi
            sink.maintenance.enabled: true
            sink.maintenance.compaction.interval: 5m
            sink.maintenance.compaction.minInputFiles: 5
            sink.maintenance.compaction.purgeAfter: 7d
            sink.maintenance.snapshotExpiry.interval: 10m
            sink.maintenance.snapshotExpiry.retainLast: 1
            sink.maintenance.snapshotExpiry.maxAge: 7d
            sink.maintenance.orphanCleanup.interval: 1h
            sink.maintenance.orphanCleanup.olderThan: 72h
            tables.createIfNotExists: true
            tables.workers.number: 1
            tables.onDelete: record
            tables.filterImmutable: false
            tables.onBadValue: fail
            tables.recopy: auto
            tables.cascades: repair
            tables.bootstrap.mode: snapshot
            tables.bootstrap.startAt: current
            tables.mode: cdc
            tables.lateWindow: 5m
            tables.enrich.joinType: left
            tables.enrich.refresh: 5m
            tables.enrich.maxRows: 1000000
            tables.enrich.onColdStart: buffer
            """
                .lines()
                .toList());
  }

  @Test
  void theSmallestSpecCompilesToThem() {
    assertThat(compile(POSTGRES))
        .isEqualTo(
            new PipelinePlan(
                "shop",
                new SourcePlan(
                    "postgres",
                    new PostgresSettings(
                        new DatabaseUri("db", 5432, "shop", "ann", new Secret("hunter"), Map.of()),
                        "shop",
                        null)),
                new SinkPlan(
                    "iceberg+rest",
                    "lake",
                    new LakeSettings(
                        "iceberg+rest",
                        new Secret("http://catalog"),
                        "lake",
                        null,
                        null,
                        null,
                        null,
                        Map.of(),
                        Map.of(),
                        2,
                        512L << 20)),
                List.of(
                    new TableRoute(
                        new TableName("public", "orders"),
                        new TableName("lake", "orders"),
                        WriteMode.UPSERT,
                        List.of("id"),
                        List.of(),
                        true,
                        1,
                        new TableSelection(List.of(), List.of(), null, Map.of(), false, null),
                        List.of(),
                        new TablePolicies(
                            true,
                            true,
                            false,
                            true,
                            TablePolicies.OnTruncate.PROPAGATE,
                            TablePolicies.Bootstrap.SNAPSHOT,
                            null,
                            false,
                            List.of(
                                new MaintenanceTask.Compaction(
                                    Duration.ofMinutes(5), 512L << 20, 5, Duration.ofDays(7)),
                                new MaintenanceTask.Expiry(
                                    Duration.ofMinutes(10), 1, Duration.ofDays(7), true)),
                            TablePolicies.DeadLetters.NONE,
                            new ReaderLimits(
                                Map.of(
                                    TableFeature.TIME_TYPE,
                                    "spark",
                                    TableFeature.FORMAT_3,
                                    "trino",
                                    TableFeature.EQUALITY_DELETES,
                                    "pyiceberg"),
                                false)),
                        new TableInput(List.of(), null, List.of()))),
                Duration.ofSeconds(10),
                WildcardRules.NONE));
  }

  @Test
  void anAppendTableIgnoresATruncation() {
    assertThat(
            compile(SampleSpecs.table("writeMode: append")).routes().get(0).policies().onTruncate())
        .isEqualTo(TablePolicies.OnTruncate.IGNORE);
  }

  /** A table's {@code maintenance} is left out, because it has the very keys of the sink's. */
  private static Stream<String> defaults(String prefix, MappingType mapping) {
    return mapping.keys().stream()
        .filter(key -> !(prefix + key.name()).equals("tables.maintenance"))
        .flatMap(
            key -> {
              ValueType<?> type = key.type() instanceof ListType<?> list ? list.item() : key.type();
              return type instanceof MappingType nested
                  ? defaults(prefix + key.name() + ".", nested)
                  : Stream.ofNullable(key.defaultValue())
                      .map(value -> prefix + key.name() + ": " + value);
            });
  }
}
