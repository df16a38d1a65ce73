package io.urutau.sink.iceberg;

import io.urutau.error.UrutauException;
import io.urutau.lake.LakeClient;
import io.urutau.lake.LongHistoryLimiter;
import io.urutau.lake.OptimisticTableUpdater;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.ServiceTableOperations;
import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.maintenance.MaintenanceContext;
import io.urutau.lake.maintenance.OrphanFileCleaner;
import io.urutau.lake.maintenance.SnapshotExpirer;
import io.urutau.lake.maintenance.TableCompactor;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.TableMaintenance;
import io.urutau.sink.iceberg.compare.EqualityDeleteJoin;
import io.urutau.state.PipelineRecord;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * Runs one maintenance task on a table, after checking that the table belongs to this pipeline, is
 * not suspended or being copied, and has not been modified externally.
 */
final class IcebergMaintenance implements TableMaintenance {
  private final LakeClient lake;
  private final String pipeline;
  private final TableName name;
  private final MaintenanceTask task;
  private final Consumer<MaintenanceContext> work;
  private final Path scratch;

  /** The last snapshot whose rows had to be counted, and whether its files proved their values. */
  private long countedSnapshot;

  private boolean countedIsProven;

  IcebergMaintenance(
      LakeClient lake,
      PipelineRecordTable record,
      String pipeline,
      TableName name,
      MaintenanceTask task,
      Path scratch) {
    this.lake = lake;
    this.pipeline = pipeline;
    this.name = name;
    this.task = task;
    this.scratch = scratch;
    if (task instanceof MaintenanceTask.Compaction settings) {
      work = new TableCompactor(settings, EqualityDeleteJoin.of(name, scratch))::run;
    } else if (task instanceof MaintenanceTask.Expiry settings) {
      SnapshotExpirer expirer = new SnapshotExpirer(settings, InstantSource.system());
      MarkerCommitter markers = new MarkerCommitter(pipeline, lake.settings());
      work =
          context -> {
            commitMarker(markers, context.table());
            if (!settings.byDefault()
                || !ServiceTableOperations.isCleanedByOwner(context.table().operations())) {
              expirer.run(context);
            }
          };
    } else {
      OrphanFileCleaner cleanup = new OrphanFileCleaner((MaintenanceTask.OrphanCleanup) task);
      work = context -> cleanup.run(context, committedThrough(record));
    }
  }

  @Override
  public void pass(ObjLongConsumer<String> counts) {
    lake.retryOnMissingFile(
        name,
        () -> {
          attempt(counts);
          return name;
        });
  }

  private void attempt(ObjLongConsumer<String> counts) {
    lake.run(
        name,
        () -> {
          RefreshingTable table = new RefreshingTable(lake, name);
          if (table.refresh().isEmpty()) {
            throw deferred("it does not exist yet");
          }
          // Do not keep a long history in memory while the task waits for its turn.
          table.releaseIfLong();
          LongHistoryLimiter.maintain(
              name,
              () -> work.accept(new MaintenanceContext(table, this::guard, this::summary, counts)));
        });
  }

  /** Sets or removes the table property that suspends all maintenance of the table. */
  static void suspend(LakeClient lake, String pipeline, TableName name, boolean suspended) {
    OptimisticTableUpdater.apply(
        new RefreshingTable(lake, name),
        IcebergCodes.NOT_WRITTEN_YET,
        table -> {
          if (IcebergTargetState.read(pipeline, name, table).isEmpty()) {
            throw IcebergCodes.NOT_WRITTEN_YET.error(name);
          }
          return table.properties().containsKey(ReservedNames.SUSPENDED) == suspended;
        },
        draft ->
            draft.edit(
                table ->
                    suspended
                        ? table.setProperties(
                            Map.of(
                                ReservedNames.SUSPENDED,
                                Instant.now().truncatedTo(ChronoUnit.SECONDS).toString()))
                        : table.removeProperties(Set.of(ReservedNames.SUSPENDED))));
  }

