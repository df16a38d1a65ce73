package io.urutau.engine.trial;

import io.urutau.engine.PipelineRun;
import io.urutau.error.UrutauException;
import io.urutau.plan.PartitionField;
import io.urutau.plan.TableInput;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.source.ChunkPlan;
import io.urutau.source.SourceTable;
import io.urutau.state.CopyState;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Drives one scratch table through a sink as a run would, and reads each commit back. Every method
 * throws a coded error if the destination fails.
 */
final class ScratchTable implements AutoCloseable {
  private static final String ID = "id";
  private static final String AUTHOR = "check";
  private static final long DAY_MICROS = TimeUnit.DAYS.toMicros(1);

  private final Sink sink;
  private final String pipeline;
  private final TableRoute route;
  private TableSchema schema;
  private @Nullable TableState state;
  private @Nullable TableCommitter committer;

  /** The second column's value for each id, as the table should hold them. */
  private Map<Long, String> expected = Map.of();

  /** The table gets a column for each of the transforms, and is partitioned by them. */
  ScratchTable(
      Sink sink,
      String pipeline,
      String namespace,
      boolean keyed,
      boolean equalityDeletes,
      Collection<PartitionField.Transform> transforms) {
    this.sink = sink;
    this.pipeline = pipeline;
    List<Column> columns =
        new ArrayList<>(
            List.of(
                new Column(1, ID, ColumnType.of(ColumnType.Kind.LONG)),
                new Column(2, "note", ColumnType.of(ColumnType.Kind.STRING))));
    List<PartitionField> partitions = new ArrayList<>();
    for (PartitionField.Transform transform : transforms) {
      boolean ofTime = !transform.takesArgument() && transform != PartitionField.Transform.IDENTITY;
      String name = "for_" + transform.name().toLowerCase(Locale.ROOT);
      columns.add(
          new Column(
              columns.size() + 1,
              name,
              ColumnType.of(ofTime ? ColumnType.Kind.TIMESTAMPTZ : ColumnType.Kind.LONG)));
      partitions.add(new PartitionField(transform, transform.takesArgument() ? 2 : 0, name));
    }
    schema = new TableSchema(columns, keyed ? List.of(0) : List.of());
    TableName name = new TableName(namespace, ScratchTables.PREFIX + PipelineRun.newId());
    route =
        new TableRoute(
            name,
            name,
            keyed ? WriteMode.UPSERT : WriteMode.APPEND,
            keyed ? List.of(ID) : List.of(),
            partitions,
            true,
            1,
            TableSelection.ALL,
            List.of(),
            new TablePolicies(
                true,
                false,
                false,
                true,
                TablePolicies.OnTruncate.IGNORE,
                TablePolicies.Bootstrap.SNAPSHOT,
                null,
                equalityDeletes,
                List.of()),
            TableInput.LOG);
  }

  TableRoute route() {
    return route;
  }

  void create() {
    sink.check(route, schema);
    state =
        sink.beginCopy(
                route,
                null,
                new TableState(pipeline, 1, AUTHOR, null, CopyState.begin(contents(1))))
            .state();
  }

  /** Stages a chunk in one commit, and publishes it in the next. */
  void copy() {
    Map<Long, String> rows = Map.of(1L, "copied", 2L, "copied", 3L, "copied");
    byte[] chunk;
    try (TableWriter writer = sink.openChunkWriter(route, state())) {
      rows.forEach((id, note) -> writer.write(row(id, note)));
      chunk = writer.finish();
    }
    CopyState staged =
        CopyState.begin(contents(state().sequence() + 1))
            .withChunk(ChunkPlan.WHOLE, 0, rows.size());
    state =
        committer()
            .commit(new TableCommit(List.of(chunk), List.of(), state().next(AUTHOR, null, staged)))
            .state();
    commit(List.of(), rows);
  }

  void updateAndDelete() {
    change(Map.of(1L, "updated"), Set.of(2L));
  }

  void addColumn() {
    List<Column> columns = new ArrayList<>(schema.columns());
    columns.add(new Column(columns.size() + 1, "added", ColumnType.of(ColumnType.Kind.LONG)));
    schema = new TableSchema(columns, schema.key());
    change(Map.of(4L, "wider"), Set.of());
  }

