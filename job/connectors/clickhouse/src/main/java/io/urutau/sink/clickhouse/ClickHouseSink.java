package io.urutau.sink.clickhouse;

import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.RegisterSink;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.clickhouse.ClickHouseTargetState.StagingTable;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The sink that writes one pipeline's tables to one ClickHouse server. */
final class ClickHouseSink extends RegisterSink {
  private static final String LATEST_ROWS =
      " FINAL SETTINGS do_not_merge_across_partitions_select_final = 0";
  private static final Duration COMPLETION_TIMEOUT = Duration.ofSeconds(5);

  private final String pipeline;
  private final ClickHouseClient client;
  private final String database;

  ClickHouseSink(String pipeline, SinkPlan plan) {
    this(
        pipeline,
        new ClickHouseClient(plan.settings(ClickHouseSettings.class).server()),
        plan.namespace());
  }

  private ClickHouseSink(String pipeline, ClickHouseClient client, String database) {
    super(
        pipeline,
        new StateRegisterTable(client, database).register("pipeline/" + pipeline),
        list ->
            new StateRegisterTable(client, database).register("tables/" + list + "/" + pipeline));
    this.pipeline = pipeline;
    this.client = client;
    this.database = database;
  }

  @Override
  public TargetLookup find(TableRoute route) {
    return setup(route).find();
  }

  @Override
  public StoredTable adopt(TableRoute route, TableState next) {
    return setup(route).adopt(next).stored();
  }

  @Override
  public void check(TableRoute route, TableSchema schema) {
    setup(route).check(schema);
  }

  @Override
  public StoredTable beginCopy(TableRoute route, @Nullable TableState expected, TableState next) {
    return setup(route).beginCopy(expected, next).stored();
  }

  @Override
  public void resume(TableRoute route, TableState state, String author) {
    setup(route).resume(state, author);
  }

  @Override
  public Optional<StoredDeclaration> declare(TableRoute route, StoredDeclaration next) {
    return target(route).protocol().declare(next);
  }

  @Override
  public void markSourceDropped(TableRoute route, Instant since) {
    target(route).protocol().markSourceDropped(since);
  }

  @Override
  public boolean addsColumnsToCopies() {
    return true;
  }

  @Override
  public boolean rename(TableRoute from, TableRoute to) {
    return new TargetRename(target(from), target(to)).run();
  }

  @Override
  public TableWriter openWriter(TableRoute route, TableState state) {
    return new ClickHouseSegmentWriter(target(route), state.followed().schema());
  }

  @Override
  public TableWriter openChunkWriter(TableRoute route, TableState state) {
    return new ClickHouseChunkWriter(target(route), state);
  }

  @Override
  public TableCommitter openCommitter(TableRoute route, TableState state) {
    return target(route).protocol().openCommitter(state);
  }

  /** ClickHouse has no snapshots, so the rows may be those of a later commit. */
  @Override
  public void scan(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    ClickHouseTargetState targetState = awaitCompletion(target(route), stored.state());
    ClickHouseTableLayout layout =
        new ClickHouseTableLayout(
            Objects.requireNonNull(stored.state().published()).schema(),
            targetState.systemColumns());
    scan(layout, published(route), rows);
  }

  @Override
  public boolean scansCopies() {
    return true;
  }

  @Override
  public void scanCopy(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    ClickHouseTarget target = target(route);
    ClickHouseTargetState targetState = awaitCompletion(target, stored.state());
    StagingTable staging = Optional.ofNullable(targetState.staging()).orElseThrow(target::moved);
    scan(
        targetState.followedLayout(),
        ClickHouseQuoting.name(target.workTable(staging.table())) + LATEST_ROWS,
        rows);
  }

  private void scan(ClickHouseTableLayout layout, String table, Consumer<Row> rows) {
    String columns =
        ClickHouseQuoting.list(
            layout.slots().stream(), slot -> ClickHouseQuoting.name(slot.name()));
    client.readBinary(
        "SELECT toUInt8(0), " + columns + " FROM " + table,
        answer -> RowBinaryDecoder.readAll(layout.schema(), answer, rows));
  }

  @Override
  public TableSize size(TableRoute route) {
    if (target(route).existing().isEmpty()) {
      return new TableSize(0, 0, 0);
    }
    JsonNode parts =
        client
            .rows(
                "SELECT count(), sum(bytes_on_disk) FROM system.parts WHERE active AND database = %s AND table = %s"
                    .formatted(
                        ClickHouseQuoting.text(route.target().namespace()),
                        ClickHouseQuoting.text(route.target().name())))
            .get(0);
    return new TableSize(
        client.count("SELECT count() FROM " + published(route)),
        parts.get(0).asLong(),
        parts.get(1).asLong());
  }

  @Override
  public Optional<ScratchTables> scratchTables() {
    return Optional.of(new ClickHouseScratchTables(client, pipeline, database));
  }

  @Override
  public void close() {
    client.close();
  }

  private static ClickHouseTargetState awaitCompletion(ClickHouseTarget target, TableState state) {
    return target.protocol().awaitCompletion(state, COMPLETION_TIMEOUT).orElseThrow(target::moved);
  }

  private String published(TableRoute route) {
    boolean replaces =
        target(route)
            .existing()
            .filter(table -> table.engine().contains("ReplacingMergeTree"))
            .isPresent();
    return ClickHouseQuoting.name(route.target()) + (replaces ? LATEST_ROWS : "");
  }

  private ClickHouseTableSetup setup(TableRoute route) {
    return new ClickHouseTableSetup(target(route));
  }

  private ClickHouseTarget target(TableRoute route) {
    return new ClickHouseTarget(client, pipeline, route);
  }
}
