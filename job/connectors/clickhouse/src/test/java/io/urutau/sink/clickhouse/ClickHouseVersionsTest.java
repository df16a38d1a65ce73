package io.urutau.sink.clickhouse;

import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.SinkPlan;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.SinkTestBase;
import io.urutau.sink.TestRows;
import io.urutau.testing.servers.ClickHouseServer;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Servers older than the one that the other tests use. That engine claims their number and hides
 * what they lack.
 */
class ClickHouseVersionsTest extends SinkTestBase {
  private static final List<String> NEWER_THAN_24_8 =
      List.of(
          "deduplicate_insert",
          "deduplicate_insert_select",
          "use_skip_indexes_if_final_exact_mode",
          "use_strict_insert_block_limits");

  private final ClickHouseServer server = ClickHouseServer.shared();

  private SinkPlan plan;

  @Override
  protected SinkPlan plan() {
    return plan;
  }

  @Test
  void theOldestVersionGetsNoSettingThatItLacks() {
    String uri = server.newAccountOfVersion("24.8.14.39", NEWER_THAN_24_8, Map.of());
    try (SinkHarness run = run(uri, server.newDatabase(), TestRows.ID_AND_TEXT)) {
      run.copy(List.of(row(1L, "a"), row(2L, "b")));
      run.change(List.of(row(1L, TestRows.UNCHANGED), row(3L, "c")), List.of(row(2L)));
      assertThat(run.scan()).containsExactlyInAnyOrder(row(1L, "a"), row(3L, "c"));
    }
  }

  @Test
  void noCommonSettingIsNewerThanTheOldestVersion() {
    List<String> added =
        server.query(
            """
        SELECT DISTINCT change.name FROM system.settings_changes ARRAY JOIN changes AS change
        WHERE arrayMap(part -> toUInt32(part), splitByChar('.', version)) > [24, 8]
          AND change.reason ILIKE '%new setting%'
        """);
    assertThat(added)
        .contains("deduplicate_insert_select")
        .doesNotContainAnyElementsOf(StatementSettings.COMMON.keySet());
  }

  @Test
  void anOlderVersionAndTheCloudAreRefused() {
    Map.of(
            server.newAccountOfVersion("24.7.6.8", NEWER_THAN_24_8, Map.of()),
                "is version 24.7.6.8",
            server.newAccountOfVersion(
                    "23.8.1.1", List.of("ignore_drop_queries_probability"), Map.of()),
                "lacks a setting",
            server.newAccount(Map.of("cloud_mode", "1"), false), "is ClickHouse Cloud")
        .forEach(
            (uri, reason) -> {
              try (SinkHarness run = run(uri, server.newDatabase(), TestRows.ID_AND_TEXT)) {
                assertThat(
                        SinkHarness.failure(ClickHouseCodes.UNSUPPORTED_SERVER, run.sink::record))
                    .contains(reason, "24.8 or newer");
              }
            });
  }

  @Test
  void aVersionThatIgnoresTheTokenGetsNoState() {
    String uri =
        server.newAccountOfVersion(
            "25.12.1.649", NEWER_THAN_24_8, Map.of("deduplicate_insert_select", "disable"));
    try (SinkHarness run = run(uri, server.newDatabase(), TestRows.ID_AND_TEXT)) {
      SinkHarness.failure(ClickHouseCodes.TOKEN_IGNORED, run::beginCopy);
      assertThat(run.look().state()).isNull();
    }
  }

  @Test
  void aDatabaseThatCannotExchangeTablesIsRefusedBeforeTheCopy() {
    String database = server.newDatabase();
    String permitted = server.newAccount(Map.of("allow_deprecated_database_ordinary", "1"), false);
    try (ClickHouseClient client = new ClickHouseClient(DatabaseUri.parse(permitted))) {
      client.execute("CREATE DATABASE " + database + " ENGINE = Ordinary");
    }
    try (SinkHarness run = run(server.uri(), database, TestRows.ID_AND_TEXT)) {
      assertThat(SinkHarness.failure(ClickHouseCodes.NO_EXCHANGE, run::beginCopy))
          .contains(database, "Atomic");
    }
    assertThat(server.query("SHOW TABLES FROM " + database)).containsExactly("_urutau_state");
  }

  @Test
  void anOlderServerGetsOnlyTheYearsThatItShows() {
    String uri = server.newAccountOfVersion("26.5.1.1", List.of(), Map.of());
    TableSchema schema =
        TestRows.schema(
            column(1, "id", Kind.LONG),
            column(2, "day", Kind.DATE),
            column(3, "at", Kind.TIMESTAMP));
    LocalDateTime first = LocalDateTime.parse("1900-01-01T00:00:00");
    LocalDateTime last = LocalDateTime.parse("2299-12-31T23:59:59.999999");
    try (SinkHarness run = run(uri, server.newDatabase(), schema)) {
      run.copy(List.of(row(1L, first.toLocalDate(), first)));
      run.change(List.of(row(2L, last.toLocalDate(), last)), List.of());

      for (LocalDateTime beyond : List.of(first.minusNanos(1000), last.plusNanos(1000))) {
        assertThat(
                SinkHarness.failure(
                    ClickHouseCodes.YEAR_OUT_OF_RANGE,
                    () -> run.change(List.of(row(3L, beyond.toLocalDate(), null)), List.of())))
            .contains("column day");
        assertThat(
                SinkHarness.failure(
                    ClickHouseCodes.YEAR_OUT_OF_RANGE,
                    () -> run.change(List.of(row(3L, null, beyond)), List.of())))
            .contains("column at");
      }
      assertThat(
              server.query(
                  "SELECT day, at FROM "
                      + ClickHouseQuoting.name(run.route.target())
                      + " FINAL ORDER BY id"))
          .containsExactly(
              "1900-01-01\t1900-01-01 00:00:00.000000", "2299-12-31\t2299-12-31 23:59:59.999999");
    }
  }

  private SinkHarness run(String uri, String database, TableSchema schema) {
    plan = new SinkPlan("clickhouse", database, new ClickHouseSettings(DatabaseUri.parse(uri)));
    return run(schema);
  }
}
