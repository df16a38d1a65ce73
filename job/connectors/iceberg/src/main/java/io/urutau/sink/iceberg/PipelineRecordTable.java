package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.lake.LongHistoryLimiter;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableName;
import io.urutau.sink.PipelineRecordCodec;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.storage.StateJson;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;

/** Stores the pipeline record in a property of an Iceberg table whose main branch has no rows. */
final class PipelineRecordTable {
  private static final String PREFIX = TableName.RECORD_PREFIX;
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.optional(1, "unused", Types.StringType.get()));
  private static final Map<String, String> PROPERTIES =
      Map.of(
          TableProperties.FORMAT_VERSION,
          "2",
          TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
          "true",
          TableProperties.METADATA_PREVIOUS_VERSIONS_MAX,
          "10",
          "comment",
          "Urutau keeps a pipeline's record in the property " + ReservedNames.RECORD);

  private final LakeClient lake;
  private final TableName name;
  private final RefreshingTable table;
  private final PipelineRecordCodec codec;
  private final TableListBranch lists;

  PipelineRecordTable(LakeClient lake, String namespace, String pipeline, Path scratch) {
    this.lake = lake;
    this.name = new TableName(namespace, PREFIX + LakeClient.sanitizeName(pipeline));
    this.table = new RefreshingTable(lake, name);
    this.codec = new PipelineRecordCodec(name.toString());
    this.lists = new TableListBranch(name, scratch);
  }

  /** Refuses a target whose name is reserved for pipeline records. */
  static TableName requireNotReserved(TableName target) {
    if (target.name().toLowerCase(Locale.ROOT).startsWith(PREFIX)) {
      throw IcebergCodes.RESERVED_NAME.error(target, PREFIX);
    }
    return target;
  }

  Optional<PipelineRecord> read() {
    Optional<PipelineRecord> record =
        lake.retryOnMissingFile(
            name, () -> lake.read(name, () -> lake.load(name).flatMap(this::parse)));
    record
        .map(PipelineRecord::progress)
        .ifPresent(
            progress ->
                progress
                    .tables()
                    .forEach(
                        (target, listed) ->
                            LongHistoryLimiter.expectCommits(target, listed.sequence())));
    return record;
  }

  synchronized void replace(Optional<PipelineRecord> expected, PipelineRecord next) {
    lake.run(
        name,
        () -> {
          if (expected.isEmpty() && table.refresh().isEmpty()) {
            table.startFrom(lake.create(name, SCHEMA, PartitionSpec.unpartitioned(), PROPERTIES));
          }
          List<String> expiredFiles = new ArrayList<>();
          PropertyCompareAndSet.apply(
              table,
              metadata -> parse(StagedTableOperations.of(table.operations(), metadata).table()),
              expected,
              next,
              SinkCodes.MOVED,
              draft -> {
                expiredFiles.clear();
                expiredFiles.addAll(expireSnapshots(draft));
                store(draft, next);
              });
          CatalogUtil.deleteFiles(table.operations().io(), expiredFiles, "expired");
        });
  }

  private void store(StagedTableOperations draft, PipelineRecord next) {
    String text =
        codec.write(
            Optional.ofNullable(draft.current().properties().get(ReservedNames.RECORD)),
            next,
            list -> lists.read(draft.table(), list),
            list -> Optional.of(lists.write(draft, list)));
    if (codec.listName(text).isEmpty()) {
      draft.edit(metadata -> metadata.removeRef(ReservedNames.TABLE_LIST_BRANCH));
    }
    // A REST catalog compares branches and not properties, so each write moves main to a new
    // snapshot.
    draft.resetBranch(SnapshotRef.MAIN_BRANCH, Map.of());
    draft.edit(metadata -> metadata.setProperties(Map.of(ReservedNames.RECORD, text)));
  }

  /** Removes the snapshots that were replaced before this write, and returns their files. */
  private static List<String> expireSnapshots(StagedTableOperations draft) {
    Table before = draft.table();
    List<Snapshot> expired = new ArrayList<>(draft.current().snapshots());
    expired.remove(before.currentSnapshot());
    expired.remove(before.snapshot(ReservedNames.TABLE_LIST_BRANCH));
    draft.edit(metadata -> metadata.removeSnapshots(expired));
    return expired.stream()
        .flatMap(snapshot -> TableListBranch.filesOf(snapshot, draft.io()).stream())
        .toList();
  }

  private Optional<PipelineRecord> parse(Table stored) {
    String json = stored.properties().get(ReservedNames.RECORD);
    if (json == null && stored.currentSnapshot() != null) {
      throw StateJson.UNREADABLE.error(
          name, "the property " + ReservedNames.RECORD + " is missing");
    }
    return Optional.ofNullable(json)
        .map(text -> codec.parse(text, list -> lists.read(stored, list)));
  }
}
