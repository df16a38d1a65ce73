package io.urutau.sink.iceberg;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.compare.EqualityDeleteJoin;
import io.urutau.sink.iceberg.files.IcebergTypeMapping;
import io.urutau.state.TableContents;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * Detects that another writer has changed a table's rows, columns or position, or has rolled it
 * back. Others may only rewrite its files, expire its snapshots and add optional columns.
 */
final class ExternalChangeCheck {
  private static final List<String> FILE_CHANGES =
      List.of(
          SnapshotSummary.ADDED_FILES_PROP,
          SnapshotSummary.DELETED_FILES_PROP,
          SnapshotSummary.ADDED_DELETE_FILES_PROP,
          SnapshotSummary.REMOVED_DELETE_FILES_PROP);

  private static final Set<ErrorCode> EXTERNAL_CHANGES =
      Set.of(IcebergCodes.ROLLED_BACK, IcebergCodes.FOREIGN_WRITE, IcebergCodes.ALTERED);

  private ExternalChangeCheck() {}

  /** Returns whether a table without stored state has neither rows nor a position. */
  static boolean isUnused(Table table) {
    return !hasFiles(table) && !table.properties().containsKey(ReservedNames.POSITION);
  }

  /**
   * Runs a check, and returns its error if that reports an external change, which a new copy would
   * fix. Any other error is thrown.
   */
  static Optional<UrutauException> catchExternalChange(Runnable check) {
    try {
      check.run();
      return Optional.empty();
    } catch (UrutauException e) {
      if (EXTERNAL_CHANGES.contains(e.code())) {
        return Optional.of(e);
      }
      throw e;
    }
  }

  /**
   * Returns whether the stored state still describes the main branch, as far as the table shows.
   */
  static boolean describesMain(
      TableName name, Table table, IcebergTargetState targetState, Path scratch) {
    SnapshotAnchor.Staging staging = targetState.anchor().staging();
    return (staging == null || !staging.replacesUnknownRows())
        && catchExternalChange(() -> check(name, table, targetState, scratch)).isEmpty();
  }

  /**
   * Refuses a table whose snapshots or columns do not match its stored state.
   *
   * @return Urutau's last snapshot, if expiry has removed part of the history since then. The
   *     caller must then finish the check with {@link #checkRows}
   */
  static Optional<SnapshotAnchor.PublishedSnapshot> checkHistory(
      TableName name, Table table, IcebergTargetState targetState) {
    SnapshotAnchor.Staging staging = targetState.anchor().staging();
    return staging != null && staging.replacesUnknownRows()
        ? Optional.empty()
        : checkMain(name, table, targetState);
  }

  private static Optional<SnapshotAnchor.PublishedSnapshot> checkMain(
      TableName name, Table table, IcebergTargetState targetState) {
    SnapshotAnchor.PublishedSnapshot ours = targetState.anchor().published();
    TableContents published = targetState.state().published();
    if (ours == null || published == null) {
      if (hasFiles(table)) {
        throw IcebergCodes.ALTERED.error(name, "rows were added to it during its first copy");
      }
      return Optional.empty();
    }
    checkColumns(name, table.schema(), published.schema(), targetState.anchor().fields());
    Optional<SnapshotAnchor.PublishedSnapshot> needsRowCheck = checkSnapshots(name, table, ours);
    String position = published.position().label();
    if (!position.equals(table.properties().get(ReservedNames.POSITION))) {
      throw IcebergCodes.ALTERED.error(
          name,
          ReservedNames.POSITION + " is not " + position + ", which is the position of its rows");
    }
    return needsRowCheck;
  }

  private static void checkColumns(TableName name, Schema schema, TableSchema rows, FieldIds ids) {
    for (Column column : rows.columns()) {
      Types.NestedField field = schema.asStruct().field(column.name());
      if (field == null
          || field.fieldId() != ids.fieldId(column)
          || !IcebergTypeMapping.matches(field.type(), column.type())) {
        throw IcebergCodes.ALTERED.error(
            name, "its column " + column.name() + " was dropped, renamed or retyped");
      }
    }
    List<String> key = rows.keyColumns().stream().map(Column::name).toList();
    for (Types.NestedField field : schema.columns()) {
      if (field.isRequired() && !key.contains(field.name())) {
        throw IcebergCodes.ALTERED.error(name, "its column " + field.name() + " is required");
      }
    }
  }

