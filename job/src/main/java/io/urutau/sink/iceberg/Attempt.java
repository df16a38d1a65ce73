package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.plan.Route;
import io.urutau.row.TableSchema;
import io.urutau.sink.Commit;
import io.urutau.sink.Segment;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.Layout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * One try at a commit, on a draft that has its columns and partitioning by now, unless it stages.
 *
 * @param layout for the rows of the commit's next state
 * @param layouts for the rows of each segment
 */
record Attempt(
    Draft draft,
    Standing standing,
    Commit commit,
    Layout layout,
    Map<TableSchema, Layout> layouts) {

  /** Takes the draft through the schema of each segment to the commit's. */
  static Attempt shaping(
      Route route,
      Draft draft,
      Standing standing,
      Commit commit,
      Shape shape,
      Table shaped,
      long fileSize) {
    Function<Fields, Layout> layoutOf =
        fields -> Layout.of(draft.table(), shaped, fields, fileSize).forChanges(route);
    TableSchema last = commit.next().followed().schema();
    if (standing.state().copy() != null) {
      Layout layout = layoutOf.apply(shape.publish(standing));
      if (!layout.fields().rows().equals(last)) {
        throw new IllegalArgumentException("the schema cannot change during a copy");
      }
      return new Attempt(draft, standing, commit, layout, Map.of(last, layout));
    }
    Map<TableSchema, Layout> layouts = new HashMap<>();
    for (Segment segment : commit.segments()) {
      Fields fields = shape.evolve(segment.schema(), commit.defaults());
      layouts.computeIfAbsent(segment.schema(), unused -> layoutOf.apply(fields));
    }
    Layout layout = layoutOf.apply(shape.evolve(last, commit.defaults()));
    return new Attempt(draft, standing, commit, layout, layouts);
  }

  Table table() {
    return draft.table();
  }

  Layout layout(Segment segment) {
    return Objects.requireNonNull(layouts.get(segment.schema()), "a segment of another schema");
  }

  boolean keyed() {
    return !layout.fields().rows().key().isEmpty();
  }

  List<LiveFile> chunks() {
    return commit.chunks().stream()
        .flatMap(chunk -> Prepared.decode(chunk, draft, layout.fields()).stream())
        .toList();
  }

  Snapshot snapshot(Delta delta, String branch) {
    return delta.apply(draft, branch, Standing.summary(commit.next()));
  }
}
