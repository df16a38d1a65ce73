package io.urutau.engine.coordinator;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.state.PipelineRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Checks that the source's log reaches back to the tables that go on from a stored position. */
record LogReachCheck(ChangeLog log, TableStartPlanner planner, @Nullable PipelineRecord record) {
  /**
   * Plans again each table that stood still while the source dropped the log that it needs. The
   * tables at the pipeline's own position are left alone: a log that lacks their changes is lost
   * for the whole pipeline, and {@link #checkResume} says so.
   */
  void replanAfterGaps(
      Map<TableRoute, TableStart> starts, BiConsumer<TableRoute, UrutauException> refusals) {
    List<TableStart.Resume> detached =
        starts.values().stream()
            .filter(start -> start instanceof TableStart.Resume && !start.route().polled())
            .filter(
                start ->
                    record != null
                        && record.progress() != null
                        && PipelineRecord.recordedTable(record, start.route()) == null)
            .map(TableStart.Resume.class::cast)
            .toList();
    LogPosition oldest = detached.isEmpty() ? null : log.oldestPosition().orElse(null);
    List<TableStart.Resume> passed =
        detached.stream().filter(start -> oldest != null && !start.from().covers(oldest)).toList();
    if (oldest == null || passed.isEmpty()) {
      return;
    }
    // On another server the log seems to be gone too, and no repair must take its rows.
    log.checkResume(
        oldest,
        passed.stream().map(start -> followed(start, start.from().latest(oldest))).toList());
    for (TableStart.Resume start : passed) {
      try {
        starts.put(start.route(), planner.planAfterGap(start));
      } catch (UrutauException e) {
        refusals.accept(start.route(), e);
      }
    }
  }

  /** Throws if the log is lost as a whole. A problem of one table is given to {@code refusals}. */
  static void checkResume(
      ChangeLog log, List<TableStart> starts, BiConsumer<TableRoute, UrutauException> refusals) {
    TableBatches.together(
        starts.stream().filter(start -> neededFrom(start).isPresent()).toList(),
        some ->
            some.stream()
                .flatMap(start -> neededFrom(start).stream())
                .reduce(LogPosition::earliest)
                .ifPresent(from -> log.checkResume(from, resuming(some))),
        error -> !error.concernsPipeline(),
        (start, error) -> refusals.accept(start.route(), error));
  }

  /** Returns the stored position from which the table needs the log, if it has one. */
  static Optional<LogPosition> neededFrom(TableStart start) {
    if (start instanceof TableStart.Resume resume && !start.route().polled()) {
      return Optional.of(resume.from());
    }
    return start instanceof TableStart.Adopt adopt && adopt.from() != null && adopt.then() == null
        ? Optional.of(adopt.from().only(start.route().source()))
        : Optional.empty();
  }

  private static List<FollowedTable> resuming(List<TableStart> starts) {
    return starts.stream()
        .filter(TableStart.Resume.class::isInstance)
        .map(TableStart.Resume.class::cast)
        .map(start -> followed(start, start.from()))
        .toList();
  }

  private static FollowedTable followed(TableStart.Resume start, LogPosition from) {
    return new FollowedTable(start.stored().state().followed().source(), from);
  }
}
