package io.urutau.lake.maintenance;

import io.urutau.error.UrutauException;
import io.urutau.lake.LargeColumnSettings;
import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.DeleteFileConsolidation;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.lake.deletes.LoadedDeleteFile;
import io.urutau.lake.deletes.PositionDeleteIO;
import io.urutau.plan.MaintenanceTask;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PartitionSet;

/**
 * Commits one group of a compaction's rewritten files.
 *
 * <p>Rows that were deleted from the inputs while the new files were being written are deleted from
 * the new files too, in the same commit. If another writer commits first, only that last step is
 * repeated, and only for the rows which that writer deleted.
 */
final class CompactionCommit implements AutoCloseable {
  /**
   * The commit must happen within this time. Any later, orphan cleanup could soon take the new
   * files for orphans.
   */
  private static final Duration MAX_DURATION =
      MaintenanceTask.OrphanCleanup.LEAST_AGE.minusMinutes(10);

  private final MaintenanceContext context;
  private final TableMetadata planned;
  private final LiveFileTracker files;

  /**
   * Records the files that this commit writes. Unlike the draft of an attempt, it survives a
   * conflict.
   */
  private final StagedTableOperations outputDraft;

  private final DataFileRewriter rewriter;
  private final PartitionSet consolidatedPartitions;
  private final List<LoadedDeleteFile> preparedDeletes = new ArrayList<>();
  private final Instant deadline = Instant.now().plus(MAX_DURATION);
  private List<DeleteFile> resolvedEqualityDeletes = List.of();

  private final List<SentAttempt> sent = new ArrayList<>();

  /** An attempt that was sent to the catalog, with its snapshot id and the files that it adds. */
  private record SentAttempt(StagedTableOperations draft, long snapshot, Set<String> files) {}

  CompactionCommit(
      MaintenanceContext context, CompactionPlanner planner, LargeColumnSettings largeColumns) {
    this.context = context;
    planned = planner.planned().current();
    files = planner.files();
    outputDraft = planner.planned().fork();
    rewriter = new DataFileRewriter(outputDraft.table(), largeColumns, this::requireInTime);
    consolidatedPartitions = PartitionSet.create(planned.specsById());
  }

  DataFileRewriter rewriter() {
    return rewriter;
  }

  /** Makes the commit consolidate the delete files of this file's partition. */
  void consolidateDeletesOf(ContentFile<?> file) {
    consolidatedPartitions.add(file.specId(), file.partition());
  }

  /**
   * Makes the commit remove these equality delete files. The caller must call {@link
   * #consolidateDeletesOf} for each partition in which they delete rows.
   */
  void removeEqualityDeletes(List<DeleteFile> equalityDeletes) {
    resolvedEqualityDeletes = equalityDeletes;
  }

  void commit() {
    List<LiveDataFile> inputs = rewriter.inputs();
    List<LiveDataFile> outputs = rewriter.outputs();
    Stream.concat(inputs.stream(), outputs.stream())
        .forEach(file -> consolidateDeletesOf(file.file()));
    context.update(this::isCommitted, this::attempt);
    count(
        inputs, MaintenanceTask.Compaction.FILES_REMOVED, MaintenanceTask.Compaction.BYTES_BEFORE);
    count(outputs, MaintenanceTask.Compaction.FILES_ADDED, MaintenanceTask.Compaction.BYTES_AFTER);
  }

  /**
   * Deletes the files that were written but not committed. Files stay if an attempt that added them
   * has an unknown outcome.
   */
  @Override
  public void close() {
    rewriter.abandon();
    Set<String> needed = new HashSet<>();
    sent.forEach(attempt -> needed.addAll(attempt.files()));
    outputDraft.discardExcept(needed);
  }

  /**
   * Returns whether one of the attempts was committed. It is called after each failed attempt, once
   * a refused draft has been discarded.
   */
  private boolean isCommitted(TableMetadata table) {
    sent.removeIf(attempt -> attempt.draft().isDiscarded());
    return sent.stream().anyMatch(attempt -> table.snapshot(attempt.snapshot()) != null);
  }

