package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.lake.LongHistoryLimiter;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.plan.TableName;
import io.urutau.sink.PipelineRecordCodec;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.state.PipelineRecord;
import io.urutau.storage.StateJson;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.relocated.com.google.common.collect.Sets;

/** Stores the pipeline record in a property of an Iceberg table of its own. */
final class PipelineRecordTable {
  private static final String PREFIX = "urutau_pipeline_";

  /** Snapshot summary entry: the name of the list that the snapshot has, or {@link #NO_LIST}. */
  private static final String LIST = "urutau.list";

  private static final String NO_LIST = "none";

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
  private final TableListRow lists;
  private final FormerRecordTable former;

  PipelineRecordTable(LakeClient lake, String namespace, String pipeline, Path scratch) {
    this.lake = lake;
    this.name = new TableName(namespace, PREFIX + LakeClient.sanitizeName(pipeline));
    this.table = new RefreshingTable(lake, name);
    this.codec = new PipelineRecordCodec(name.toString());
    this.lists = new TableListRow(name, scratch);
    this.former = new FormerRecordTable(lake, namespace, pipeline);
  }

  /** Refuses a target whose name is reserved for pipeline records. */
  static TableName requireNotReserved(TableName target) {
    for (String prefix : List.of(PREFIX, TableName.RECORD_PREFIX)) {
      if (target.name().toLowerCase(Locale.ROOT).startsWith(prefix)) {
        throw IcebergCodes.RESERVED_NAME.error(target, prefix);
      }
    }
    return target;
  }

  TableName name() {
    return name;
  }

  Optional<PipelineRecord> read() {
    Optional<PipelineRecord> record =
        lake.retryOnMissingFile(
            name,
            () -> lake.read(name, () -> lake.load(name).flatMap(this::parse).or(former::read)));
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
          Optional<TableMetadata> found = table.peek();
          boolean first = found.map(TableMetadata::currentSnapshot).isEmpty();
          Map<String, String> moved =
              first && expected.isPresent() ? former.replace(expected.get(), next) : Map.of();
          if (first && expected.isEmpty() && former.read().isPresent()) {
            throw SinkCodes.MOVED.error(name);
          }
          if (found.isEmpty()) {
            table.startFrom(
                lake.create(
                    name,
                    ColumnFieldMapping.newSchema(TableListRow.COLUMNS),
                    PartitionSpec.unpartitioned(),
                    PROPERTIES));
          }
          List<String> expiredFiles = new ArrayList<>();
          PropertyCompareAndSet.apply(
              table,
              metadata -> parse(StagedTableOperations.of(table.operations(), metadata).table()),
              first ? Optional.empty() : expected,
              next,
              SinkCodes.MOVED,
              draft -> {
                former.dropIfDue(draft);
                expiredFiles.clear();
                expiredFiles.addAll(expireSnapshots(draft));
                store(draft, next);
                draft.edit(metadata -> metadata.setProperties(moved));
              });
          CatalogUtil.deleteFiles(table.operations().io(), expiredFiles, "expired");
        });
  }

  /**
   * A REST catalog compares branches and not properties, so each write adds one snapshot to main.
   */
  private void store(StagedTableOperations draft, PipelineRecord next) {
    Optional<String> before =
        Optional.ofNullable(draft.current().properties().get(ReservedNames.RECORD));
    List<DataFile> written = new ArrayList<>();
    String text =
        codec.write(
            before,
            next,
            list -> lists.read(draft.table(), list),
            list -> {
              String listName = UUID.randomUUID().toString();
              written.add(lists.write(draft, listName, list));
              return Optional.of(listName);
            });
    String list = codec.listName(text).orElse(NO_LIST);
    if (list.equals(before.flatMap(codec::listName).orElse(NO_LIST))) {
      draft.appendEmpty(Map.of(LIST, list));
    } else {
      OverwriteFiles overwrite =
          StagedTableOperations.onThisThread(draft.table().newOverwrite())
              .overwriteByRowFilter(Expressions.alwaysTrue())
              .set(LIST, list);
      written.forEach(overwrite::addFile);
      overwrite.commit();
    }
    draft.edit(metadata -> metadata.setProperties(Map.of(ReservedNames.RECORD, text)));
  }

  /**
   * Removes the snapshots that were replaced before this write, and returns the files that only
   * they have.
   */
  private static Set<String> expireSnapshots(StagedTableOperations draft) {
    Table before = draft.table();
    Snapshot head = before.currentSnapshot();
    List<Snapshot> expired = new ArrayList<>(draft.current().snapshots());
    expired.remove(head);
    Set<String> files = new HashSet<>();
    for (Snapshot snapshot : expired) {
      files.add(snapshot.manifestListLocation());
      if (!Objects.equals(snapshot.summary().get(LIST), head.summary().get(LIST))) {
        files.addAll(Sets.difference(filesOf(before, snapshot), filesOf(before, head)));
      }
    }
    draft.edit(metadata -> metadata.removeSnapshots(expired));
    return files;
  }

  private static Set<String> filesOf(Table table, Snapshot snapshot) {
    Set<String> files = new HashSet<>();
    snapshot.allManifests(table.io()).forEach(manifest -> files.add(manifest.path()));
    new LiveFileTracker(DataFile::copyWithoutStats)
        .advanceTo(table, snapshot)
        .dataFiles()
        .forEach(file -> files.add(file.file().location()));
    return files;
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
