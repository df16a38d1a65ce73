package io.urutau.sink.iceberg;

import java.util.function.Consumer;
import java.util.Objects;
import io.urutau.row.Row;
import io.urutau.lake.Draft;
import io.urutau.lake.Lake;
import io.urutau.lake.TableHandle;
import io.urutau.plan.Route;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.row.TableSchema;
import io.urutau.sink.Found;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** One pipeline's tables in one catalog. */
final class IcebergSink implements Sink {
  private static final String DATA_FILE_PREFIX = "rows-";

  private final String pipeline;
  private final SinkPlan plan;
  private final Path scratch;
  private final Lake lake;
  private final RecordTable record;
  private final Map<Route, Writable> writables = new ConcurrentHashMap<>();

  IcebergSink(String pipeline, SinkPlan plan, Path scratch) {
    this.pipeline = pipeline;
    this.plan = plan;
    this.scratch = scratch;
    this.lake = new Lake(plan);
    this.record = new RecordTable(lake, plan.namespace(), pipeline);
  }

  @Override
  public Optional<PipelineRecord> record() {
    return record.read();
  }

  @Override
  public void replaceRecord(@Nullable PipelineRecord expected, PipelineRecord next) {
    record.replace(Optional.ofNullable(expected), next);
  }

  @Override
  public Found find(Route route) {
    return ours(route).<Found>map(Found.Ours::new).orElseGet(Found.Nothing::new);
  }

  private Optional<StoredTable> ours(Route route) {
    TableName name = route.target();
    return load(name)
        .flatMap(
            table -> {
              TableMetadata metadata = table.operations().current();
              Optional<Standing> standing =
                  lake.call(name, () -> Standing.read(pipeline, name, metadata));
              lake.read(name, () -> audit(name, table, standing))
                  .ifPresent(
                      ours ->
                          lake.call(
                              name,
                              () -> {
                                Audit.checkRows(name, table, ours);
                                return ours;
                              }));
              return standing.map(found -> Standing.stored(found.state(), metadata));
            });
  }

  @Override
  public void check(Route route, TableSchema schema) {
    TableName name = route.target();
    Optional<BaseTable> table = load(name);
    lake.read(
        name,
        () -> {
          if (table.isEmpty()) {
            return TableSetup.plan(plan, route, schema);
          }
          Draft draft = Draft.detached(table.get().operations().current());
          Optional<Standing> standing = Standing.read(pipeline, name, draft.current());
          if (standing.isEmpty()) {
            Audit.requireUnused(name, table.get());
          }
          TableSetup.prepare(draft, route, schema, standing);
          return draft.current();
        });
  }

  @Override
  public StoredTable beginCopy(Route route, @Nullable TableState expected, TableState next) {
    TableName name = route.target();
    return lake.call(
        name,
        () -> {
          TableHandle handle = new TableHandle(lake, name);
          if (expected == null && handle.refresh().isEmpty()) {
            TableMetadata planned = TableSetup.plan(plan, route, next.followed().schema());
            lake.create(name, planned.schema(), planned.spec(), TableSetup.properties(plan));
          }
          TableMetadata landed =
              CompareAndSet.apply(
                  handle,
                  metadata -> Standing.read(pipeline, name, metadata).map(Standing::state),
                  Optional.ofNullable(expected),
                  next,
                  SinkCodes.MOVED,
                  draft -> {
                    Optional<Standing> standing = Standing.read(pipeline, name, draft.current());
                    audit(name, draft.table(), standing)
                        .ifPresent(ours -> Audit.checkRows(name, draft.table(), ours));
                    TableSetup.beginCopy(draft, route, standing, next);
                  });
          return Standing.stored(next, landed);
        });
  }

  @Override
  public TableWriter openWriter(Route route, TableState state) {
    TableSchema rows = state.followed().schema();
    Writable writable = writables.get(route);
    if (writable == null
        || !writable.author().equals(state.author())
        || !writable.layout().fields().rows().equals(rows)) {
      writable = lake.read(route.target(), () -> writable(route, state));
      writables.put(route, writable);
    }
    return new IcebergWriter(lake, writable.tableUuid(), writable.layout(), scratch);
  }

  @Override
  public TableCommitter openCommitter(Route route, TableState state) {
    return new IcebergCommitter(lake, route, state, scratch);
  }

  @Override
  public void scan(Route route, StoredTable stored, Consumer<Row> rows) {
    TableName name = route.target();
    BaseTable table = load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    long snapshot = Long.parseLong(Objects.requireNonNull(stored.snapshot()));
    TableSchema schema = Objects.requireNonNull(stored.state().shown()).schema();
    lake.call(
        name,
        () -> {
          Scan.read(table, snapshot, Fields.match(name, schema, table.schema()), rows);
          return table;
        });
  }

  @Override
  public Size size(Route route) {
    Optional<BaseTable> table = load(route.target());
    return lake.call(
        route.target(),
        () ->
            table
                .map(found -> size(route.target(), found.operations().current()))
                .orElse(new Size(0, 0, 0)));
  }

  @Override
  public void close() {
    lake.close();
  }

  private Optional<BaseTable> load(TableName name) {
    return lake.read(name, () -> lake.load(name));
  }

  private Size size(TableName name, TableMetadata metadata) {
    Snapshot head = metadata.currentSnapshot();
    Map<String, String> totals = head == null ? Map.of() : head.summary();
    return new Size(
        Standing.read(pipeline, name, metadata)
            .map(standing -> standing.anchor().rows())
            .orElse(0L),
        PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_DATA_FILES_PROP, 0)
            + PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_DELETE_FILES_PROP, 0),
        PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_FILE_SIZE_PROP, 0));
  }

  /**
   * Writes with the partitioning that the next commit will give the table, if that is a new one.
   */
  private Writable writable(Route route, TableState state) {
    TableName name = route.target();
    BaseTable table = lake.load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    Draft draft = Draft.detached(table.operations().current());
    Standing standing =
        Standing.read(pipeline, name, draft.current())
            .orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    Fields fields =
        TableSetup.prepare(draft, route, state.followed().schema(), Optional.of(standing));
    return new Writable(
        state.author(),
        draft.current().uuid(),
        Layout.of(table, fields, draft.current().spec(), DATA_FILE_PREFIX, plan.targetFileSize()));
  }

  private static Optional<Anchor.Shown> audit(
      TableName name, Table table, Optional<Standing> standing) {
    if (standing.isEmpty()) {
      Audit.requireUnused(name, table);
    }
    return standing.flatMap(found -> Audit.checkHistory(name, table, found));
  }

  /** How to write a table, for as long as its states have one author. */
  private record Writable(String author, String tableUuid, Layout layout) {}
}
