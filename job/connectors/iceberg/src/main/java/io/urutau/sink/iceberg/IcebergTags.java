package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.lake.OptimisticTableUpdater;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TagSchedule;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.ConsistentTags.TagRequest;
import io.urutau.sink.SinkCodes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * Stores consistent tags as Iceberg tags. A tag's commit moves no branch, so a REST catalog never
 * finds it in conflict with a commit of rows.
 *
 * @param record the table that holds the pipeline record
 */
record IcebergTags(
    LakeClient lake, String pipeline, TableName record, TagSchedule schedule, Path scratch)
    implements ConsistentTags {
  private static final String TRIAL_TAG = "urutau_trial";

  /** Tags the current snapshot of a table, sees that the catalog kept the tag, and removes it. */
  static void tryOut(LakeClient lake, TableName name) {
    lake.run(
        name,
        () -> {
          RefreshingTable table = new RefreshingTable(lake, name);
          commit(
              table,
              TRIAL_TAG,
              metadata -> metadata.currentSnapshot().snapshotId(),
              metadata -> List.of());
          OptimisticTableUpdater.apply(
              table,
              SinkCodes.MOVED,
              metadata -> metadata.ref(TRIAL_TAG) == null,
              draft -> draft.edit(metadata -> metadata.removeRef(TRIAL_TAG)));
        });
  }

  @Override
  public void check() {
    tryOut(lake, record);
  }

  @Override
  public void add(TagRequest request) {
    TableName name = request.route().target();
    lake.run(
        name,
        () -> {
          RefreshingTable table = new RefreshingTable(lake, name);
          commit(
              table,
              request.name(),
              metadata -> snapshotToTag(table, metadata, request),
              metadata -> surplus(metadata, request));
        });
  }

  @Override
  public SortedSet<String> list(TableRoute route) {
    return lake.read(
        route.target(),
        () ->
            lake.load(route.target())
                .map(table -> names(table.operations().current()))
                .orElseGet(TreeSet::new));
  }

  /** Adds a tag and removes others in one commit. A tag that exists is never moved. */
  private static void commit(
      RefreshingTable table,
      String tag,
      ToLongFunction<TableMetadata> snapshot,
      Function<TableMetadata, List<String>> surplus) {
    OptimisticTableUpdater.apply(
        table,
        SinkCodes.MOVED,
        metadata -> metadata.ref(tag) != null,
        draft -> {
          SnapshotRef ref = SnapshotRef.tagBuilder(snapshot.applyAsLong(draft.current())).build();
          List<String> old = surplus.apply(draft.current());
          draft.edit(
              metadata -> {
                old.forEach(metadata::removeRef);
                return metadata.setRef(tag, ref);
              });
        });
    TableMetadata stored = table.refresh().orElseThrow(() -> SinkCodes.MOVED.error(table.name()));
    if (stored.ref(tag) == null) {
      // A REST catalog lets an expiry that began earlier remove the snapshot together with its tag.
      throw SinkCodes.MOVED.error(table.name());
    }
  }

  /**
   * Prefers the newest snapshot with the same rows, such as an idle table's compaction. Otherwise
   * each tag would keep the rows that the compaction has erased.
   */
  private long snapshotToTag(RefreshingTable table, TableMetadata metadata, TagRequest request) {
    long recorded = Long.parseLong(request.snapshot());
    Table current = StagedTableOperations.of(table.operations(), metadata).table();
    if (IcebergTargetState.read(pipeline, table.name(), metadata)
        .filter(
            found ->
                found.state().equals(request.state())
                    && ExternalChangeCheck.isProvenUnchanged(table.name(), current, found, scratch))
        .isPresent()) {
      return metadata.currentSnapshot().snapshotId();
    }
    if (metadata.snapshot(recorded) == null) {
      throw SinkCodes.TAG_TOO_LATE.error(table.name(), request.name(), recorded);
    }
    return recorded;
  }

  /** Returns the oldest tags that have to go to make room for a new one. */
  private List<String> surplus(TableMetadata metadata, TagRequest request) {
    SortedSet<String> names = names(metadata);
    return names.stream()
        .filter(name -> name.compareTo(request.name()) < 0 && !name.equals(request.spared()))
        .limit(Math.max(0, names.size() + 1 - schedule.keep()))
        .toList();
  }

  private static SortedSet<String> names(TableMetadata metadata) {
    return metadata.refs().entrySet().stream()
        .filter(ref -> ref.getValue().isTag())
        .map(Map.Entry::getKey)
        .filter(NAME.asMatchPredicate())
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
