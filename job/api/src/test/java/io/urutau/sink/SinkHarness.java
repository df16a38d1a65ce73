package io.urutau.sink;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.connector.InstalledDrivers;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.JavaValues;
import io.urutau.row.KeyProjection;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceTable;
import io.urutau.state.CopyState;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** Drives one table through a sink, as a run of the engine does. */
public final class SinkHarness implements AutoCloseable {
  public final Sink sink;
  public TableRoute route;

  /**
   * The schema of the rows that are written next. The next commit or copy gives it to the table.
   */
  public TableSchema schema;

  /** The position that the next state gets. If null, each commit moves the position on by one. */
  public Long at;

  private final String author = UUID.randomUUID().toString();
  private TableState state;
  private TableCommitter committer;

  public SinkHarness(SinkPlan plan, Path folder, TableRoute route, TableSchema schema) {
    this.sink = open("orders", plan, folder);
    this.route = route;
    this.schema = schema;
  }

  public static Sink open(String pipeline, SinkPlan plan, Path folder) {
    return InstalledDrivers.sink(pipeline, plan, folder.resolve("scratch"));
  }

  /** Asserts that the work fails with the code, and returns the message. */
  public static String failure(ErrorCode code, Runnable work) {
    return assertThatThrownBy(work::run)
        .isInstanceOf(UrutauException.class)
        .hasMessageContaining(code.id())
        .actual()
        .getMessage();
  }

  public TableState state() {
    return state;
  }

  /** Takes the table over as a new epoch does, and goes on from its stored state. */
  public SinkHarness resume() {
    look();
    if (state != null) {
      sink.resume(route, state, author);
    }
    return this;
  }

  /** Reads the stored state without taking the table over, as the engine does before a new copy. */
  public SinkHarness look() {
    state = inspect(sink, route).map(StoredTable::state).orElse(null);
    closeCommitter();
    return this;
  }

  /** The published rows, as the sink itself reads them. */
  public List<List<Object>> scan() {
    List<List<Object>> rows = new ArrayList<>();
    StoredTable stored = inspect(sink, route).orElseThrow();
    List<Column> columns = stored.state().published().schema().columns();
    sink.scan(route, stored, row -> rows.add(JavaValues.of(row, columns)));
    return rows;
  }

  /** The rows that the copy would publish now. */
  public List<List<Object>> scanCopy() {
    List<List<Object>> rows = new ArrayList<>();
    StoredTable stored = inspect(sink, route).orElseThrow();
    sink.scanCopy(route, stored, row -> rows.add(JavaValues.of(row, schema.columns())));
    return rows;
  }

  public SinkHarness adopt() {
    sink.check(route, schema);
    state = sink.adopt(route, new TableState("orders", 1, author, contents(), null)).state();
    return this;
  }

  public SinkHarness beginCopy() {
    return begin(CopyState.begin(contents()));
  }

  public SinkHarness beginRepair() {
    return begin(CopyState.beginRepair(contents()));
  }

  private TableContents contents() {
    SourceTable source = new SourceTable(route.source(), schema, "{}");
    return new TableContents(position(), source, schema, "all", true, null);
  }

  private SinkHarness begin(CopyState copy) {
    sink.check(route, schema);
    TableState next =
        state == null
            ? new TableState("orders", 1, author, null, copy)
            : state.next(author, state.published(), copy);
    state = sink.beginCopy(route, state, next).state();
    closeCommitter();
    return this;
  }

  /** Copies the rows and publishes them. */
  public SinkHarness copy(List<List<Object>> rows) {
    beginCopy();
    commit(next(List.of(write(rows)), List.of(), true));
    return this;
  }

  public byte[] write(Collection<List<Object>> rows) {
    try (TableWriter writer = sink.openChunkWriter(route, state.following(contents()))) {
      rows.forEach(row -> writer.write(TestRows.pack(schema, row)));
      return writer.finish();
    }
  }

  public LogSegment segment(Collection<List<Object>> upserted, Collection<List<Object>> deleted) {
    return segment(upserted, deleted, Map.of());
  }

  /**
   * Writes a segment. {@code moved} maps a row that has the old key to the new row, which has
   * unchanged fields.
   */
  public LogSegment segment(
      Collection<List<Object>> upserted,
      Collection<List<Object>> deleted,
      Map<List<Object>, List<Object>> moved) {
    MovedRows movedRows = new MovedRows();
    moved.forEach(
        (old, row) ->
            movedRows.add(
                new KeyProjection(schema).of(TestRows.pack(schema, old)),
                TestRows.pack(schema, row)));
    RowBatch keys = new RowBatch();
    if (schema.hasKey()) {
      KeyProjection key = new KeyProjection(schema);
      Stream.of(upserted, deleted, moved.values())
          .flatMap(Collection::stream)
          .forEach(row -> keys.add(key.of(TestRows.pack(schema, row))));
    }
    RowBatch partial = new RowBatch();
    upserted.stream()
        .filter(row -> row.contains(TestRows.UNCHANGED))
        .forEach(row -> partial.add(TestRows.pack(schema, row)));
    List<List<Object>> whole =
        upserted.stream().filter(row -> !row.contains(TestRows.UNCHANGED)).toList();
    try (TableWriter writer = sink.openWriter(route, state.following(contents()))) {
      whole.forEach(row -> writer.write(TestRows.pack(schema, row)));
      deleted.forEach(
          row -> writer.delete(new KeyProjection(schema).of(TestRows.pack(schema, row))));
      return new Written(writer.finish(), keys, partial, movedRows, schema);
    }
  }

  /** A commit that moves the position on. */
  public TableCommit next(List<byte[]> chunks, List<LogSegment> segments, boolean publish) {
    boolean stages = state.copy() != null && !publish;
    return new TableCommit(
        chunks,
        segments,
        stages
            ? state.next(author, state.published(), state.copy().with(contents()))
            : state.next(author, contents(), null));
  }

  public StoredTable commit(TableCommit commit) {
    if (committer == null) {
      committer = sink.openCommitter(route, state);
    }
    StoredTable stored = committer.commit(commit);
    state = stored.state();
    return stored;
  }

  public StoredTable change(List<List<Object>> upserted, List<List<Object>> deleted) {
    return commit(next(List.of(), List.of(segment(upserted, deleted)), false));
  }

  @Override
  public void close() {
    closeCommitter();
    sink.close();
  }

  private void closeCommitter() {
    if (committer != null) {
      committer.close();
      committer = null;
    }
  }

  private StoredPosition position() {
    long next = Objects.requireNonNullElse(at, state == null ? 1 : state.sequence() + 1);
    return new StoredPosition("token " + next, "0/" + next);
  }

  private record Written(
      byte[] files, RowBatch keys, RowBatch partialRows, MovedRows movedRows, TableSchema schema)
      implements LogSegment {}

  /**
   * Returns the target if this pipeline manages it, or empty if it is absent. Throws for any other.
   */
  public static Optional<StoredTable> inspect(Sink sink, TableRoute route) {
    TargetLookup found = sink.find(route);
    if (found instanceof TargetLookup.ExternallyModified externallyModified) {
      throw externallyModified.refusal();
    }
    if (found instanceof TargetLookup.Unmanaged unmanaged) {
      throw unmanaged.refusal();
    }
    return found instanceof TargetLookup.Managed managed
        ? Optional.of(managed.stored())
        : Optional.empty();
  }
}
