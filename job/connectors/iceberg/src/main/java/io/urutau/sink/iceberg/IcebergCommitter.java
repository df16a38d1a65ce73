package io.urutau.sink.iceberg;

import io.urutau.lake.LakeClient;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableRoute;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Commits a table's rows and stored state together, in one change of the table's metadata. */
final class IcebergCommitter implements TableCommitter {
  private final LakeClient lake;
  private final TableRoute route;
  private final Path scratch;
  private final long fileSize;
  private final KeyIndexCache keyIndexCache;
  private final RefreshingTable table;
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
    if (attempted != null && committed.snapshot(attempted.latest().snapshotId()) != null) {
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

  private SnapshotBuilder.BuiltSnapshot attempt(StagedTableOperations draft, TableCommit commit) {
    IcebergTargetState targetState = readTargetState(draft.current());
    ExternalChangeCheck.check(route.target(), draft.table(), targetState, scratch);
    boolean stages = commit.next().copy() != null;
    StagedTableOperations evolved =
        stages ? StagedTableOperations.detached(draft.current()) : draft;
    SchemaEvolver schemaEvolver = new SchemaEvolver(evolved, route, Optional.of(targetState));
    SnapshotBuilder.BuiltSnapshot built =
        buildSnapshot(
            CommitAttempt.prepare(
                route, draft, targetState, commit, schemaEvolver, evolved.table(), fileSize));
    SnapshotAnchor before = targetState.anchor();
    SnapshotAnchor.StagingBranches staging = before.staging();
    SnapshotAnchor after =
        stages && staging != null
            ? new SnapshotAnchor(
                before.published(),
                SnapshotAnchor.StagingBranches.at(
                    draft.current(),
                    staging.fields(),
                    staging.replacesUnknownRows(),
                    staging.defaultsWith(commit.defaults())),
                before.fields(),
                before.partitionBy())
            : new SnapshotAnchor(
                new SnapshotAnchor.PublishedSnapshot(built.latest(), built.rows()),
                null,
                schemaEvolver.ids(),
                schemaEvolver.partitionBy());
    new IcebergTargetState(commit.next(), after).store(draft, built.latest());
    return built;
  }

  private SnapshotBuilder.BuiltSnapshot buildSnapshot(CommitAttempt attempt) {
    if (index == null) {
      index = keyIndexCache.borrow(route.target(), attempt.draft().current().uuid());
    }
    if (snapshotBuilder == null || !snapshotBuilder.isValidFor(attempt)) {
      snapshotBuilder = new SnapshotBuilder(route, attempt, index.index(), scratch);
    }
    try {
      if (state.copy() == null) {
        return snapshotBuilder.applyToMain(attempt);
      }
      return attempt.commit().next().copy() == null
          ? snapshotBuilder.publish(attempt)
          : snapshotBuilder.stage(attempt);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }
}
