package io.urutau.sink.clickhouse;

import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkContract;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.TestRows;
import io.urutau.state.TableState;
import io.urutau.testing.Loopback;
import io.urutau.testing.servers.ClickHouseServer;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.relocated.com.google.common.base.Splitter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClickHouseSinkTest extends SinkContract {
  private static final TableSchema KEYLESS =
      new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());

  private final ClickHouseServer server = ClickHouseServer.shared();
  private final String database = server.newDatabase();
  private String uri = server.uri();

  @Override
  protected SinkPlan plan() {
    return new SinkPlan("clickhouse", database, new ClickHouseSettings(DatabaseUri.parse(uri)));
  }

  @Override
  protected boolean dropTarget(TableName target) {
    server.query("DROP TABLE " + target + " SYNC");
    return true;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "^INSERT INTO \\S+_urutau_state",
        "^INSERT INTO [^]*'table/renamed'",
        "^RENAME TABLE"
      })
  void aRenameThatIsCutOffLeavesTheRowsAndTheStateUnderOneName(String statement) {
    try (SinkHarness old = run(KEYLESS).copy(List.of(row(1L, "kept")));
        SinkHarness renamed = run(KEYLESS, "renamed")) {
      server.loseReplyTo(statement);
      SinkHarness.failure(
          ClickHouseCodes.UNAVAILABLE, () -> old.sink.rename(old.route, renamed.route));
      TableState state = old.state();
      assertThat(Arrays.asList(old.look().state(), renamed.look().state()))
          .containsExactlyInAnyOrder(state, null);
      if (old.state() != null) {
        assertThat(renamed.sink.rename(old.route, renamed.route)).isTrue();
      }
      renamed.resume().change(List.of(row(2L, "added")), List.of());
      assertThat(renamed.scan()).containsExactlyInAnyOrder(row(1L, "kept"), row(2L, "added"));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "^INSERT INTO \\S+_urutau_state",
        "^RENAME TABLE",
        "^EXCHANGE",
        "ADD COLUMN",
        "^INSERT .* AS new"
      })
  void theNextRunCompletesACommitWhereverItWasCutOff(String statement) {
    try (SinkHarness run = run(KEYLESS).copy(List.of(row(0L, "truncated")));
        SinkHarness next = run(KEYLESS)) {
      run.schema =
          new TableSchema(
              List.of(
                  column(1, "id", Kind.LONG),
                  column(2, "text", Kind.STRING),
                  column(3, "n", Kind.INT)),
              List.of());
      List<LogSegment> segments =
          List.of(
              run.segment(List.of(row(1L, "a", 1)), List.of()),
              run.segment(List.of(row(2L, "b", 2)), List.of()));
      run.segment(List.of(row(3L, "never committed", 3)), List.of());
      server.loseReplyTo(statement);
      SinkHarness.failure(
          ClickHouseCodes.UNAVAILABLE,
          () ->
              run.commit(
                  new TableCommit(
                      List.of(),
                      true,
                      segments,
                      List.of(),
                      run.next(List.of(), segments, false).next())));

      next.resume();

      assertThat(select("id, text, n", run)).containsExactly("1\ta\t1", "2\tb\t2");
      assertThat(
              server.query("SELECT count() FROM system.tables WHERE database = '" + database + "'"))
          .containsExactly("2");
    }
  }

  @Test
  void aProfileChangesNoRow() {
    Map<String, String> profile =
        Splitter.on(' ')
            .withKeyValueSeparator('=')
            .split(
                "async_insert=1 wait_for_async_insert=0 use_query_cache=1 limit=1 offset=1 final=1"
                    + " query_cache_system_table_handling=save extremes=1 join_use_nulls=1"
                    + " query_cache_nondeterministic_function_handling=save compatibility=23.8"
                    + " data_type_default_nullable=1 empty_result_for_aggregation_by_empty_set=1"
                    + " aggregate_functions_null_for_empty=1 ignore_drop_queries_probability=1"
                    + " prefer_column_name_to_alias=1 join_default_strictness=ANY"
                    + " enable_named_columns_in_function_tuple=1 additional_result_filter=0");
    uri = server.newAccount(profile, false);
    try (SinkHarness run =
        run(TestRows.ID_AND_TEXT).copy(List.of(row(1L, "a"), row(2L, "b"), row(3L, "c")))) {
      run.change(
          List.of(row(1L, "new"), row(2L, TestRows.UNCHANGED), row(4L, "d")), List.of(row(3L)));

      assertThat(select("id, text", run)).containsExactly("1\tnew", "2\tb", "4\td");
      assertThat(run.resume().scan()).hasSize(3);
    }
  }

  @Test
  void anAppendIsCountedWhetherTheServerLostItsRowsOrItsToken() {
    for (String crash :
        List.of(
            "ALTER TABLE @ DELETE WHERE 1 SETTINGS mutations_sync = 1",
            "ALTER TABLE @ MODIFY SETTING non_replicated_deduplication_window = 0")) {
      try (SinkHarness run = run(KEYLESS).look().copy(List.of())) {
        server.loseReplyTo("^INSERT .* AS new");
        SinkHarness.failure(
            ClickHouseCodes.UNAVAILABLE, () -> run.change(List.of(row(1L, "a")), List.of()));
        server.query(crash.replace("@", ClickHouseQuoting.name(run.route.target())));

        assertThat(run.resume().scan()).as(crash).containsExactly(row(1L, "a"));
      }
    }
  }

  @Test
  void valuesReadInSqlAsTheSourceHadThem() {
    TableSchema schema =
        TestRows.schema(
            column(1, "seq", Kind.UUID),
            new Column(2, "position", ColumnType.decimal(30, 2)),
            column(3, "day", Kind.DATE),
            column(4, "at", Kind.TIMESTAMP),
            column(5, "c1", Kind.TIME));
    UUID key = UUID.fromString("01234567-89ab-cdef-0123-456789abcdef");
    try (SinkHarness run = run(schema).copy(List.of())) {
      run.change(
          List.of(
              row(
                  key,
                  new BigDecimal("-12345678901234567890.05"),
                  LocalDate.parse("9999-12-31"),
                  LocalDateTime.parse("0001-02-03T04:05:06.000007"),
                  LocalTime.NOON)),
          List.of());
      run.change(
          List.of(
              row(
                  key,
                  TestRows.UNCHANGED,
                  TestRows.UNCHANGED,
                  TestRows.UNCHANGED,
                  TestRows.UNCHANGED)),
          List.of());

      assertThat(select("*", run))
          .containsExactly(
              key
                  + "\t-12345678901234567890.05\t9999-12-31\t0001-02-03 04:05:06.000007\t12:00:00.000000\t0/4\t2\t0");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"RENAME COLUMN", "ADD COLUMN", "^INSERT .* AS new"})
  void anAppendTableMakesWayForNewColumnsAndKeepsEveryValue(String cutOffAt) {
    Column id = column(1, "id", Kind.LONG);
    try (SinkHarness run = run(KEYLESS).copy(List.of(row(1L, "first")))) {
      run.schema =
          new TableSchema(
              List.of(id, column(2, "text", Kind.STRING), column(3, "brief", Kind.INT)), List.of());
      LogSegment earlier = run.segment(List.of(row(2L, "second", 7)), List.of());
      run.schema =
          new TableSchema(
              List.of(id, column(4, "text", Kind.INT), column(5, "seq", Kind.STRING)), List.of());
      LogSegment later = run.segment(List.of(row(3L, 8, "theirs")), List.of());
      server.loseReplyTo(cutOffAt);
      SinkHarness.failure(
          ClickHouseCodes.UNAVAILABLE,
          () -> run.commit(run.next(List.of(), List.of(earlier, later), false)));

      run.resume().change(List.of(row(4L, 9, null)), List.of());

      assertThat(select("id, text_old, brief, text, seq, _urutau_seq", run))
          .containsExactly(
              "1\tfirst\t\\N\t\\N\t\\N\t0",
              "2\tsecond\t7\t\\N\t\\N\t1",
              "3\t\\N\t\\N\t8\ttheirs\t2",
              "4\t\\N\t\\N\t9\t\\N\t3");
    }
  }

  @Test
  void anAppendTableKeepsTheLastValuesOfADroppedColumn() {
    try (SinkHarness run = run(KEYLESS).copy(List.of())) {
      LogSegment earlier = run.segment(List.of(row(1L, "last")), List.of());
      run.schema = new TableSchema(List.of(column(1, "id", Kind.LONG)), List.of());
      run.commit(run.next(List.of(), List.of(earlier), false));

      assertThat(select("id, text", run)).containsExactly("1\tlast");
    }
  }

  @Test
  void anUntouchedValueSurvivesAReplayAfterItsOldRowWasMerged() {
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(List.of(row(1L, "copied")))) {
      String table = ClickHouseQuoting.name(run.route.target());
      server.query(
          "ALTER TABLE " + table + " MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1");
      run.change(List.of(row(1L, "newer")), List.of());
      server.loseReplyTo("^INSERT .* AS new");
      SinkHarness.failure(
          ClickHouseCodes.UNAVAILABLE,
          () -> run.change(List.of(row(1L, TestRows.UNCHANGED)), List.of()));
      server.query("ALTER TABLE " + table + " DELETE WHERE seq = 1 SETTINGS mutations_sync = 1");

      assertThat(run.resume().scan()).containsExactly(row(1L, "newer"));
    }
  }

  @Test
  void aRenamedKeyCallsForACopyAndChangesNothing() {
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(List.of(row(1L, "a")))) {
      run.schema = TestRows.schema(column(1, "key", Kind.LONG), column(2, "text", Kind.STRING));
      SinkHarness.failure(SinkCodes.NEEDS_COPY, () -> run.change(List.of(row(2L, "b")), List.of()));
      assertThat(select("id", run)).containsExactly("1");

      run.look().copy(List.of(row(2L, "b")));
      assertThat(select("key", run)).containsExactly("2");
    }
  }

  @Test
  void aTableThatAUserMadeKeepsItsRowsAndItsDesign() {
    try (SinkHarness run = run(TestRows.ID_AND_TEXT)) {
      String table = ClickHouseQuoting.name(run.route.target());
      server.query("CREATE DATABASE " + database);
      server.query(
          "CREATE TABLE "
              + table
              + " (id Int64, text LowCardinality(Nullable(String)), position String, seq UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(seq, is_deleted) PARTITION BY id % 2 ORDER BY id");
      server.query("INSERT INTO " + table + " VALUES (1, 'a', '', 1000, 0), (2, 'b', '', 1000, 0)");
      SinkHarness.failure(SinkCodes.FOREIGN_ROWS, () -> SinkHarness.inspect(run.sink, run.route));
      SinkHarness.failure(
          ClickHouseCodes.INCOMPATIBLE_TABLE, () -> run.sink.check(run.route, KEYLESS));

      run.adopt().change(List.of(row(1L, "new")), List.of());
      assertThat(run.scan()).containsExactlyInAnyOrder(row(1L, "new"), row(2L, "b"));
      run.copy(List.of());
      assertThat(server.query("SHOW CREATE TABLE " + table).get(0))
          .contains("LowCardinality", "PARTITION BY");

      server.query("ALTER TABLE " + table + " DROP COLUMN text");
      assertThat(run.sink.find(run.route)).isInstanceOf(TargetLookup.ExternallyModified.class);
      server.query("DROP TABLE " + table);
      assertThat(run.look().copy(List.of(row(3L, "c"))).scan()).containsExactly(row(3L, "c"));
    }
  }

  @Test
  void aWrongPasswordAndAClosedPortHaveTheirCodes() {
    uri = server.uri().replace(ClickHouseServer.PASSWORD, "wrong-s3cret");
    try (SinkHarness run = run(KEYLESS)) {
      assertThat(SinkHarness.failure(ClickHouseCodes.DENIED, run.sink::record))
          .doesNotContain("s3cret");
    }
    uri = server.uri().replace(":" + server.port(), ":" + Loopback.freePort());
    try (SinkHarness run = run(KEYLESS)) {
      assertThat(SinkHarness.failure(ClickHouseCodes.UNAVAILABLE, run.sink::record))
          .doesNotContain("s3cret");
    }
  }

  private List<String> select(String columns, SinkHarness run) {
    return server.query(
        "SELECT "
            + columns
            + " FROM "
            + ClickHouseQuoting.name(run.route.target())
            + (run.schema.hasKey() ? " FINAL" : "")
            + " ORDER BY 1");
  }
}
