package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.lake.deletes.PositionDeletes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/** The files that one snapshot adds to a branch, and the rows and files that it takes away. */
final class Delta {
  private final List<LiveFile> added = new ArrayList<>();
  private final Map<LiveFile, RoaringBitmap> killed = new HashMap<>();
  private final List<DataFile> removed = new ArrayList<>();
  private final List<DeleteFile> removedDeletes = new ArrayList<>();
  private List<DeleteFile> written = List.of();
  private long rowsGained;

  /** Adds a file, with the rows that are dead in it already. */
  LiveFile add(LiveFile file) {
    added.add(file);
    return file;
  }

  /** The positions that die, by file. The caller adds to them, and only ones that were live. */
  Map<LiveFile, RoaringBitmap> killed() {
    return killed;
  }

  /** Takes away all that the branch has. */
  void replace(LiveFiles branch) {
    branch.data().forEach(file -> removed.add(file.file()));
    removedDeletes.addAll(branch.deletes());
  }

  void removeDeletes(Collection<DeleteFile> deletes) {
    removedDeletes.addAll(deletes);
  }

  /** The positions that are live in each added file. */
  Map<LiveFile, RoaringBitmap> addedRows() {
    Map<LiveFile, RoaringBitmap> rows = new LinkedHashMap<>();
    for (LiveFile file : added) {
      rows.put(
          file, RoaringBitmap.andNot(file.live(), killed.getOrDefault(file, new RoaringBitmap())));
    }
    return rows;
  }

  /** Writes the deletes, and makes the snapshot in the draft. */
  Snapshot apply(Draft draft, String branch, Map<String, String> summary) {
    Table table = draft.table();
    Map<LiveFile, RoaringBitmap> positions = new HashMap<>(killed);
    List<DataFile> files = new ArrayList<>();
    for (LiveFile file : added) {
      RoaringBitmap dead =
          RoaringBitmap.or(
              file.dead(),
              Objects.requireNonNullElseGet(positions.remove(file), RoaringBitmap::new));
      long live = file.file().recordCount() - dead.getLongCardinality();
      rowsGained += live;
      if (live > 0) {
        files.add(file.file());
        if (!dead.isEmpty()) {
          positions.put(file, dead);
        }
      }
    }
    Set<LiveFile> fresh = new HashSet<>(added);
    killed.forEach(
        (file, dying) -> {
          if (!fresh.contains(file)) {
            rowsGained -= dying.getLongCardinality();
            boolean emptied = dying.getLongCardinality() == file.liveRows();
            if (emptied) {
              positions.remove(file);
              removed.add(file.file());
            }
            if (emptied || PositionDeletes.usesVectors(table)) {
              removedDeletes.addAll(file.ownDeletes());
            }
          }
        });
    written = PositionDeletes.write(table, positions);
    SnapshotUpdate<?> update = update(table, branch, files);
    summary.forEach(update::set);
    update.commit();
    return table.snapshot(branch);
  }

  /** How many more live rows the files that it touched have after {@link #apply}. */
  long rowsGained() {
    return rowsGained;
  }

  /** Tells the branch's cache of the deletes, once they have landed. */
  void landedOn(LiveFiles branch) {
    branch.remember(written, killed);
  }

  /**
   * A draft lands only on the very snapshot in which the positions were looked up, which is more
   * than any of the validations of a {@link RowDelta} would ask.
   */
  private SnapshotUpdate<?> update(Table table, String branch, List<DataFile> files) {
    if (written.isEmpty() && removed.isEmpty() && removedDeletes.isEmpty()) {
      AppendFiles append = Draft.onThisThread(table.newAppend()).toBranch(branch);
      files.forEach(append::appendFile);
      return append;
    }
    RowDelta delta = Draft.onThisThread(table.newRowDelta()).toBranch(branch);
    Snapshot parent = table.snapshot(branch);
    if (parent != null) {
      delta.validateFromSnapshot(parent.snapshotId());
    }
    files.forEach(delta::addRows);
    written.forEach(delta::addDeletes);
    removed.forEach(delta::removeRows);
    removedDeletes.forEach(delta::removeDeletes);
    return delta.validateDeletedFiles();
  }
}
