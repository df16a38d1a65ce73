package io.urutau.sink.iceberg;

import io.urutau.event.UrutauException;
import io.urutau.lake.Lake;
import io.urutau.lake.LongHistories;
import io.urutau.lake.StoredNames;
import io.urutau.lake.TableHandle;
import io.urutau.lake.Updates;
import io.urutau.lake.upkeep.Compaction;
import io.urutau.lake.upkeep.Expiry;
import io.urutau.lake.upkeep.OrphanCleanup;
import io.urutau.lake.upkeep.Subject;
import io.urutau.plan.TableName;
import io.urutau.plan.Tick;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.Upkeep;
import io.urutau.sink.iceberg.compare.EqualityDeletes;
import io.urutau.state.PipelineRecord;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * Runs maintenance on a table for as long as it is this pipeline's, and as the pipeline left it.
 */
final class IcebergUpkeep implements Upkeep {
  private final Lake lake;
  private final String pipeline;
  private final TableName name;
  private final Tick tick;
  private final Consumer<Subject> work;
  private final Path scratch;

  /** The last snapshot whose rows were checked across a gap in the history. */
  private long checkedSnapshot;

  IcebergUpkeep(
      Lake lake, RecordTable record, String pipeline, TableName name, Tick tick, Path scratch) {
    this.lake = lake;
    this.pipeline = pipeline;
    this.name = name;
    this.tick = tick;
    this.scratch = scratch;
    if (tick instanceof Tick.Compaction settings) {
      work = new Compaction(settings, EqualityDeletes.of(name, scratch))::pass;
    } else if (tick instanceof Tick.Expiry settings) {
      work = new Expiry(settings, InstantSource.system())::pass;
    } else {
      OrphanCleanup cleanup = new OrphanCleanup((Tick.OrphanCleanup) tick);
      work = subject -> cleanup.pass(subject, settled(record));
    }
  }

  @Override
  public void pass(ObjLongConsumer<String> counts) {
    lake.despiteExpiry(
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
          TableHandle handle = new TableHandle(lake, name);
          if (handle.refresh().isEmpty()) {
            throw deferred("it does not exist yet");
          }
          // A long history must not be held while the pass waits for its turn.
          handle.rest();
          LongHistories.maintain(name, () -> work.accept(new Subject(handle, this::guard, counts)));
        });
  }

  /** Stores or removes the mark that keeps all maintenance off the table. */
  static void suspend(Lake lake, String pipeline, TableName name, boolean suspended) {
    Updates.apply(
        new TableHandle(lake, name),
        IcebergCodes.NOT_MIRRORED,
        table -> {
          if (Standing.read(pipeline, name, table).isEmpty()) {
            throw IcebergCodes.NOT_MIRRORED.error(name);
          }
          return table.properties().containsKey(StoredNames.SUSPENDED) == suspended;
        },
        draft ->
            draft.edit(
                table ->
                    suspended
                        ? table.setProperties(
                            Map.of(
                                StoredNames.SUSPENDED,
                                Instant.now().truncatedTo(ChronoUnit.SECONDS).toString()))
                        : table.removeProperties(Set.of(StoredNames.SUSPENDED))));
  }

  private void guard(Table table) {
    TableMetadata metadata = ((BaseTable) table).operations().current();
    Standing standing =
        Standing.read(pipeline, name, metadata)
            .orElseThrow(() -> deferred("the pipeline has not written it yet"));
    String since = metadata.properties().get(StoredNames.SUSPENDED);
    if (since != null) {
      throw SinkCodes.SUSPENDED.error(name, since);
    }
    if (tick instanceof Tick.Expiry expiry
        && expiry.byDefault()
        && !metadata.properties().containsKey(StoredNames.CREATED)) {
      throw deferred("Urutau did not create it, and the spec does not ask for snapshotExpiry");
    }
    // A publish can take long, and begins again whenever anyone else commits.
    if (standing.state().copy() != null) {
      throw deferred("it is being copied");
    }
    // Expiry would remove both the evidence and the snapshot to go back to.
    Optional<UrutauException> disturbance = Audit.disturbance(() -> audit(table, standing));
    if (disturbance.isPresent()) {
      throw IcebergCodes.UNMAINTAINED.error(name, String.valueOf(disturbance.get().getMessage()));
    }
  }

  /** Expiry moves the fence tag to the current snapshot, which vouches for that one's rows. */
  private void audit(Table table, Standing standing) {
    boolean unproven = Audit.checkHistory(name, table, standing).isPresent();
    if (unproven
        && tick instanceof Tick.Expiry
        && checkedSnapshot != table.currentSnapshot().snapshotId()) {
      HistoryGap.check(name, table, standing, scratch);
      checkedSnapshot = table.currentSnapshot().snapshotId();
    }
  }

  /**
   * Whatever a run has prepared and not committed, it wrote after the record's position was cut.
   */
  private Instant settled(RecordTable record) {
    return record
        .read()
        .map(PipelineRecord::progress)
        .map(PipelineRecord.Progress::asOf)
        .orElseThrow(() -> deferred("the pipeline has not recorded a position yet"));
  }

  private UrutauException deferred(String reason) {
    return SinkCodes.UPKEEP_DEFERRED.error(name, reason);
  }
}
