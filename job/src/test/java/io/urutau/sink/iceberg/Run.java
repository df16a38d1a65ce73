package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.event.Code;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.plan.SinkPlan;
import io.urutau.row.KeyProjection;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.Commit;
import io.urutau.sink.Segment;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkDriver;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.source.SourceTable;
import io.urutau.state.Contents;
import io.urutau.state.Copy;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.ServiceLoader;
import java.util.UUID;
import java.util.stream.Stream;

/** Drives one table through a sink, as a run of the engine does. */
final class Run implements AutoCloseable {
  final Sink sink;
  final Route route;
  final TableSchema schema;
  private final String author = UUID.randomUUID().toString();
  private TableState state;
  private TableCommitter committer;

  Run(SinkPlan plan, Path folder, Route route, TableSchema schema) {
    this.sink = open("orders", plan, folder);
    this.route = route;
    this.schema = schema;
  }

  Run(SinkPlan plan, Path folder) {
    this(plan, folder, Plans.route(Plans.TARGET, Rows.ID_AND_TEXT), Rows.ID_AND_TEXT);
  }

  static Sink open(String pipeline, SinkPlan plan, Path folder) {
    return ServiceLoader.load(SinkDriver.class).stream()
        .map(ServiceLoader.Provider::get)
        .filter(driver -> driver.types().contains(plan.type()))
        .findFirst()
        .orElseThrow()
        .open(pipeline, plan, folder.resolve("scratch"));
  }

  /** Asserts that the work fails with the code, and gives the message. */
  static String failure(Code code, Runnable work) {
    return assertThatThrownBy(work::run)
        .isInstanceOf(UrutauException.class)
        .hasMessageContaining(code.id())
        .actual()
        .getMessage();
  }

  TableState state() {
    return state;
  }

  /** Goes on from what the destination holds. */
  Run resume() {
    state = sink.inspect(route).map(StoredTable::state).orElse(null);
    closeCommitter();
    return this;
  }

  Run beginCopy() {
    sink.check(route, schema);
    Copy copy =
        Copy.begin(new Contents(position(), new SourceTable(route.source(), schema, "{}"), "all"));
    TableState next =
        state == null
            ? new TableState("orders", 1, author, null, copy)
            : state.next(author, state.shown(), copy);
    state = sink.beginCopy(route, state, next).state();
    closeCommitter();
    return this;
  }

  /** Copies the rows and publishes them. */
  Run copy(List<List<Object>> rows) {
    beginCopy();
    commit(next(List.of(write(rows)), List.of(), true));
    return this;
  }

  byte[] write(Collection<List<Object>> rows) {
    try (TableWriter writer = sink.openWriter(route, state)) {
      rows.forEach(row -> writer.write(Rows.pack(schema, row)));
      return writer.finish();
    }
  }

  Segment segment(Collection<List<Object>> upserted, Collection<List<Object>> deleted) {
    RowBatch keys = new RowBatch();
    if (route.keyed()) {
      KeyProjection key = new KeyProjection(schema);
      Stream.concat(upserted.stream(), deleted.stream())
          .forEach(row -> keys.add(key.of(Rows.pack(schema, row))));
    }
    return new Written(write(upserted), keys);
  }

  /** A commit that moves the position on. */
  Commit next(List<byte[]> chunks, List<Segment> segments, boolean publish) {
    boolean stages = state.copy() != null && !publish;
    return new Commit(
        chunks,
        segments,
        stages
            ? state.next(author, state.shown(), state.copy().at(position()))
            : state.next(author, state.followed().at(position()), null));
  }

  StoredTable commit(Commit commit) {
    if (committer == null) {
      committer = sink.openCommitter(route, state);
    }
    StoredTable stored = committer.commit(commit);
    state = stored.state();
    return stored;
  }

  StoredTable change(List<List<Object>> upserted, List<List<Object>> deleted) {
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
    long next = state == null ? 1 : state.sequence() + 1;
    return new StoredPosition("token " + next, "0/" + next);
  }

  private record Written(byte[] files, RowBatch keys) implements Segment {}
}
