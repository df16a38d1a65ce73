package io.urutau.sink.iceberg;

import io.urutau.lake.ReservedNames;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.plan.TableRoute;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.iceberg.compare.EqualityDeleteJoin;
import io.urutau.sink.iceberg.compare.RepairDifferences;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import io.urutau.sink.iceberg.files.ParquetRowDecoder;
import io.urutau.sink.iceberg.files.PartitionedFileWriter;
import io.urutau.sink.iceberg.index.DataFileKeyIndex;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Turns a table's commits into snapshots, and keeps what it has read about the table's files for
 * the next commit. It must be replaced after a failure, and after a schema change, which may widen
 * partition values.
 *
 * <p>During a copy, changes from the log are applied to one part of the {@link StagedCopy}, and
 * their keys are added to a second. Chunks are only collected, on a third. When the copy is
 * published, the changed keys are looked up in the chunks once, and those rows are deleted.
 */
final class SnapshotBuilder {
  private final TableRoute route;
  private final Schema schema;
  private final DataFileKeyIndex index;
  private final Path scratch;
  private final LogSegmentApplier segmentApplier;
  private final LiveFileTracker main;
  private LiveFileTracker stagedLog = new LiveFileTracker(UnaryOperator.identity());

  SnapshotBuilder(TableRoute route, CommitAttempt attempt, DataFileKeyIndex index, Path scratch) {
    this.route = route;
    this.index = index;
    this.scratch = scratch;
    schema = attempt.table().schema();
    segmentApplier = new LogSegmentApplier(index, route.nullsMissingValues(), scratch);
    ColumnFieldMapping key = attempt.layout().fields().key();
    main =
        new LiveFileTracker(
            file ->
                key.size() == 0
                    ? file.copyWithoutStats()
                    : file.copyWithStats(Set.of(key.fieldId(0))));
  }

  boolean isValidFor(CommitAttempt attempt) {
    return schema.sameSchema(attempt.table().schema());
  }

  /** Applies the commit's segments to the main branch, which readers see. */
  BuiltSnapshot applyToMain(CommitAttempt attempt) {
    SnapshotDelta delta = new SnapshotDelta();
    if (route.policies().compaction().isPresent()) {
      delta.keepSmallEmptiedFiles();
    }
    if (route.policies().equalityDeletes()) {
      delta.deleteByKey(deletedRows -> equalityDeletes(attempt, deletedRows));
    }
    boolean truncate = attempt.commit().truncate();
    if (truncate) {
      delta.removeAllFiles(
          LiveFileTracker.withoutReadingDeletes(attempt.table(), SnapshotRef.MAIN_BRANCH));
    }
    segmentApplier.apply(
        attempt, delta, () -> truncate ? List.of() : publishedFiles(attempt), List.of());
    Snapshot snapshot = attempt.snapshot(delta, SnapshotRef.MAIN_BRANCH);
    long before = truncate ? 0 : attempt.targetState().anchor().rows();
    return new BuiltSnapshot(
        snapshot, before + delta.rowsGained(), delta.deletes(), () -> delta.afterCommit(main));
  }

  /**
   * Adds the commit's chunks and segments to the copy in progress, which is the attempt's draft.
   */
  BuiltSnapshot stage(CommitAttempt attempt) {
    TableCommit commit = attempt.commit();
    if (!commit.chunks().isEmpty()) {
      Snapshot snapshot = append(attempt, attempt.chunks(), StagedCopy.CHUNKS);
      if (commit.segments().isEmpty()) {
        return new BuiltSnapshot(snapshot, 0, TableCommitter.DeleteCounts.NONE, () -> {});
      }
    }
    if (attempt.hasKey() && !commit.segments().isEmpty()) {
      append(attempt, writeKeys(attempt), StagedCopy.KEYS);
    }
    SnapshotDelta log = new SnapshotDelta();
    segmentApplier.apply(
        attempt,
        log,
        () -> stagedLog.advanceTo(attempt.table(), StagedCopy.LOG).dataFiles(),
        List.of());
    return new BuiltSnapshot(
        attempt.snapshot(log, StagedCopy.LOG), 0, log.deletes(), () -> log.afterCommit(stagedLog));
  }

