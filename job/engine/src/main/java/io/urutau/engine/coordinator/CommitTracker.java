package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableRoute;
import io.urutau.sink.StoredTable;
import io.urutau.source.LogPosition;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Matches the main log stream's commit boundaries with the table commits that contain them, to find
 * the latest position at which all of its tables have a snapshot. Different workers report
 * boundaries and commits, in any order.
 *
 * <p>A boundary is <em>settled</em> once every table that changed there has committed it or a later
 * one. A table that is added during the epoch is a <em>newcomer</em> until it has caught up, or
 * follows the log during its copy. The position advances without waiting for a newcomer to get
 * there.
 */
final class CommitTracker {
  /**
   * A table that catches up may report its first commit on the main stream before it is seen to
   * join.
   */
  private static final int COMMITS_KEPT_BEFORE_JOINING = 64;

  private final Function<String, LogPosition> parser;
  private final Deque<WorkerReport.BoundarySent> unsettled = new ArrayDeque<>();
  private final Map<TableGeneration, TrackedTable> tables = new LinkedHashMap<>();
  private final List<TableGeneration> caughtUp = new ArrayList<>();
  private boolean hasSettled;
  private boolean finalBoundaryCommitted;
  private @Nullable CommonPosition latest;

  /** A position at which each table in {@code progress} has a snapshot. */
  record CommonPosition(LogPosition position, PipelineRecord.RecordedProgress progress) {}

  private static final class TrackedTable {
    private final TableRoute route;

    /** The table has no snapshot in common with the others until the log has reached this. */
    private LogPosition start;

    private final NavigableMap<Long, StoredTable> commits = new TreeMap<>();

    /** The table as it was at the last settled boundary; null if it has no snapshot there. */
    private @Nullable StoredTable settled;

    private boolean followed;
    private boolean newcomer;
    private boolean streaming;

    TrackedTable(TableAssignment assignment, LogPosition start, boolean newcomer) {
      this.route = assignment.route();
      this.start = start;
      this.newcomer = newcomer;
      settled = assignment.stored();
    }

    boolean hasSnapshotAt(LogPosition position) {
      return followed
          && settled != null
          && (settled.state().copy() != null || position.covers(start, route.source()));
    }
  }

  CommitTracker(Function<String, LogPosition> parser) {
    this.parser = parser;
  }

  /** Tracks a table. One that is not a newcomer was at the pipeline's position when it started. */
  void add(TableAssignment assignment, boolean newcomer) {
    LogPosition from = parser.apply(assignment.from());
    LogPosition start = newcomer ? from.latest(parser.apply(assignment.mark())) : from;
    tables.put(assignment.table(), new TrackedTable(assignment, start, newcomer));
  }

  /** Stops waiting for a table. It is in no later common position. */
  void remove(TableGeneration table) {
    tables.remove(table);
    settle();
  }

  void add(WorkerReport.TablesFollowed followed) {
    for (TrackedTable table : tracked(followed.tables())) {
      table.followed = true;
      if (followed.caughtUp()) {
        table.settled = null;
        table.start = table.start.latest(parser.apply(followed.position()));
      }
    }
  }

  void add(WorkerReport.BoundarySent boundary) {
    unsettled.add(boundary);
    settle();
  }

  void add(WorkerReport.Committed commit) {
    TrackedTable table = tables.get(commit.table());
    if (table != null && commit.boundary() > 0) {
      table.commits.put(commit.boundary(), commit.stored());
      if (!table.followed && table.commits.size() > COMMITS_KEPT_BEFORE_JOINING) {
        table.commits.pollFirstEntry();
      }
      settle();
    }
  }

  /** Whether any boundary has been settled. */
  boolean hasSettled() {
    return hasSettled;
  }

  boolean finalBoundaryCommitted() {
    return finalBoundaryCommitted;
  }

  /** Returns the latest common position, if one has been found since the last call. */
  Optional<CommonPosition> takeAdvance() {
    Optional<CommonPosition> taken = Optional.ofNullable(latest);
    latest = null;
    return taken;
  }

  /** Returns the tables that have become published and caught up since the last call. */
  List<TableGeneration> takeCaughtUp() {
    List<TableGeneration> taken = List.copyOf(caughtUp);
    caughtUp.clear();
    return taken;
  }

  private void settle() {
    while (!unsettled.isEmpty() && isCommitted(unsettled.element())) {
      WorkerReport.BoundarySent boundary = unsettled.remove();
      for (TrackedTable table : tracked(boundary.tables())) {
        // This is null if one commit took the table past the boundary.
        table.settled = table.commits.get(boundary.boundary());
        table.commits.headMap(boundary.boundary(), true).clear();
      }
      hasSettled = true;
      finalBoundaryCommitted = boundary.last();
      advanceTo(boundary);
    }
  }

  private boolean isCommitted(WorkerReport.BoundarySent boundary) {
    return boundary.tables().stream()
        .map(tables::get)
        .allMatch(table -> table == null || table.commits.ceilingKey(boundary.boundary()) != null);
  }

  private void advanceTo(WorkerReport.BoundarySent boundary) {
    LogPosition position = parser.apply(boundary.position());
    Set<TableGeneration> inexact = Set.copyOf(boundary.inexact());
    Map<String, PipelineRecord.RecordedTable> recorded = new TreeMap<>();
    boolean common = true;
    for (Map.Entry<TableGeneration, TrackedTable> entry : tables.entrySet()) {
      TrackedTable table = entry.getValue();
      if (inexact.contains(entry.getKey()) || !table.hasSnapshotAt(position)) {
        common &= table.newcomer;
        continue;
      }
      StoredTable stored = Objects.requireNonNull(table.settled);
      boolean published = stored.state().copy() == null;
      if (published && !table.streaming) {
        table.streaming = true;
        caughtUp.add(entry.getKey());
      }
      table.newcomer = false;
      recorded.put(
          table.route.target().toString(),
          new PipelineRecord.RecordedTable(
              stored.state().sequence(),
              published ? stored.snapshot() : null,
              new DiscoveredTable(table.route.source(), table.route.primaryKey())));
    }
    if (common) {
      latest =
          new CommonPosition(
              position,
              new PipelineRecord.RecordedProgress(
                  StoredPosition.of(position), boundary.asOf(), recorded));
    }
  }

  private List<TrackedTable> tracked(List<TableGeneration> some) {
    return some.stream().map(tables::get).filter(Objects::nonNull).toList();
  }
}
