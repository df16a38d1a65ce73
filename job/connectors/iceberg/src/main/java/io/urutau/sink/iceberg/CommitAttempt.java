package io.urutau.sink.iceberg;

import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.TableCommit;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/**
 * The inputs of one attempt at a commit. The draft already has the commit's columns and
 * partitioning, unless the commit only adds to a copy in progress.
 *
 * @param targetState the stored state before the commit
 * @param layout how rows of the commit's final schema are written
 * @param layouts how rows are written for each schema that one of the commit's segments has
 */
record CommitAttempt(
    StagedTableOperations draft,
    IcebergTargetState targetState,
    TableCommit commit,
    DataFileLayout layout,
    Map<TableSchema, DataFileLayout> layouts) {

  /**
   * Evolves the table through the schema of each segment, in order, to the commit's final schema.
   */
  static CommitAttempt prepare(
      TableRoute route,
      StagedTableOperations draft,
      IcebergTargetState targetState,
      TableCommit commit,
      SchemaEvolver schemaEvolver,
      Table evolved,
      long fileSize) {
    Function<ColumnFieldMapping, DataFileLayout> layoutOf =
        fields -> DataFileLayout.of(draft.table(), evolved, fields, fileSize).forChanges(route);
    TableSchema last = commit.next().followed().schema();
    Map<TableSchema, DataFileLayout> layouts = new HashMap<>();
    if (targetState.state().copy() != null) {
      if (!last.columns().containsAll(targetState.state().followed().schema().columns())) {
        throw new IllegalArgumentException("during a copy, columns can only be added");
      }
      DataFileLayout layout =
          layoutOf.apply(schemaEvolver.publish(targetState, last, commit.defaults()));
      for (LogSegment segment : commit.segments()) {
        layouts.computeIfAbsent(
            segment.schema(),
            rows ->
                layoutOf.apply(ColumnFieldMapping.byName(route.target(), rows, evolved.schema())));
      }
      return new CommitAttempt(draft, targetState, commit, layout, layouts);
    }
    schemaEvolver.requireUnusedFields(last);
    for (LogSegment segment : commit.segments()) {
      ColumnFieldMapping fields = schemaEvolver.evolve(segment.schema(), commit.defaults());
      layouts.computeIfAbsent(segment.schema(), unused -> layoutOf.apply(fields));
    }
    DataFileLayout layout = layoutOf.apply(schemaEvolver.evolve(last, commit.defaults()));
    return new CommitAttempt(draft, targetState, commit, layout, layouts);
  }

  Table table() {
    return draft.table();
  }

  DataFileLayout layout(LogSegment segment) {
    return Objects.requireNonNull(layouts.get(segment.schema()), "a segment of another schema");
  }

  boolean hasKey() {
    return layout.fields().rowSchema().hasKey();
  }

  List<LiveDataFile> chunks() {
    return commit.chunks().stream()
        .flatMap(chunk -> PreparedFiles.decode(chunk, draft, layout.fields()).stream())
        .toList();
  }

  Snapshot snapshot(SnapshotDelta delta, String branch) {
    return delta.apply(draft, branch, IcebergTargetState.summary(commit.next()));
  }
}
