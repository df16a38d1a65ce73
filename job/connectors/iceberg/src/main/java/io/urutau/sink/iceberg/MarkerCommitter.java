package io.urutau.sink.iceberg;

import io.urutau.lake.LakeSettings;
import io.urutau.lake.OptimisticTableUpdater;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.maintenance.SnapshotThinner;
import io.urutau.logging.Log;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Commits markers: empty snapshots that note which of Urutau's commits has the same rows. A marker
 * outlives the snapshots around it, as proof of that and as a point to go back to. The commit that
 * adds one also thins the table's history, and removes the references of release 0.1.0.
 */
final class MarkerCommitter {
  private static final Log LOG = Log.of(MarkerCommitter.class);

  private final String pipeline;
  private final SnapshotThinner thinner;

  MarkerCommitter(String pipeline, LakeSettings settings) {
    this.pipeline = pipeline;
    this.thinner = new SnapshotThinner(settings);
  }

  /** Whether the table has a tag or a branch of release 0.1.0 that it no longer needs. */
  static boolean hasFormerReferences(TableMetadata table) {
    return !stagesOnBranches(table) && formerReferences(table).findAny().isPresent();
  }

  /**
   * Commits a marker if the history has to be thinned, or if {@code wanted} holds.
   *
   * @param check must refuse a table whose rows may differ from those of Urutau's last commit
   */
  void commitIf(
      RefreshingTable table,
      Predicate<TableMetadata> wanted,
      BiConsumer<Table, IcebergTargetState> check) {
    Predicate<TableMetadata> due =
        metadata ->
            !stagesOnBranches(metadata)
                && (hasFormerReferences(metadata)
                    || wanted.test(metadata)
                    || thinner.isDue(metadata));
    if (table.peek().filter(due).isEmpty()) {
      return;
    }
    OptimisticTableUpdater.apply(
        table,
        IcebergCodes.REPLACED,
        due.negate(),
        draft -> {
          IcebergTargetState targetState =
              IcebergTargetState.read(pipeline, table.name(), draft.current())
                  .orElseThrow(() -> IcebergCodes.REPLACED.error(table.name()));
          check.accept(draft.table(), targetState);
          draft.appendEmpty(targetState.summaryOfSameRows());
          formerReferences(draft.current())
              .toList()
              .forEach(name -> draft.edit(metadata -> metadata.removeRef(name)));
          thinner.thin(draft);
        });
  }

  /**
   * Commits the marker that a table needs when it resumes.
   *
   * @param accepted a snapshot whose rows are to be trusted although they are unproven, or null
   */
  void commitAtStart(RefreshingTable table, @Nullable Long accepted, Path scratch) {
    Predicate<@Nullable Snapshot> isAccepted =
        head -> head != null && Objects.equals(accepted, head.snapshotId());
    commitIf(
        table,
        metadata -> isAccepted.test(metadata.currentSnapshot()),
        (found, targetState) -> {
          if (isAccepted.test(found.currentSnapshot())) {
            LOG.event(IcebergCodes.UNPROVEN.event(table.name()));
          } else {
            ExternalChangeCheck.requireUnchanged(table.name(), found, targetState, scratch);
          }
        });
  }

  /** Whether a copy may still need the branches on which release 0.1.0 began it. */
  private static boolean stagesOnBranches(TableMetadata table) {
    return StagedCopy.PARTS.stream().anyMatch(table.refs()::containsKey)
        && "in_progress".equals(table.properties().get(ReservedNames.COPY_STATE));
  }

  private static Stream<String> formerReferences(TableMetadata table) {
    return Stream.concat(Stream.of(ReservedNames.FENCE_TAG), StagedCopy.PARTS.stream())
        .filter(table.refs()::containsKey);
  }
}
