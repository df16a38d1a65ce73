package io.urutau.sink.iceberg;

import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.lake.LakeClient;
import io.urutau.lake.LakeSettings;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.sink.ConsistentTags;
import io.urutau.sink.DeclarationUpdate;
import io.urutau.sink.ScratchTables;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableMaintenance;
import io.urutau.sink.TableWriter;
import io.urutau.sink.TargetLookup;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredDeclaration;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The {@link Sink} that writes one pipeline's tables and its record to one Iceberg catalog. */
final class IcebergSink implements Sink {
  private final String pipeline;
  private final LakeSettings settings;
  private final Path scratch;
  private final LakeClient lake;
  private final PipelineRecordTable record;
  private final FileLayoutCache layouts;
  private final KeyIndexCache keyIndexCache;
  private final LastLookups lookups = new LastLookups();

  IcebergSink(String pipeline, LakeSettings settings, Path scratch) {
    this.pipeline = pipeline;
    this.settings = settings;
    this.scratch = scratch;
    this.lake = new LakeClient(settings);
    this.record = new PipelineRecordTable(lake, settings.namespace(), pipeline, scratch);
    this.layouts = new FileLayoutCache(lake, settings.targetFileSize());
    this.keyIndexCache = new KeyIndexCache(scratch);
  }

  @Override
  public Optional<PipelineRecord> record() {
    return record.read();
  }

  @Override
  public void replaceRecord(@Nullable PipelineRecord expected, PipelineRecord next) {
    record.replace(Optional.ofNullable(expected), next);
  }

  @Override
  public TargetLookup find(TableRoute route) {
    TableName name = PipelineRecordTable.requireNotReserved(route.target());
    return lake.retryOnMissingFile(name, () -> find(name));
  }

  private TargetLookup find(TableName name) {
    BaseTable table = loadAndProbe(name).orElse(null);
    if (table == null) {
      lookups.foundAbsent(name);
      return new TargetLookup.Absent();
    }
    TableMetadata metadata = table.operations().current();
    lookups.found(name, metadata);
    IcebergTargetState targetState =
        lake.call(name, () -> IcebergTargetState.read(pipeline, name, metadata)).orElse(null);
    if (targetState == null) {
      return lake.read(name, () -> TableAdopter.find(name, table));
    }
    StoredTable stored = IcebergTargetState.toStoredTable(targetState.state(), metadata);
    AtomicBoolean proven = new AtomicBoolean(true);
    Optional<UrutauException> refusal =
        ExternalChangeCheck.catchExternalChange(
            () ->
                lake.read(name, () -> ExternalChangeCheck.checkHistory(name, table, targetState))
                    .ifPresent(
                        ours ->
                            proven.set(
                                lake.call(
                                    name,
                                    () ->
                                        ExternalChangeCheck.checkRows(
                                            name, table, targetState, ours, scratch)))));
    if (refusal.isPresent()) {
      return new TargetLookup.ExternallyModified(stored, refusal.get());
    }
    if (!proven.get()) {
      lookups.foundUnproven(name, metadata.currentSnapshot().snapshotId());
    }
    return new TargetLookup.Managed(stored, !proven.get());
  }

  @Override
  public void check(TableRoute route, TableSchema schema) {
    TableName name = PipelineRecordTable.requireNotReserved(route.target());
    lake.requireAllowedName(name);
    Optional<TableMetadata> found =
        lookups.wasAbsent(name)
            ? Optional.empty()
            : lake.retryOnMissingFile(name, () -> loadAndProbe(name))
                .map(table -> table.operations().current());
    lake.run(
        name,
        () ->
            found.ifPresentOrElse(
                table ->
                    IcebergTableSetup.check(
                        table, route, schema, IcebergTargetState.read(pipeline, name, table)),
                () -> IcebergTableSetup.planNewTable(settings, route, schema)));
  }

  @Override
  public List<CodedEvent> checkReaders(TableRoute route, TableSchema schema) {
    return ReaderCheck.run(lake, pipeline, route, schema);
  }

