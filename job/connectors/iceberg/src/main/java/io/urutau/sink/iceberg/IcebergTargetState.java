package io.urutau.sink.iceberg;

import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink.TableSize;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.state.CopyState;
import io.urutau.state.TableState;
import io.urutau.storage.StateJson;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;

/**
 * The stored state of an Iceberg table, as it is kept in the table's properties: the engine's
 * {@link TableState}, and the anchor that ties it to snapshots.
 */
record IcebergTargetState(TableState state, SnapshotAnchor anchor) {
  private static final int FIRST_FORMAT_WITH_DEFAULTS = 3;

  /**
   * Reads the stored state, or returns empty if the table has none. It refuses state that is
   * unreadable or belongs to another pipeline.
   */
  static Optional<IcebergTargetState> read(
      String pipeline, TableName table, TableMetadata metadata) {
    Map<String, String> properties = metadata.properties();
    if (!properties.containsKey(ReservedNames.STATE)
        && !properties.containsKey(ReservedNames.ANCHOR)) {
      return Optional.empty();
    }
    TableState state = parse(table, properties, ReservedNames.STATE, TableState.class);
    if (!pipeline.equals(state.pipeline())) {
      throw SinkCodes.OTHER_PIPELINE.error(table, state.pipeline());
    }
    SnapshotAnchor anchor = parse(table, properties, ReservedNames.ANCHOR, SnapshotAnchor.class);
    if ((state.published() == null) != (anchor.published() == null)
        || (state.copy() == null) != (anchor.staging() == null)
        || (state.published() == null && state.copy() == null)) {
      throw StateJson.UNREADABLE.error(table, "its parts contradict each other");
    }
    return Optional.of(new IcebergTargetState(state, anchor));
  }

  /**
   * Returns whether the copy in progress is a repair. Publishing it then replaces only the rows
   * that differ.
   */
  boolean isRepair() {
    CopyState copy = state.copy();
    SnapshotAnchor.Staging staging = anchor.staging();
    return copy != null
        && staging != null
        && copy.repair()
        && !staging.replacesUnknownRows()
        && state.published() != null
        && copy.staged().schema().hasKey()
        && staging.fields().fieldIds().equals(anchor.fields().fieldIds());
  }

  /** Returns the summary entries for a snapshot that is committed with this state. */
  static Map<String, String> summary(TableState state) {
    return Map.of(ReservedNames.POSITION, state.followed().position().label());
  }

  /** Returns the summary entries for a snapshot that leaves main's rows as they are. */
  Map<String, String> summaryOfSameRows() {
    Map<String, String> summary = new HashMap<>();
    if (anchor.describesMain()) {
      summary.put(
          ReservedNames.POSITION, Objects.requireNonNull(state.published()).position().label());
      summary.put(
          ReservedNames.SAME_ROWS,
          Long.toString(Objects.requireNonNull(anchor.published()).snapshot()));
    }
    SnapshotAnchor.Staging staging = anchor.staging();
    if (staging != null && staging.parts() != null) {
      staging
          .parts()
          .forEach((name, part) -> summary.put(ReservedNames.STAGED + name, part.manifestList()));
    }
    return summary;
  }

  /** Writes the state of a copy in progress into the draft, with an empty snapshot on main. */
  Snapshot storeWithoutRows(StagedTableOperations draft) {
    Snapshot snapshot = draft.appendEmpty(summaryOfSameRows());
    SnapshotAnchor.PublishedSnapshot published =
        anchor.describesMain()
            ? new SnapshotAnchor.PublishedSnapshot(snapshot, anchor.rows())
            : anchor.published();
    new IcebergTargetState(
            state,
            new SnapshotAnchor(published, anchor.staging(), anchor.fields(), anchor.partitionBy()))
        .store(draft);
    return snapshot;
  }

  /**
   * Writes this state into a draft that has added a snapshot to main. A REST catalog compares no
   * properties, so it is that snapshot which makes two changes of state conflict.
   */
  void store(StagedTableOperations draft) {
    Map<String, String> properties = new HashMap<>();
    properties.put(ReservedNames.STATE, StateJson.write(state));
    properties.put(ReservedNames.ANCHOR, StateJson.write(anchor));
    properties.put(ReservedNames.COPY_STATE, state.copy() == null ? "complete" : "in_progress");
    if (state.published() != null) {
      properties.put(ReservedNames.POSITION, state.published().position().label());
    }
    // A commit that release 0.1.0 has under way is refused only if its tag has changed.
    draft.edit(metadata -> metadata.setProperties(properties).removeRef(ReservedNames.FENCE_TAG));
  }

  /** Whether each field is one that a scan returns, or one that an earlier rewrite has emptied. */
  boolean scansAllValuesOf(TableMetadata table) {
    FieldIds ids = anchor.fields();
    Set<Integer> scanned = ids.only(state.followed().schema()).fieldIds();
    return table.schema().columns().stream()
        .allMatch(
            field ->
                scanned.contains(field.fieldId())
                    || (ids.fieldIds().contains(field.fieldId())
                        && field.name().endsWith("_old_" + field.fieldId())));
  }

  static TableSize size(String pipeline, TableName name, TableMetadata metadata) {
    Snapshot head = metadata.currentSnapshot();
    Map<String, String> totals = head == null ? Map.of() : head.summary();
    return new TableSize(
        read(pipeline, name, metadata).map(targetState -> targetState.anchor().rows()).orElse(0L),
        PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_DATA_FILES_PROP, 0)
            + PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_DELETE_FILES_PROP, 0),
        PropertyUtil.propertyAsLong(totals, SnapshotSummary.TOTAL_FILE_SIZE_PROP, 0));
  }

  static StoredTable toStoredTable(TableState state, TableMetadata metadata) {
    Snapshot head = metadata.currentSnapshot();
    return new StoredTable(
        state,
        state.published() == null || head == null ? null : Long.toString(head.snapshotId()),
        metadata.formatVersion() >= FIRST_FORMAT_WITH_DEFAULTS,
        SourceDroppedProperty.read(metadata));
  }

  private static <T extends Record> T parse(
      TableName table, Map<String, String> properties, String name, Class<T> type) {
    String json = properties.get(name);
    if (json == null) {
      throw StateJson.UNREADABLE.error(table, "the property " + name + " is missing");
    }
    return StateJson.read(json, type, table.toString());
  }
}
