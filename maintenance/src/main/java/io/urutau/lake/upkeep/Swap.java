package io.urutau.lake.upkeep;

import io.urutau.event.UrutauException;
import io.urutau.lake.Draft;
import io.urutau.lake.LargeColumns;
import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.DeletedRows;
import io.urutau.lake.deletes.Folding;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.lake.deletes.PositionDeletes;
import io.urutau.plan.Tick;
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
 * One commit of a compaction. Rows that were deleted while its files were written are deleted in
 * those files too, by the same commit. If a rival lands first, only that last step is repeated, and
 * only for what the rival deleted.
 */
final class Swap implements AutoCloseable {
  /** Past this, an orphan cleanup could soon take the new files for its own. */
  private static final Duration LONGEST = Tick.OrphanCleanup.LEAST_AGE.minusMinutes(10);

  private final Subject subject;
  private final TableMetadata planned;
  private final LiveFiles files;
  private final Draft workshop;
  private final Rewrite rewrite;
  private final PartitionSet folded;
  private final List<DeletedRows> prepared = new ArrayList<>();
  private final Instant deadline = Instant.now().plus(LONGEST);
  private List<DeleteFile> converted = List.of();

  private final List<Sent> sent = new ArrayList<>();

  /** An attempt's snapshot, with the files that it adds. */
  private record Sent(Draft draft, long snapshot, Set<String> files) {}

  Swap(Subject subject, Choice choice, LargeColumns largeColumns) {
    this.subject = subject;
    planned = choice.planned().current();
    files = choice.files();
    workshop = choice.planned().fork();
    rewrite = new Rewrite(workshop.table(), largeColumns, this::requireInTime);
    folded = PartitionSet.create(planned.specsById());
  }

  Rewrite rewrite() {
    return rewrite;
  }

  /** Has the delete files of this file's partition folded. */
  void fold(ContentFile<?> file) {
    folded.add(file.specId(), file.partition());
  }

  /** Has equality deletes removed. The partitions in which they delete rows must be folded. */
  void retire(List<DeleteFile> equalityDeletes) {
    converted = equalityDeletes;
  }

  void commit() {
    List<LiveFile> inputs = rewrite.inputs();
    List<LiveFile> outputs = rewrite.outputs();
    Stream.concat(inputs.stream(), outputs.stream()).forEach(file -> fold(file.file()));
    subject.update(this::hasLanded, this::attempt);
    count(inputs, Tick.Compaction.FILES_REMOVED, Tick.Compaction.BYTES_BEFORE);
    count(outputs, Tick.Compaction.FILES_ADDED, Tick.Compaction.BYTES_AFTER);
  }

  /** Deletes the files that were written in vain. Those of an unknown outcome stay. */
  @Override
  public void close() {
    rewrite.abandon();
    Set<String> needed = new HashSet<>();
    sent.forEach(attempt -> needed.addAll(attempt.files()));
    workshop.discardExcept(needed);
  }

  /** Called after each failed attempt, once it is known whether that one was refused. */
  private boolean hasLanded(TableMetadata table) {
    sent.removeIf(attempt -> attempt.draft().isDiscarded());
    return sent.stream().anyMatch(attempt -> table.snapshot(attempt.snapshot()) != null);
  }