  private void guard(Table table) {
    TableMetadata metadata = ((BaseTable) table).operations().current();
    IcebergTargetState targetState = targetState(table);
    String since = metadata.properties().get(ReservedNames.SUSPENDED);
    if (since != null) {
      throw SinkCodes.SUSPENDED.error(name, since);
    }
    if (task instanceof MaintenanceTask.Expiry expiry
        && expiry.byDefault()
        && !metadata.properties().containsKey(ReservedNames.CREATED)) {
      throw deferred("Urutau did not create it, and the spec does not ask for snapshotExpiry");
    }
    // Publishing a copy can take a long time, and starts again whenever anyone else commits.
    if (targetState.state().copy() != null) {
      throw deferred("it is being copied");
    }
    // After an external change, expiry would remove both the evidence and the snapshot to roll back
    // to.
    Optional<UrutauException> externalChange =
        ExternalChangeCheck.catchExternalChange(() -> isProven(table, targetState));
    if (externalChange.isPresent()) {
      throw IcebergCodes.UNMAINTAINED.error(
          name, String.valueOf(externalChange.get().getMessage()));
    }
  }

  /**
   * Refuses a table that was changed externally, and returns whether it is proven that it was not.
   */
  private boolean isProven(Table table, IcebergTargetState targetState) {
    SnapshotAnchor.PublishedSnapshot ours =
        ExternalChangeCheck.checkHistory(name, table, targetState).orElse(null);
    if (ours != null && countedSnapshot != table.currentSnapshot().snapshotId()) {
      countedIsProven = ExternalChangeCheck.checkRows(name, table, targetState, ours, scratch);
      countedSnapshot = table.currentSnapshot().snapshotId();
    }
    return ours == null || countedIsProven;
  }

  private Map<String, String> summary(Table table) {
    IcebergTargetState targetState = targetState(table);
    Map<String, String> summary = targetState.summaryOfSameRows();
    if (!isProven(table, targetState)) {
      summary.remove(ReservedNames.SAME_ROWS);
    }
    return summary;
  }

  /**
   * Notes that another tool's compaction left the rows as they were, before expiry removes the
   * snapshots that show it. This also thins a table that has no commits.
   */
  private void commitMarker(MarkerCommitter markers, RefreshingTable table) {
    Function<TableMetadata, Table> view =
        metadata -> StagedTableOperations.of(table.operations(), metadata).table();
    Table found = view.apply(table.peek().orElseThrow(() -> deferred("it does not exist yet")));
    guard(found);
    if (isProven(found, targetState(found))) {
      markers.commitIf(
          table,
          metadata -> endsWithAnotherTool(view.apply(metadata)),
          (latest, targetState) -> {
            guard(latest);
            if (!isProven(latest, targetState)) {
              throw deferred("another tool is rewriting it");
            }
          });
    }
  }

  private boolean endsWithAnotherTool(Table table) {
    SnapshotAnchor.PublishedSnapshot ours = targetState(table).anchor().published();
    Snapshot head = table.currentSnapshot();
    return ours != null && head != null && !ExternalChangeCheck.hasSameRows(table, head, ours);
  }

  private IcebergTargetState targetState(Table table) {
    return IcebergTargetState.read(pipeline, name, ((BaseTable) table).operations().current())
        .orElseThrow(() -> deferred("the pipeline has not written it yet"));
  }

  /**
   * Returns the time of the pipeline record's position. Any file that a run has written and not yet
   * committed is newer than that.
   */
  private Instant committedThrough(PipelineRecordTable record) {
    return record
        .read()
        .map(PipelineRecord::progress)
        .map(PipelineRecord.RecordedProgress::asOf)
        .orElseThrow(() -> deferred("the pipeline has not recorded a position yet"));
  }

  private UrutauException deferred(String reason) {
    return SinkCodes.MAINTENANCE_DEFERRED.error(name, reason);
  }
}