  @Override
  public StoredTable adopt(TableRoute route, TableState next) {
    if (next.copy() != null) {
      throw new IllegalArgumentException("a table is adopted without a copy");
    }
    return replaceState(
        route, null, next, draft -> TableAdopter.adopt(draft, route, next, scratch));
  }

  @Override
  public StoredTable beginCopy(TableRoute route, @Nullable TableState expected, TableState next) {
    return replaceState(
        route,
        expected,
        next,
        draft ->
            IcebergTableSetup.beginCopy(
                draft,
                route,
                IcebergTargetState.read(pipeline, route.target(), draft.current()),
                next,
                scratch));
  }

  @Override
  public void resume(TableRoute route, TableState state, String author) {
    TableName name = route.target();
    if (lookups.mayBeMarkedDropped(name)) {
      lake.run(name, () -> SourceDroppedProperty.remove(new RefreshingTable(lake, name)));
    }
    lookups
        .takeMarkerNeed(name)
        .ifPresent(
            need ->
                lake.run(
                    name,
                    () ->
                        new MarkerCommitter(pipeline, settings)
                            .commitAtStart(
                                new RefreshingTable(lake, name),
                                need.unprovenSnapshot(),
                                scratch)));
  }

  @Override
  public void markSourceDropped(TableRoute route, Instant since) {
    TableName name = route.target();
    lookups.forget(name);
    lake.run(
        name, () -> SourceDroppedProperty.setIfMissing(new RefreshingTable(lake, name), since));
  }

  @Override
  public boolean rename(TableRoute from, TableRoute to) {
    TableName name = PipelineRecordTable.requireNotReserved(to.target());
    lookups.forget(from.target());
    lookups.forget(name);
    layouts.invalidate(from);
    layouts.invalidate(to);
    Optional<BaseTable> renamed = lake.call(from.target(), () -> lake.rename(from.target(), name));
    renamed.ifPresent(table -> lookups.found(name, table.operations().current()));
    return renamed.isPresent();
  }

  @Override
  public boolean addsColumnsToCopies() {
    return true;
  }

  @Override
  public Optional<StoredDeclaration> declare(TableRoute route, StoredDeclaration next) {
    Optional<StoredDeclaration> found = lookups.takeDeclaration(route.target());
    if (!new DeclarationUpdate(next).isNeeded(found)) {
      return found;
    }
    return lake.call(
        route.target(),
        () -> DeclarationProperties.replace(new RefreshingTable(lake, route.target()), next));
  }

  @Override
  public TableWriter openWriter(TableRoute route, TableState state) {
    return writer(route, state, layout -> layout.forChanges(route));
  }

  @Override
  public TableWriter openChunkWriter(TableRoute route, TableState state) {
    return writer(route, state, UnaryOperator.identity());
  }

  @Override
  public TableCommitter openCommitter(TableRoute route, TableState state) {
    layouts.invalidate(route);
    return new IcebergCommitter(
        lake, route, state, scratch, settings.targetFileSize(), keyIndexCache);
  }

  @Override
  public void scan(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    TableName name = route.target();
    BaseTable table = load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    lake.run(name, () -> SnapshotScan.read(name, table, stored, scratch, rows));
  }