  /**
   * Commits as a newer run, and then as the run that it replaced. The second commit must be
   * refused.
   */
  void takeOver() {
    TableCommit late =
        new TableCommit(
            List.of(), List.of(), state().next("replaced", contents(state().sequence() + 1), null));
    try (TableCommitter replaced = committer()) {
      committer = null;
      change(Map.of(5L, "newer"), Set.of());
      try {
        replaced.commit(late);
      } catch (UrutauException e) {
        if (!e.is(SinkCodes.MOVED)) {
          throw e;
        }
        readBack();
        return;
      }
    }
    throw SinkCodes.NOT_CARRIED_OUT.error(
        "it should have refused a commit that was based on an older version of " + route.target());
  }

  /** Goes on from whatever a failed attempt has left. */
  void recover() {
    close();
    StoredTable stored = find();
    state = stored.state();
    schema = stored.state().followed().schema();
    expected =
        scan(stored).stream()
            .collect(
                Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, second) -> first));
  }

  @Override
  public void close() {
    if (committer != null) {
      committer.close();
      committer = null;
    }
  }

  private void change(Map<Long, String> written, Set<Long> deleted) {
    Map<Long, String> after = new HashMap<>(expected);
    after.putAll(written);
    after.keySet().removeAll(deleted);
    KeyProjection key = new KeyProjection(schema);
    RowBatch keys = new RowBatch();
    if (schema.hasKey()) {
      Stream.concat(written.keySet().stream(), deleted.stream())
          .forEach(id -> keys.add(key.of(row(id, ""))));
    }
    byte[] files;
    try (TableWriter writer =
        sink.openWriter(route, state().following(contents(state().sequence())))) {
      written.forEach((id, note) -> writer.write(row(id, note)));
      deleted.forEach(id -> writer.delete(key.of(row(id, ""))));
      files = writer.finish();
    }
    commit(List.of(new WrittenSegment(files, keys, new RowBatch(), schema)), after);
  }

  private void commit(List<LogSegment> segments, Map<Long, String> after) {
    state =
        committer()
            .commit(
                new TableCommit(
                    List.of(),
                    segments,
                    state().next(AUTHOR, contents(state().sequence() + 1), null)))
            .state();
    expected = after;
    readBack();
  }

  private void readBack() {
    StoredTable stored = find();
    if (!stored.state().equals(state)) {
      throw SinkCodes.NOT_CARRIED_OUT.error(
          route.target() + " does not have the state that was committed");
    }
    List<Map.Entry<Long, String>> rows = scan(stored);
    if (rows.size() != expected.size() || !rows.containsAll(expected.entrySet())) {
      throw SinkCodes.NOT_CARRIED_OUT.error(
          "%s has the rows %s in place of %s"
              .formatted(route.target(), rows, new TreeMap<>(expected).entrySet()));
    }
  }

  private StoredTable find() {
    TargetLookup found = sink.find(route);
    if (found instanceof TargetLookup.Managed managed) {
      return managed.stored();
    }
    if (found instanceof TargetLookup.ExternallyModified modified) {
      throw modified.refusal();
    }
    throw SinkCodes.NOT_CARRIED_OUT.error(route.target() + " or its state is missing");
  }

  private List<Map.Entry<Long, String>> scan(StoredTable stored) {
    List<Map.Entry<Long, String>> rows = new ArrayList<>();
    sink.scan(route, stored, row -> rows.add(Map.entry(row.longAt(0), row.stringAt(1))));
    return rows;
  }

  /**
   * Each id has other values in the remaining columns, so that the rows go to several partitions.
   */
  private Row row(long id, String note) {
    RowBuilder row = new RowBuilder().begin(schema.columns().size());
    row.setLong(0, id);
    row.setString(1, note);
    for (int field = 2; field < schema.columns().size(); field++) {
      row.setLong(field, id * DAY_MICROS);
    }
    return row.row();
  }

  private TableContents contents(long sequence) {
    String position = Long.toString(sequence);
    return new TableContents(
        new StoredPosition(position, position),
        new SourceTable(route.source(), schema, "{}"),
        route.declaration());
  }

  private TableState state() {
    return Objects.requireNonNull(state);
  }

  private TableCommitter committer() {
    if (committer == null) {
      committer = sink.openCommitter(route, state());
    }
    return committer;
  }

  @SuppressWarnings("ArrayRecordComponent") // None is compared.
  private record WrittenSegment(
      byte[] files, RowBatch keys, RowBatch partialRows, TableSchema schema)
      implements LogSegment {}
}
