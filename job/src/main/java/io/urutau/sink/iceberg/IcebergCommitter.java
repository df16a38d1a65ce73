package io.urutau.sink.iceberg;

import io.urutau.lake.Draft;
import io.urutau.lake.Lake;
import io.urutau.lake.TableHandle;
import io.urutau.plan.Route;
import io.urutau.sink.Commit;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.state.TableState;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Commits a table's rows and state together, each time as one change of its metadata. */
final class IcebergCommitter implements TableCommitter {
  private final Lake lake;
  private final Route route;
  private final Path scratch;
  private final TableHandle handle;
  private TableState state;
  private @Nullable Branches branches;
  private Branches.@Nullable Step attempted;

  IcebergCommitter(Lake lake, Route route, TableState state, Path scratch) {
    this.lake = lake;
    this.route = route;
    this.state = state;
    this.scratch = scratch;
    this.handle = new TableHandle(lake, route.target());
  }

  @Override
  public StoredTable commit(Commit commit) {
    if (state.copy() == null
        && !commit.next().equals(state)
        && (commit.next().copy() != null || !commit.chunks().isEmpty())) {
      throw new IllegalArgumentException("no copy of " + route.target() + " has begun");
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
    attempted = null;
    state = commit.next();
    return Standing.stored(state, landed);
  }

  @Override
  public void close() {
    if (branches != null) {
      branches.close();
      branches = null;
    }
  }

  private Standing standing(TableMetadata metadata) {
    return Standing.read(state.pipeline(), route.target(), metadata)
        .orElseThrow(() -> IcebergCodes.REPLACED.error(route.target()));
  }

  private Branches.Step attempt(Draft draft, Commit commit) {
    Standing standing = standing(draft.current());
    Audit.check(route.target(), draft.table(), standing);
    Fields fields =
        TableSetup.prepare(
            draft, route, commit.next().followed().schema(), Optional.of(standing));
    Branches.Step step = change(draft, commit, fields);
    Anchor before = standing.anchor();
    Anchor.Shown shown = before.shown();
    Map<String, Long> staged = new TreeMap<>();
    if (commit.next().copy() != null) {
      before
          .staged()
          .keySet()
          .forEach(branch -> staged.put(branch, draft.current().ref(branch).snapshotId()));
    } else {
      long rows = (state.copy() == null ? before.rows() : 0) + step.rowsGained();
      shown = new Anchor.Shown(step.latest().snapshotId(), step.latest().sequenceNumber(), rows);
    }
    new Standing(
            commit.next(), new Anchor(shown, staged, fields.ids(), Partitioning.declared(route)))
        .store(draft, step.latest());
    return step;
  }

  private Branches.Step change(Draft draft, Commit commit, Fields fields) {
    if (branches == null) {
      branches = new Branches(fields, scratch);
    }
    try {
      if (state.copy() == null) {
        return branches.advance(draft, commit);
      }
      return commit.next().copy() == null
          ? branches.publish(draft, commit)
          : branches.stage(draft, commit);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }
}