  private void attempt(Draft draft) {
    Table table = draft.table();
    files.follow(table, SnapshotRef.MAIN_BRANCH);
    requireStillRight(draft.current());

    List<LiveFile> outputs = rewrite.outputs();
    Set<LiveFile> data = new HashSet<>(outputs);
    files.data().stream().filter(file -> isFolded(file.file())).forEach(data::add);
    rewrite.inputs().forEach(data::remove);
    prepared.removeIf(delete -> !Folding.serves(delete, data));
    List<DeletedRows> present =
        files.positionDeletes().stream().filter(delete -> isFolded(delete.file())).toList();
    Folding folding = Folding.of(table, data, present, prepared);

    List<DeleteFile> retired = new ArrayList<>(stillThere(converted));
    folding.retired().forEach(delete -> retired.add(delete.file()));
    if (retired.isEmpty() && rewrite.inputs().isEmpty()) {
      throw overtaken("its delete files were folded meanwhile");
    }
    RewriteFiles update =
        Draft.onThisThread(table.newRewrite())
            .validateFromSnapshot(table.currentSnapshot().snapshotId())
            // Equality deletes that came later must still apply to the rows.
            .dataSequenceNumber(planned.currentSnapshot().sequenceNumber())
            .set(StoredNames.POSITION, table.properties().get(StoredNames.POSITION));
    Set<String> added = new HashSet<>();
    rewrite.inputs().forEach(file -> update.deleteFile(file.file()));
    for (LiveFile file : outputs) {
      update.addFile(file.file());
      added.add(file.file().location());
    }
    // Iceberg lets a rewrite add delete files only if it removes one. If none goes, the rows that
    // are missing from them are dead by equality, and stay so.
    if (!retired.isEmpty()) {
      retired.forEach(update::deleteFile);
      prepared.addAll(PositionDeletes.write(workshop.table(), folding.missing()));
      for (DeletedRows delete : prepared) {
        update.addFile(delete.file());
        added.add(delete.file().location());
      }
    }
    update.commit();
    requireLaterEqualityDeletes(table);
    sent.add(new Sent(draft, table.currentSnapshot().snapshotId(), added));
  }

  private void requireStillRight(TableMetadata table) {
    if (!table.uuid().equals(planned.uuid())
        || table.currentSchemaId() != planned.currentSchemaId()
        || !table.specsById().keySet().equals(planned.specsById().keySet())
        || table.formatVersion() != planned.formatVersion()) {
      throw overtaken("the table's columns, partitioning or format changed meanwhile");
    }
    if (!rewrite.inputs().stream().allMatch(files::holds)) {
      throw overtaken("one of its files has left the table meanwhile");
    }
    long newest = converted.stream().mapToLong(DeleteFile::dataSequenceNumber).max().orElse(0);
    if (files.data().stream()
        .anyMatch(file -> !file.resolved() && file.file().dataSequenceNumber() < newest)) {
      throw overtaken("files that its equality deletes apply to were rewritten meanwhile");
    }
    if (planned.currentSnapshot().firstRowId() == null
        && table.currentSnapshot().firstRowId() != null) {
      throw overtaken("its rows were given their first ids meanwhile");
    }
    requireInTime();
  }

  private void requireInTime() {
    if (Instant.now().isAfter(deadline)) {
      throw UpkeepCodes.TOO_SLOW.error(subject.name(), LONGEST.toMinutes());
    }
  }

  /** Iceberg drops deletes that are older than all files, and overlooks those that it is adding. */
  private void requireLaterEqualityDeletes(Table table) {
    long start = planned.currentSnapshot().sequenceNumber();
    Predicate<DeleteFile> later = delete -> delete.dataSequenceNumber() > start;
    long before = files.equalityDeletes().stream().filter(later).count();
    if (before > 0
        && LiveFiles.listed(table, SnapshotRef.MAIN_BRANCH).equalityDeletes().stream()
                .filter(later)
                .count()
            < before) {
      throw overtaken("it would lose equality deletes that came meanwhile");
    }
  }

  /** As their present manifests list them. */
  private List<DeleteFile> stillThere(List<DeleteFile> deletes) {
    Set<String> locations = deletes.stream().map(DeleteFile::location).collect(Collectors.toSet());
    return files.equalityDeletes().stream()
        .filter(delete -> locations.contains(delete.location()))
        .toList();
  }

  private boolean isFolded(ContentFile<?> file) {
    return folded.contains(file.specId(), file.partition());
  }

  private void count(List<LiveFile> some, String number, String bytes) {
    subject.counts().accept(number, some.size());
    subject
        .counts()
        .accept(bytes, some.stream().mapToLong(file -> file.file().fileSizeInBytes()).sum());
  }

  private UrutauException overtaken(String reason) {
    return UpkeepCodes.OVERTAKEN.error(subject.name(), reason);
  }
}
