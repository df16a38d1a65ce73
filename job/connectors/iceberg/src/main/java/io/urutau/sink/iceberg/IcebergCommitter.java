package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.maintenance.SnapshotThinner;
import io.urutau.plan.TableRoute;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Commits a table's rows and stored state together, in one change of the table's metadata. */
final class IcebergCommitter implements TableCommitter {
  private final LakeClient lake;
  private final TableRoute route;
  private final Path scratch;
  private final long fileSize;
  private final KeyIndexCache keyIndexCache;
  private final RefreshingTable table;
  private final MarkerCommitter markers;
  private TableState state;
  private DeleteCounts deletes = DeleteCounts.NONE;
  private KeyIndexCache.@Nullable CachedIndex index;
  private @Nullable SnapshotBuilder snapshotBuilder;
  private SnapshotBuilder.@Nullable BuiltSnapshot attempted;

  IcebergCommitter(
      LakeClient lake,
      TableRoute route,
      TableState state,
      Path scratch,
      long fileSize,
      KeyIndexCache keyIndexCache) {
    this.lake = lake;
    this.route = route;
    this.state = state;
    this.scratch = scratch;
    this.fileSize = fileSize;
    this.keyIndexCache = keyIndexCache;
    this.table = new RefreshingTable(lake, route.target());
    this.markers = new MarkerCommitter(state.pipeline(), lake.settings());
  }

  @Override
  public StoredTable commit(TableCommit commit) {
    if (state.copy() == null
        && !commit.next().equals(state)
        && (commit.next().copy() != null || !commit.chunks().isEmpty())) {
      throw new IllegalArgumentException("no copy of " + route.target() + " has begun");
    }
    if (state.copy() != null && commit.truncate()) {
      throw new IllegalArgumentException("a copy of " + route.target() + " cannot be truncated");
    }
    attempted = null;
    lake.run(route.target(), this::commitMarkerIfDue);
    TableMetadata committed =
        lake.call(
            route.target(),
            () ->
                PropertyCompareAndSet.apply(
                    table,
                    metadata -> Optional.of(readTargetState(metadata).state()),
                    Optional.of(state),
                    commit.next(),
                    IcebergCodes.REPLACED,
                    draft -> attempted = attempt(draft, commit)));
    // After a lost reply, the commit may be an earlier attempt and not the last one. Nothing is
    // cached then, and the next commit reads that attempt's files.
    if (attempted != null && committed.snapshot(attempted.snapshot().snapshotId()) != null) {
      attempted.afterCommit().run();
    }
    deletes = attempted == null ? DeleteCounts.NONE : attempted.deletes();
    table.releaseIfLong();
    attempted = null;
    state = commit.next();
    return IcebergTargetState.toStoredTable(state, committed);
  }

  @Override
  public DeleteCounts deletes() {
    return deletes;
  }

  @Override
  public boolean completesMovedRows() {
    return true;
  }

  @Override
  public void close() {
    snapshotBuilder = null;
    if (index != null) {
      keyIndexCache.giveBack(route.target(), index);
      index = null;
    }
  }

  private IcebergTargetState readTargetState(TableMetadata metadata) {
    return IcebergTargetState.read(state.pipeline(), route.target(), metadata)
        .orElseThrow(() -> IcebergCodes.REPLACED.error(route.target()));
  }

  private void commitMarkerIfDue() {
    markers.commitIf(
        table,
        metadata -> SnapshotThinner.needsMarker(metadata, Instant.now()),
        (found, targetState) ->
            ExternalChangeCheck.requireUnchanged(route.target(), found, targetState, scratch));
  }

  private SnapshotBuilder.BuiltSnapshot attempt(StagedTableOperations draft, TableCommit commit) {
    IcebergTargetState targetState = readTargetState(draft.current());
    ExternalChangeCheck.requireUnchanged(route.target(), draft.table(), targetState, scratch);
    if (state.copy() == null) {
      return changeMain(draft, targetState, commit, SnapshotBuilder::applyToMain);
    }
    StagedCopy copy = new StagedCopy(route.target(), draft, targetState);
    if (commit.next().copy() == null) {
      copy.requireFiles();
      return changeMain(
          draft, targetState, commit, (builder, attempt) -> builder.publish(attempt, copy));
    }
    try {
      return stage(draft, targetState, commit, copy);
    } catch (NotFoundException e) {
      copy.requireFiles();
      throw e;
    }
  }

  private SnapshotBuilder.BuiltSnapshot changeMain(
      StagedTableOperations draft,
      IcebergTargetState targetState,
      TableCommit commit,
      BiFunction<SnapshotBuilder, CommitAttempt, SnapshotBuilder.BuiltSnapshot> change) {
    SchemaEvolver schemaEvolver = new SchemaEvolver(draft, route, Optional.of(targetState));
    SnapshotBuilder.BuiltSnapshot built =
        build(
            CommitAttempt.prepare(
                route, draft, targetState, commit, schemaEvolver, draft.table(), fileSize),
            change);
    SnapshotAnchor.PublishedSnapshot published =
        new SnapshotAnchor.PublishedSnapshot(built.snapshot(), built.rows());
    new IcebergTargetState(
            commit.next(),
            new SnapshotAnchor(published, null, schemaEvolver.ids(), schemaEvolver.partitionBy()))
        .store(draft);
    return built;
  }

  private SnapshotBuilder.BuiltSnapshot stage(
      StagedTableOperations draft,
      IcebergTargetState targetState,
      TableCommit commit,
      StagedCopy copy) {
    StagedTableOperations evolved = StagedTableOperations.detached(draft.current());
    SchemaEvolver schemaEvolver = new SchemaEvolver(evolved, route, Optional.of(targetState));
    SnapshotBuilder.BuiltSnapshot staged =
        build(
            CommitAttempt.prepare(
                route, copy.draft(), targetState, commit, schemaEvolver, evolved.table(), fileSize),
            SnapshotBuilder::stage);
    SnapshotAnchor before = targetState.anchor();
    SnapshotAnchor after =
        new SnapshotAnchor(
            before.published(),
            copy.toAnchor(commit.defaults()),
            before.fields(),
            before.partitionBy());
    Snapshot empty = new IcebergTargetState(commit.next(), after).storeWithoutRows(draft);
    return new SnapshotBuilder.BuiltSnapshot(
        empty, before.rows(), staged.deletes(), staged.afterCommit());
  }

  private SnapshotBuilder.BuiltSnapshot build(
      CommitAttempt attempt,
      BiFunction<SnapshotBuilder, CommitAttempt, SnapshotBuilder.BuiltSnapshot> change) {
    if (index == null) {
      index = keyIndexCache.borrow(route.target(), attempt.draft().current().uuid());
    }
    if (snapshotBuilder == null || !snapshotBuilder.isValidFor(attempt)) {
      snapshotBuilder = new SnapshotBuilder(route, attempt, index.index(), scratch);
    }
    try {
      return change.apply(snapshotBuilder, attempt);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }
}