  private void attempt(StagedTableOperations draft) {
    Table table = draft.table();
    files.advanceTo(table, SnapshotRef.MAIN_BRANCH);
    requirePlanStillValid(draft.current());

    List<LiveDataFile> outputs = rewriter.outputs();
    Set<LiveDataFile> data = new HashSet<>(outputs);
    files.dataFiles().stream().filter(file -> isConsolidated(file.file())).forEach(data::add);
    rewriter.inputs().forEach(data::remove);
    preparedDeletes.removeIf(delete -> !DeleteFileConsolidation.isStillValid(delete, data));
    List<LoadedDeleteFile> present =
        files.positionDeletes().stream().filter(delete -> isConsolidated(delete.file())).toList();
    DeleteFileConsolidation consolidation =
        DeleteFileConsolidation.of(table, data, present, preparedDeletes);

    List<DeleteFile> removedDeletes = new ArrayList<>(stillInTable(resolvedEqualityDeletes));
    consolidation.replaced().forEach(delete -> removedDeletes.add(delete.file()));
    if (removedDeletes.isEmpty() && rewriter.inputs().isEmpty()) {
      throw conflict("another writer consolidated its delete files first");
    }
    RewriteFiles update =
        StagedTableOperations.onThisThread(table.newRewrite())
            .validateFromSnapshot(table.currentSnapshot().snapshotId())
            // The new files keep the planned sequence number, so that later equality deletes still
            // apply to their rows.
            .dataSequenceNumber(planned.currentSnapshot().sequenceNumber());
    context.summary().apply(table).forEach(update::set);
    Set<String> added = new HashSet<>();
    rewriter.inputs().forEach(file -> update.deleteFile(file.file()));
    for (LiveDataFile file : outputs) {
      update.addFile(file.file());
      added.add(file.file().location());
    }
    // Iceberg lets a rewrite add delete files only if it also removes one. If there is none to
    // remove, the rows that no position delete lists were deleted by equality, and those deletes
    // still apply.
    if (!removedDeletes.isEmpty()) {
      removedDeletes.forEach(update::deleteFile);
      preparedDeletes.addAll(
          PositionDeleteIO.write(outputDraft.table(), consolidation.positionsToWrite()));
      for (LoadedDeleteFile delete : preparedDeletes) {
        update.addFile(delete.file());
        added.add(delete.file().location());
      }
    }
    update.commit();
    requireLaterEqualityDeletes(table);
    sent.add(new SentAttempt(draft, table.currentSnapshot().snapshotId(), added));
  }

  private void requirePlanStillValid(TableMetadata table) {
    if (!table.uuid().equals(planned.uuid())
        || table.currentSchemaId() != planned.currentSchemaId()
        || !table.specsById().keySet().equals(planned.specsById().keySet())
        || table.formatVersion() != planned.formatVersion()) {
      throw conflict("the table's columns, partitioning or format changed meanwhile");
    }
    if (!rewriter.inputs().stream().allMatch(files::contains)) {
      throw conflict("one of its input files was removed from the table meanwhile");
    }
    long newest =
        resolvedEqualityDeletes.stream().mapToLong(DeleteFile::dataSequenceNumber).max().orElse(0);
    if (files.dataFiles().stream()
        .anyMatch(file -> !file.resolved() && file.file().dataSequenceNumber() < newest)) {
      throw conflict("files that its equality deletes apply to were rewritten meanwhile");
    }
    if (planned.currentSnapshot().firstRowId() == null
        && table.currentSnapshot().firstRowId() != null) {
      throw conflict("the table's rows were assigned their first row ids meanwhile");
    }
    requireInTime();
  }

  private void requireInTime() {
    if (Instant.now().isAfter(deadline)) {
      throw MaintenanceCodes.TOO_SLOW.error(context.name(), MAX_DURATION.toMinutes());
    }
  }

  /**
   * Fails if the commit would lose an equality delete that came after the plan. Iceberg drops
   * deletes that are older than all data files, and overlooks the files that the same commit adds.
   */
  private void requireLaterEqualityDeletes(Table table) {
    long start = planned.currentSnapshot().sequenceNumber();
    Predicate<DeleteFile> later = delete -> delete.dataSequenceNumber() > start;
    long before = files.equalityDeletes().stream().filter(later).count();
    if (before > 0
        && LiveFileTracker.withoutReadingDeletes(table, SnapshotRef.MAIN_BRANCH)
                .equalityDeletes()
                .stream()
                .filter(later)
                .count()
            < before) {
      throw conflict("its commit would lose equality deletes that were added meanwhile");
    }
  }

  /**
   * Returns those of the equality delete files that are still in the table, as its current
   * manifests list them.
   */
  private List<DeleteFile> stillInTable(List<DeleteFile> deletes) {
    Set<String> locations = deletes.stream().map(DeleteFile::location).collect(Collectors.toSet());
    return files.equalityDeletes().stream()
        .filter(delete -> locations.contains(delete.location()))
        .toList();
  }

  private boolean isConsolidated(ContentFile<?> file) {
    return consolidatedPartitions.contains(file.specId(), file.partition());
  }

  private void count(List<LiveDataFile> dataFiles, String countMetric, String bytesMetric) {
    context.counts().accept(countMetric, dataFiles.size());
    context
        .counts()
        .accept(
            bytesMetric, dataFiles.stream().mapToLong(file -> file.file().fileSizeInBytes()).sum());
  }

  private UrutauException conflict(String reason) {
    return MaintenanceCodes.COMPACTION_CONFLICT.error(context.name(), reason);
  }
}
