package io.urutau.sink.iceberg;

import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.Route;
import io.urutau.sink.Commit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.iceberg.compare.Differences;
import io.urutau.sink.iceberg.compare.EqualityDeletes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.sink.iceberg.files.RowDecoder;
import io.urutau.sink.iceberg.files.RowFiles;
import io.urutau.sink.iceberg.index.KeyIndex;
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
 * Turns commits into snapshots, and keeps what it learns of the table's files for the next one. It
 * is of no use after a failure, or for another schema, whose partition values may be wider.
 *
 * <p>During a copy the log is applied to one branch, and the keys that it touched are added to
 * another. Chunks are only collected; those keys are looked up in them once, at the publish.
 */
final class Branches {
  private final Route route;
  private final Schema schema;
  private final KeyIndex index;
  private final Path scratch;
  private final Replay replay;
  private final LiveFiles main;
  private LiveFiles stagedLog = new LiveFiles(UnaryOperator.identity());

  Branches(Route route, Attempt attempt, KeyIndex index, Path scratch) {
    this.route = route;
    this.index = index;
    this.scratch = scratch;
    schema = attempt.table().schema();
    replay = new Replay(index, route.nullsMissingValues(), scratch);
    Fields key = attempt.layout().fields().key();
    main =
        new LiveFiles(
            file ->
                key.size() == 0
                    ? file.copyWithoutStats()
                    : file.copyWithStats(Set.of(key.fieldId(0))));
  }

  boolean serves(Attempt attempt) {
    return schema.sameSchema(attempt.table().schema());
  }

  /** Applies segments to what readers see. */
  Step advance(Attempt attempt) {
    Delta delta = new Delta();
    if (route.policies().compaction().isPresent()) {
      delta.spareCompactions();
    }
    if (route.policies().equalityDeletes()) {
      delta.deleteByKey(dying -> equalityDeletes(attempt, dying));
    }
    boolean truncate = attempt.commit().truncate();
    if (truncate) {
      delta.replace(LiveFiles.listed(attempt.table(), SnapshotRef.MAIN_BRANCH));
    }
    replay.apply(attempt, delta, () -> truncate ? List.of() : shown(attempt), List.of());
    Snapshot snapshot = attempt.snapshot(delta, SnapshotRef.MAIN_BRANCH);
    long before = truncate ? 0 : attempt.standing().anchor().rows();
    return new Step(
        snapshot, before + delta.rowsGained(), delta.deletes(), () -> delta.landedOn(main));
  }

  /** Adds chunks and segments to the copy. */
  Step stage(Attempt attempt) {
    Commit commit = attempt.commit();
    if (!commit.chunks().isEmpty()) {
      Snapshot snapshot = append(attempt, attempt.chunks(), StoredNames.CHUNK_BRANCH);
      if (commit.segments().isEmpty()) {
        return new Step(snapshot, 0, TableCommitter.Deletes.NONE, () -> {});
      }
    }
    if (attempt.keyed() && !commit.segments().isEmpty()) {
      append(attempt, writeKeys(attempt), StoredNames.KEY_BRANCH);
    }
    Delta log = new Delta();
    replay.apply(
        attempt,
        log,
        () -> stagedLog.follow(attempt.table(), StoredNames.LOG_BRANCH).data(),
        List.of());
    return new Step(
        attempt.snapshot(log, StoredNames.LOG_BRANCH),
        0,
        log.deletes(),
        () -> log.landedOn(stagedLog));
  }