  private static Optional<SnapshotAnchor.PublishedSnapshot> checkSnapshots(
      TableName name, Table table, SnapshotAnchor.PublishedSnapshot ours) {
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
      if (hasSameRows(table, snapshot, ours)) {
        break;
      }
      if (changesRows(snapshot)) {
        // Our snapshot may have expired after a compaction. That compaction has the same rows, so
        // the user can roll back to it.
        long before =
            table.snapshot(ours.snapshot()) != null
                ? ours.snapshot()
                : SnapshotUtil.oldestAncestor(table).snapshotId();
        throw IcebergCodes.FOREIGN_WRITE.error(
            name,
            "the snapshot " + id + " (" + snapshot.operation() + ")",
            before == snapshot.snapshotId() ? ours.snapshot() : before);
      }
      // A rewrite always has a parent, so this catalog hides the history, as Nessie does.
      if (snapshot.parentId() == null && DataOperations.REPLACE.equals(snapshot.operation())) {
        return Optional.of(ours);
      }
      id = snapshot.parentId();
    }
    return Optional.empty();
  }

  /** Whether Urutau has checked that the snapshot has the rows of its last commit. */
  static boolean hasSameRows(
      Table table, Snapshot snapshot, SnapshotAnchor.PublishedSnapshot ours) {
    return snapshot.snapshotId() == ours.snapshot()
        || Long.toString(ours.snapshot()).equals(snapshot.summary().get(ReservedNames.SAME_ROWS))
        || snapshot.equals(table.snapshot(ReservedNames.FENCE_TAG));
  }

  /**
   * Finishes {@link #checkHistory} by counting the rows. It reads every delete file, so it can take
   * a long time.
   *
   * @return whether the files prove that the values are the same too, or a copy in progress makes
   *     that needless
   */
  static boolean checkRows(
      TableName name,
      Table table,
      IcebergTargetState targetState,
      SnapshotAnchor.PublishedSnapshot ours,
      Path scratch) {
    LiveFileTracker main =
        new LiveFileTracker(DataFile::copyWithoutStats).advanceTo(table, SnapshotRef.MAIN_BRANCH);
    if (main.equalityDeletes().stream()
        .anyMatch(delete -> delete.dataSequenceNumber() > ours.sequenceNumber())) {
      throw IcebergCodes.FOREIGN_WRITE.error(name, "it has new equality deletes", ours.snapshot());
    }
    long rows = main.resolveEqualityDeletes(table, EqualityDeleteJoin.of(name, scratch)).liveRows();
    if (rows != ours.rows()) {
      throw IcebergCodes.FOREIGN_WRITE.error(
          name, "it has " + rows + " rows instead of " + ours.rows(), ours.snapshot());
    }
    // A write gives its files a new sequence number. Most compactions keep the one they started
    // from.
    long newest =
        Stream.concat(
                main.dataFiles().stream().map(LiveDataFile::file), main.deleteFiles().stream())
            .mapToLong(file -> file.dataSequenceNumber())
            .max()
            .orElse(ours.sequenceNumber());
    return newest == ours.sequenceNumber() || targetState.state().copy() != null;
  }

  /** Refuses a table that was changed, and returns whether it is proven that it was not. */
  static boolean check(TableName name, Table table, IcebergTargetState targetState, Path scratch) {
    return checkHistory(name, table, targetState)
        .map(ours -> checkRows(name, table, targetState, ours, scratch))
        .orElse(true);
  }

  /** Like {@link #check}, but returns false for a table that was changed. */
  static boolean isProvenUnchanged(
      TableName name, Table table, IcebergTargetState targetState, Path scratch) {
    try {
      return check(name, table, targetState, scratch);
    } catch (UrutauException e) {
      if (EXTERNAL_CHANGES.contains(e.code())) {
        return false;
      }
      throw e;
    }
  }

  /**
   * Like {@link #check}. Unproven rows make the table start again, and its start decides what
   * follows.
   */
  static void requireUnchanged(
      TableName name, Table table, IcebergTargetState targetState, Path scratch) {
    if (!check(name, table, targetState, scratch)) {
      throw SinkCodes.MOVED.error(name);
    }
  }

  private static boolean changesRows(Snapshot snapshot) {
    return !DataOperations.REPLACE.equals(snapshot.operation())
        && (!snapshot.summary().containsKey(SnapshotSummary.TOTAL_RECORDS_PROP)
            || FILE_CHANGES.stream()
                .anyMatch(count -> !snapshot.summary().getOrDefault(count, "0").equals("0")));
  }

  static boolean hasFiles(Table table) {
    Snapshot head = table.currentSnapshot();
    return head != null
        && head.dataManifests(table.io()).stream()
            .anyMatch(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles());
  }
}