  /**
   * A table cannot be rewritten if it has a field that a scan does not return, because that field's
   * values would be lost. The exception is a field that an earlier rewrite has emptied.
   */
  @Override
  public boolean canRewrite(TableRoute route) {
    TableName name = route.target();
    TableMetadata table =
        load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name)).operations().current();
    IcebergTargetState targetState =
        IcebergTargetState.read(pipeline, name, table)
            .orElseThrow(() -> SinkCodes.MOVED.error(name));
    return targetState.scansAllValuesOf(table);
  }

  @Override
  public boolean scansCopies() {
    return true;
  }

  @Override
  public void scanCopy(TableRoute route, StoredTable stored, Consumer<Row> rows) {
    TableName name = route.target();
    ColumnFieldMapping fields = layouts.of(route, stored.state()).layout().fields();
    BaseTable table = load(name).orElseThrow(() -> IcebergCodes.REPLACED.error(name));
    lake.run(
        name,
        () -> {
          StagedTableOperations found =
              StagedTableOperations.of(table.operations(), table.operations().current());
          IcebergTargetState targetState =
              IcebergTargetState.read(pipeline, name, found.current())
                  .filter(state -> state.state().copy() != null)
                  .orElseThrow(() -> SinkCodes.MOVED.error(name));
          StagedCopyScan.read(new StagedCopy(name, found, targetState), fields, scratch, rows);
        });
  }

  @Override
  public TableMaintenance openMaintenance(TableRoute route, MaintenanceTask task) {
    return new IcebergMaintenance(lake, record, pipeline, route.target(), task, scratch);
  }

  @Override
  public void suspendMaintenance(TableRoute route, boolean suspended) {
    lake.run(
        route.target(),
        () -> IcebergMaintenance.suspend(lake, pipeline, route.target(), suspended));
  }

  @Override
  public Optional<String> maintenanceSuspendedSince(TableRoute route) {
    return load(route.target()).map(table -> table.properties().get(ReservedNames.SUSPENDED));
  }

  @Override
  public Optional<ConsistentTags> consistentTags() {
    return Optional.ofNullable(settings.consistentTags())
        .map(schedule -> new IcebergTags(lake, pipeline, record.name(), schedule, scratch));
  }

  @Override
  public TableSize size(TableRoute route) {
    Optional<BaseTable> table = load(route.target());
    return lake.call(
        route.target(),
        () ->
            table
                .map(
                    found ->
                        IcebergTargetState.size(
                            pipeline, route.target(), found.operations().current()))
                .orElse(new TableSize(0, 0, 0)));
  }

  @Override
  public Optional<ScratchTables> scratchTables() {
    return Optional.of(new IcebergScratchTables(lake));
  }

  @Override
  public void close() {
    keyIndexCache.close();
    lake.close();
  }

  private TableWriter writer(
      TableRoute route, TableState state, UnaryOperator<DataFileLayout> adjustLayout) {
    FileLayoutCache.CachedLayout cachedLayout = layouts.of(route, state);
    return new IcebergWriter(
        lake,
        cachedLayout.tableUuid(),
        adjustLayout.apply(cachedLayout.layout()),
        scratch,
        () -> layouts.invalidate(route));
  }

  private Optional<BaseTable> load(TableName name) {
    return lake.read(name, () -> lake.load(name));
  }

  private Optional<BaseTable> loadAndProbe(TableName name) {
    return lake.read(name, () -> lake.load(name).map(lake::checkStorageReadable));
  }

  /**
   * Replaces the stored state by compare-and-set. If no state is expected and the table is missing,
   * it creates the table first.
   */
  private StoredTable replaceState(
      TableRoute route,
      @Nullable TableState expected,
      TableState next,
      Consumer<StagedTableOperations> change) {
    TableName name = PipelineRecordTable.requireNotReserved(route.target());
    return lake.call(
        name,
        () -> {
          RefreshingTable table = new RefreshingTable(lake, name);
          boolean wasAbsent = lookups.wasAbsent(name) && route.createIfNotExists();
          lookups.forget(name);
          if (expected == null && (wasAbsent || table.refresh().isEmpty())) {
            TableMetadata planned =
                IcebergTableSetup.planNewTable(settings, route, next.followed().schema());
            String location =
                lookups
                    .takenLocation(name)
                    .map(taken -> taken + "_" + UUID.randomUUID())
                    .orElse(null);
            table.startFrom(
                lake.create(
                    name,
                    planned.schema(),
                    planned.spec(),
                    IcebergTableSetup.properties(settings),
                    location));
          }
          TableMetadata committed =
              PropertyCompareAndSet.apply(
                  table,
                  metadata ->
                      IcebergTargetState.read(pipeline, name, metadata)
                          .map(IcebergTargetState::state),
                  Optional.ofNullable(expected),
                  next,
                  SinkCodes.MOVED,
                  change.andThen(
                      draft ->
                          DeclarationProperties.addFirst(
                              draft, StoredDeclaration.of(route, next.author()))));
          layouts.invalidate(route);
          return IcebergTargetState.toStoredTable(next, committed);
        });
  }
}
