package io.urutau.sink.iceberg;

import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.TableName;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.FileCodes;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;

/**
 * Checks that nobody else has done more to a table than rewrite its files and expire its history.
 */
final class Audit {
  private static final List<String> FILE_CHANGES =
      List.of(
          SnapshotSummary.ADDED_FILES_PROP,
          SnapshotSummary.DELETED_FILES_PROP,
          SnapshotSummary.ADDED_DELETE_FILES_PROP,
          SnapshotSummary.REMOVED_DELETE_FILES_PROP);

  private Audit() {}

  /** Refuses a table without state unless it is empty. */
  static void requireUnused(TableName name, Table table) {
    if (hasFiles(table) || table.properties().containsKey(StoredNames.POSITION)) {
      throw IcebergCodes.FOREIGN_ROWS.error(name);
    }
  }

  /**
   * Refuses a table whose rows or columns are not those that its state describes.
   *
   * @return the live rows that it must have, if expiry has left no other way to tell
   */
  static Optional<Anchor.Shown> checkHistory(TableName name, Table table, Standing standing) {
    Anchor anchor = standing.anchor();
    if (!Fields.match(name, standing.state().followed().schema(), table.schema())
        .ids()
        .equals(anchor.fields())) {
      throw FileCodes.MISFIT.error(
          name, "one of its columns was replaced by another of the same name");
    }
    anchor
        .staged()
        .forEach(
            (branch, snapshot) -> {
              Snapshot head = table.snapshot(branch);
              if (head == null || head.snapshotId() != snapshot) {
                throw IcebergCodes.STAGING_LOST.error(branch, name, snapshot);
              }
            });
    Anchor.Shown ours = anchor.shown();
    if (ours == null) {
      requireUnused(name, table);
      return Optional.empty();
    }
    Snapshot head = table.currentSnapshot();
    Long id = head == null ? null : head.snapshotId();
    while (id == null || id != ours.snapshot()) {
      Snapshot snapshot = id == null ? null : table.snapshot(id);
      if (id != null && snapshot == null) {
        return Optional.of(ours);
      }
      if (snapshot == null || snapshot.sequenceNumber() < ours.sequenceNumber()) {
        throw IcebergCodes.ROLLED_BACK.error(name, ours.snapshot());
      }
      if (changesRows(snapshot)) {
        throw IcebergCodes.FOREIGN_WRITE.error(
            name, "the snapshot " + id + " (" + snapshot.operation() + ")", ours.snapshot());
      }
      id = snapshot.parentId();
    }
    return Optional.empty();
  }

  /** Completes {@link #checkHistory}. This reads every delete file, so it can take long. */
  static void checkRows(TableName name, Table table, Anchor.Shown ours) {
    long rows =
        new LiveFiles(DataFile::copyWithoutStats).follow(table, SnapshotRef.MAIN_BRANCH).liveRows();
    if (rows != ours.rows()) {
      throw IcebergCodes.FOREIGN_WRITE.error(
          name, "it has " + rows + " rows in place of " + ours.rows(), ours.snapshot());
    }
  }

  static void check(TableName name, Table table, Standing standing) {
    checkHistory(name, table, standing).ifPresent(ours -> checkRows(name, table, ours));
  }

  private static boolean changesRows(Snapshot snapshot) {
    return !DataOperations.REPLACE.equals(snapshot.operation())
        && (!snapshot.summary().containsKey(SnapshotSummary.TOTAL_RECORDS_PROP)
            || FILE_CHANGES.stream()
                .anyMatch(count -> !snapshot.summary().getOrDefault(count, "0").equals("0")));
  }

  private static boolean hasFiles(Table table) {
    Snapshot head = table.currentSnapshot();
    return head != null
        && head.dataManifests(table.io()).stream()
            .anyMatch(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles());
  }
}
