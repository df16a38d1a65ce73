package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.StoredNames;
import io.urutau.plan.Route;
import io.urutau.plan.SinkPlan;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.FileCodes;
import io.urutau.state.TableState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.exceptions.ValidationException;

/** Makes a target, or makes ready one that exists. */
final class TableSetup {
  private static final Set<Integer> FORMAT_VERSIONS = Set.of(2, 3);
  private static final Map<String, String> DEFAULTS =
      Map.of(
          TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
          "true",
          TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
          "50",
          TableProperties.MANIFEST_MIN_MERGE_COUNT,
          "32",
          // A merge rewrites a manifest up to this size, which bounds what it adds to a commit.
          TableProperties.MANIFEST_TARGET_SIZE_BYTES,
          Integer.toString(1 << 20));

  private TableSetup() {}

  /** The metadata that a new target would have. */
  static TableMetadata plan(SinkPlan plan, Route route, TableSchema rows) {
    if (!route.createIfNotExists()) {
      throw IcebergCodes.MISSING.error(route.target());
    }
    Draft draft;
    try {
      draft =
          Draft.detached(
              TableMetadata.newTableMetadata(
                  Fields.newSchema(rows),
                  PartitionSpec.unpartitioned(),
                  "/planned",
                  properties(plan)));
    } catch (IllegalArgumentException | ValidationException e) {
      throw FileCodes.MISFIT.error(route.target(), String.valueOf(e.getMessage())).because(e);
    }
    prepare(draft, route, rows, Optional.empty());
    return draft.current();
  }

  static Map<String, String> properties(SinkPlan plan) {
    Map<String, String> properties = new HashMap<>(DEFAULTS);
    properties.putAll(plan.tableProperties());
    properties.put(TableProperties.FORMAT_VERSION, Integer.toString(plan.formatVersion()));
    properties.put(StoredNames.COPY_STATE, "not_started");
    return properties;
  }

  /** Refuses a table that cannot take the rows, and changes the draft so that it is ready to. */
  static Fields prepare(Draft draft, Route route, TableSchema rows, Optional<Standing> standing) {
    TableMetadata found = draft.current();
    if (!FORMAT_VERSIONS.contains(found.formatVersion())) {
      throw IcebergCodes.FORMAT_VERSION.error(route.target(), found.formatVersion());
    }
    Fields.match(route.target(), rows, found.schema());
    if (standing.isPresent()) {
      Partitioning.follow(draft, route, standing.get().anchor());
    } else {
      Partitioning.adopt(draft, route);
      declareKey(draft, rows);
      Map<String, String> unset = new HashMap<>(DEFAULTS);
      unset.keySet().removeAll(found.properties().keySet());
      draft.edit(metadata -> metadata.setProperties(unset));
    }
    return Fields.match(route.target(), rows, draft.current().schema());
  }

  /** Opens empty staging branches in place of any earlier ones, and stores {@code next}. */
  static void beginCopy(Draft draft, Route route, Optional<Standing> standing, TableState next) {
    Fields fields = prepare(draft, route, next.followed().schema(), standing);
    Map<String, Long> staged = new TreeMap<>();
    for (String branch : List.of(StoredNames.CHUNK_BRANCH, StoredNames.LOG_BRANCH)) {
      long snapshot = draft.restart(branch, Standing.summary(next)).snapshotId();
      draft.edit(
          metadata ->
              metadata.setRef(
                  branch, SnapshotRef.branchBuilder(snapshot).maxRefAgeMs(Long.MAX_VALUE).build()));
      staged.put(branch, snapshot);
    }
    Anchor.Shown shown = standing.map(found -> found.anchor().shown()).orElse(null);
    if ((shown == null) != (next.shown() == null)) {
      throw new IllegalArgumentException("beginning a copy cannot change whether rows are shown");
    }
    new Standing(next, new Anchor(shown, staged, fields.ids(), Partitioning.declared(route)))
        .store(draft, draft.table().snapshot(StoredNames.LOG_BRANCH));
  }

  /** Making a column required is safe here, since the table has no rows. */
  private static void declareKey(Draft draft, TableSchema rows) {
    Set<String> key = rows.keyColumns().stream().map(Column::name).collect(Collectors.toSet());
    if (Fields.canIdentify(rows) && !key.equals(draft.current().schema().identifierFieldNames())) {
      UpdateSchema update = draft.table().updateSchema().allowIncompatibleChanges();
      key.forEach(update::requireColumn);
      update.setIdentifierFields(key).commit();
    }
  }
}
