package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.Lake;
import io.urutau.lake.TableHandle;
import io.urutau.plan.Route;
import io.urutau.sink.Commit;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Commits a table's rows and state together, each time as one change of its metadata. */
final class IcebergCommitter implements TableCommitter {
  private final Lake lake;
  private final Route route;
  private final Path scratch;
  private final long fileSize;
  private final Indexes indexes;
  private final TableHandle handle;
  private TableState state;
  private Deletes deletes = Deletes.NONE;
  private Indexes.@Nullable Kept index;
  private @Nullable Branches branches;
  private Branches.@Nullable Step attempted;

  IcebergCommitter(
      Lake lake, Route route, TableState state, Path scratch, long fileSize, Indexes indexes) {
    this.lake = lake;
    this.route = route;
    this.state = state;
    this.scratch = scratch;
    this.fileSize = fileSize;
    this.indexes = indexes;
    this.handle = new TableHandle(lake, route.target());
  }

  @Override
  public StoredTable commit(Commit commit) {
    if (state.copy() == null
        && !commit.next().equals(state)
        && (commit.next().copy() != null || !commit.chunks().isEmpty())) {
      throw new IllegalArgumentException("no copy of " + route.target() + " has begun");
    }
    if (state.copy() != null && commit.truncate()) {
      throw new IllegalArgumentException("a copy of " + route.target() + " cannot be truncated");
    }
    attempted = null;
    TableMetadata landed =
        lake.call(
            route.target(),
            () ->
                CompareAndSet.apply(
                    handle,
                    metadata -> Optional.of(standing(metadata).state()),
                    Optional.of(state),
                    commit.next(),
                    IcebergCodes.REPLACED,
                    draft -> attempted = attempt(draft, commit)));
    // After a lost reply it can be an earlier attempt that landed, whose files must then be read.
    if (attempted != null && landed.snapshot(attempted.latest().snapshotId()) != null) {
      attempted.landed().run();
    }
    deletes = attempted == null ? Deletes.NONE : attempted.deletes();
    handle.rest();
    attempted = null;
    state = commit.next();
    return Standing.stored(state, landed);
  }

  @Override
  public Deletes deletes() {
    return deletes;
  }

  @Override
  public boolean completesMovedRows() {
    return true;
  }

  @Override
  public void close() {
    branches = null;
    if (index != null) {
      indexes.giveBack(route.target(), index);
      index = null;
    }
  }

  private Standing standing(TableMetadata metadata) {
    return Standing.read(state.pipeline(), route.target(), metadata)
        .orElseThrow(() -> IcebergCodes.REPLACED.error(route.target()));
  }

  private Branches.Step attempt(Draft draft, Commit commit) {
    Standing standing = standing(draft.current());
    Audit.check(route.target(), draft.table(), standing, scratch);
    boolean stages = commit.next().copy() != null;
    Draft shaped = stages ? Draft.detached(draft.current()) : draft;
    Shape shape = new Shape(shaped, route, Optional.of(standing));
    Branches.Step step =
        change(Attempt.shaping(route, draft, standing, commit, shape, shaped.table(), fileSize));
    Anchor before = standing.anchor();
    Anchor.Staging staging = before.staging();
    Anchor after =
        stages && staging != null
            ? new Anchor(
                before.shown(),
                Anchor.Staging.at(draft.current(), staging.fields(), staging.overrides()),
                before.fields(),
                before.partitionBy())
            : new Anchor(
                new Anchor.Shown(step.latest(), step.rows()),
                null,
                shape.ids(),
                shape.partitionBy());
    new Standing(commit.next(), after).store(draft, step.latest());
    return step;
  }

  private Branches.Step change(Attempt attempt) {
    if (index == null) {
      index = indexes.borrow(route.target(), attempt.draft().current().uuid());
    }
    if (branches == null || !branches.serves(attempt)) {
      branches = new Branches(route, attempt, index.index(), scratch);
    }
    try {
      if (state.copy() == null) {
        return branches.advance(attempt);
      }
      return attempt.commit().next().copy() == null
          ? branches.publish(attempt)
          : branches.stage(attempt);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }
}