  /** Puts the copy in place of what readers see. */
  Step publish(Attempt attempt) {
    Delta copy = wholeCopy(attempt);
    boolean mends = attempt.standing().mends();
    Delta delta = mends ? differences(attempt, copy) : copy;
    if (!mends) {
      delta.replace(LiveFiles.listed(attempt.table(), SnapshotRef.MAIN_BRANCH));
    }
    Map<String, String> summary = new HashMap<>(Standing.summary(attempt.commit().next()));
    summary.put(StoredNames.PUBLISHES, "true");
    Snapshot snapshot = delta.apply(attempt.draft(), SnapshotRef.MAIN_BRANCH, summary);
    Anchor.Staging.BRANCHES.forEach(
        branch -> attempt.draft().edit(table -> table.removeRef(branch)));
    return new Step(
        snapshot,
        (mends ? attempt.standing().anchor().rows() : 0) + delta.rowsGained(),
        delta.deletes(),
        () -> stagedLog = new LiveFiles(UnaryOperator.identity()));
  }

  private Collection<LiveFile> shown(Attempt attempt) {
    return main.follow(attempt.table(), SnapshotRef.MAIN_BRANCH)
        .resolve(attempt.table(), EqualityDeletes.of(route.target(), scratch))
        .data();
  }

  /** The keys of all the commit's segments, in files that have no partition. */
  private List<LiveFile> writeKeys(Attempt attempt) {
    Layout layout = attempt.layout().keys();
    try (RowFiles keys = new RowFiles(layout, scratch)) {
      attempt.commit().segments().forEach(segment -> segment.keys().forEach(keys::write));
      return Placement.of(attempt.draft(), layout.spec(), keys.finish());
    }
  }

  private List<DeleteFile> equalityDeletes(Attempt attempt, Map<LiveFile, RoaringBitmap> dying) {
    EqualityDeleteFiles files = new EqualityDeleteFiles(attempt.draft(), attempt.layout(), scratch);
    return files.needPartitions(dying.keySet())
        ? files.byPartition(dying)
        : writeKeys(attempt).stream().map(keys -> files.global(keys.file())).toList();
  }

  private Delta wholeCopy(Attempt attempt) {
    Table table = attempt.table();
    Layout layout = attempt.layout();
    UnaryOperator<LiveFile> settle = file -> Placement.settle(table, layout, file);
    List<LiveFile> chunks =
        Stream.concat(
                LiveFiles.listed(table, StoredNames.CHUNK_BRANCH).data().stream(),
                attempt.chunks().stream())
            .map(settle)
            .toList();
    List<LiveFile> log =
        stagedLog.follow(table, StoredNames.LOG_BRANCH).data().stream().map(settle).toList();
    Delta delta = new Delta();
    chunks.forEach(delta::add);
    log.forEach(delta::add);
    StagedScan.findReplaced(table, layout.fields().key(), index, chunks, delta.killed());
    replay.apply(attempt, delta, () -> log, chunks);
    return delta;
  }

  /** The change that gives main the copy's rows, and leaves those that it has already. */
  private Delta differences(Attempt attempt, Delta copy) {
    Layout layout = attempt.layout();
    Differences differences =
        Differences.between(layout, shown(attempt), copy.addedRows(), scratch);
    Delta delta = new Delta();
    delta.killed().putAll(differences.stale());
    try (RowFiles files = new RowFiles(layout, scratch)) {
      differences
          .fresh()
          .forEach(
              (file, positions) -> {
                if (positions.getLongCardinality() == file.file().recordCount()) {
                  delta.add(file);
                } else {
                  RowDecoder.read(
                      layout.io(),
                      file.file(),
                      layout.fields(),
                      positions,
                      (row, at) -> files.write(row));
                }
              });
      Placement.of(attempt.draft(), layout.spec(), files.finish()).forEach(delta::add);
    }
    return delta;
  }

  private static Snapshot append(Attempt attempt, List<LiveFile> files, String branch) {
    Delta delta = new Delta();
    files.forEach(delta::add);
    return attempt.snapshot(delta, branch);
  }

  /**
   * What a commit did to a draft.
   *
   * @param latest the last snapshot that it made
   * @param rows that main then has, if the commit changed it
   * @param landed to be run if that very draft lands
   */
  record Step(Snapshot latest, long rows, TableCommitter.Deletes deletes, Runnable landed) {}
}