  /** Replaces the rows of the main branch with the copy. */
  BuiltSnapshot publish(CommitAttempt attempt, StagedCopy staged) {
    SnapshotDelta copy = wholeCopy(attempt, staged);
    boolean isRepair = attempt.targetState().isRepair();
    SnapshotDelta delta = isRepair ? differences(attempt, copy) : copy;
    if (!isRepair) {
      delta.removeAllFiles(
          LiveFileTracker.withoutReadingDeletes(attempt.table(), SnapshotRef.MAIN_BRANCH));
    }
    Map<String, String> summary =
        new HashMap<>(IcebergTargetState.summary(attempt.commit().next()));
    summary.put(ReservedNames.PUBLISHES, "true");
    Snapshot snapshot = delta.apply(attempt.draft(), SnapshotRef.MAIN_BRANCH, summary);

    return new BuiltSnapshot(
        snapshot,
        (isRepair ? attempt.targetState().anchor().rows() : 0) + delta.rowsGained(),
        delta.deletes(),
        () -> stagedLog = new LiveFileTracker(UnaryOperator.identity()));
  }

  private Collection<LiveDataFile> publishedFiles(CommitAttempt attempt) {
    return main.advanceTo(attempt.table(), SnapshotRef.MAIN_BRANCH)
        .resolveEqualityDeletes(attempt.table(), EqualityDeleteJoin.of(route.target(), scratch))
        .dataFiles();
  }

  /** Writes the keys of all the commit's segments to unpartitioned files. */
  private List<LiveDataFile> writeKeys(CommitAttempt attempt) {
    DataFileLayout layout = attempt.layout().keys();
    try (PartitionedFileWriter keys = new PartitionedFileWriter(layout, scratch)) {
      attempt.commit().segments().forEach(segment -> segment.keys().forEach(keys::write));
      return PartitionSpecAssigner.assign(attempt.draft(), layout.spec(), keys.finish());
    }
  }

  private List<DeleteFile> equalityDeletes(
      CommitAttempt attempt, Map<LiveDataFile, RoaringBitmap> deletedRows) {
    EqualityDeleteFileWriter files =
        new EqualityDeleteFileWriter(attempt.draft(), attempt.layout(), scratch);
    return files.needPartitions(deletedRows.keySet())
        ? files.byPartition(deletedRows)
        : writeKeys(attempt).stream().map(keys -> files.global(keys.file())).toList();
  }

  private SnapshotDelta wholeCopy(CommitAttempt attempt, StagedCopy staged) {
    DataFileLayout layout = attempt.layout();
    Table stagedTable = staged.draft().table();
    UnaryOperator<LiveDataFile> publish =
        file -> PartitionSpecAssigner.publish(attempt.draft(), layout, stagedTable.specs(), file);
    List<LiveDataFile> chunks =
        Stream.concat(
                staged.files(StagedCopy.CHUNKS).stream().map(publish), attempt.chunks().stream())
            .toList();
    List<LiveDataFile> log =
        stagedLog.advanceTo(stagedTable, StagedCopy.LOG).dataFiles().stream().map(publish).toList();
    SnapshotDelta delta = new SnapshotDelta();
    chunks.forEach(delta::add);
    log.forEach(delta::add);
    StagedCopyScan.findReplaced(
        staged, layout.fields().key(), index, chunks, delta.deletedPositions());
    segmentApplier.apply(attempt, delta, () -> log, chunks);
    return delta;
  }

  /** Returns the change that makes main equal to the copy, and leaves equal rows where they are. */
  private SnapshotDelta differences(CommitAttempt attempt, SnapshotDelta copy) {
    DataFileLayout layout = attempt.layout();
    RepairDifferences differences =
        RepairDifferences.between(layout, publishedFiles(attempt), copy.addedRows(), scratch);
    SnapshotDelta delta = new SnapshotDelta();
    delta.deletedPositions().putAll(differences.stale());
    try (PartitionedFileWriter files = new PartitionedFileWriter(layout, scratch)) {
      differences
          .fresh()
          .forEach(
              (file, positions) -> {
                if (positions.getLongCardinality() == file.file().recordCount()) {
                  delta.add(file);
                } else {
                  ParquetRowDecoder.read(
                      layout.io(),
                      file.file(),
                      layout.fields(),
                      positions,
                      (row, at) -> files.write(row));
                }
              });
      PartitionSpecAssigner.assign(attempt.draft(), layout.spec(), files.finish())
          .forEach(delta::add);
    }
    return delta;
  }

  private static Snapshot append(CommitAttempt attempt, List<LiveDataFile> files, String branch) {
    SnapshotDelta delta = new SnapshotDelta();
    files.forEach(delta::add);
    return attempt.snapshot(delta, branch);
  }

  /**
   * The result of applying a commit to a draft.
   *
   * @param snapshot the last snapshot that the commit made
   * @param rows the number of rows on main afterwards, if the commit changed main
   * @param afterCommit must be run if this very draft is committed
   */
  record BuiltSnapshot(
      Snapshot snapshot, long rows, TableCommitter.DeleteCounts deletes, Runnable afterCommit) {}
}
