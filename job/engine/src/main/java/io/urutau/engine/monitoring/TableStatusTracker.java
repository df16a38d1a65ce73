package io.urutau.engine.monitoring;

import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.TableSummary;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.metrics.Metric;
import io.urutau.metrics.MetricSample;
import io.urutau.metrics.MetricTotals;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one table's state, position, rate of rows, copy progress and maintenance, for its metrics
 * and its status.
 */
final class TableStatusTracker {
  private static final Duration MIN_RATE_WINDOW = Duration.ofSeconds(20);
  private static final double NEARLY_DONE = 0.99;
  private static final Map<String, String> API_NAMES =
      Map.of("snapshot_expiry", "expiry", "orphan_cleanup", "orphan");

  private TableRoute route;
  private final TableName name;
  private final MetricTotals totals;
  private final Duration rateWindow;
  private final Instant since;
  private final Deque<WrittenSample> recent = new ArrayDeque<>();
  private final Map<String, Instant> lastRuns = new HashMap<>();
  private @Nullable String position;
  private final TableLag ownLag;
  private final CopyRate copyRate = new CopyRate();
  private @Nullable TableSummary summary;
  private double progress = 1;
  private long sequence;
  private long rowsTotal;
  private @Nullable CopyProgress copy;

  private record WrittenSample(Instant time, long rows) {}

  TableStatusTracker(TableRoute route, MetricTotals totals, Duration commitInterval, Instant now) {
    this.route = route;
    this.name = route.target();
    this.totals = totals;
    since = now;
    ownLag = new TableLag(name);
    // The window is a whole number of commit intervals, so it always holds the same number of
    // commits and the rate does not flicker.
    rateWindow =
        commitInterval.multipliedBy(MIN_RATE_WINDOW.minusNanos(1).dividedBy(commitInterval) + 1);
    Stream.of(
            Metric.COMMITS,
            Metric.COMMIT_DURATION,
            Metric.COMMIT_LATENCY,
            Metric.COMMIT_FAILURES,
            Metric.EQUALITY_DELETES,
            Metric.POSITION_DELETES,
            Metric.DELETES_DROPPED,
            Metric.TRUNCATES)
        .forEach(metric -> totals.expect(metric.series(name)));
    WriteStrategy.of(route)
        .rowLabels()
        .forEach(operation -> totals.expect(Metric.ROWS_WRITTEN.series(name, operation)));
    for (MaintenanceTask task : route.policies().maintenance()) {
      totals.expect(Metric.runsOf(task).series(name));
      totals.expect(Metric.failingOf(task).series(name));
      task.metricNames().forEach(figure -> totals.expect(Metric.of(task, figure).series(name)));
    }
  }

  TableRoute route() {
    return route;
  }

  /** Whether a table in this phase is off the workers, except for a failed one's attempts. */
  static boolean standsStill(@Nullable TablePhase phase) {
    return phase == TablePhase.PAUSED
        || phase == TablePhase.FAILED
        || phase == TablePhase.SOURCE_DROPPED;
  }

  /** Returns the table's phase, or null until the coordinator has told it. */
  @Nullable TablePhase phase() {
    return summary == null ? null : summary.phase();
  }

  /** Takes the coordinator's latest summary. Returns false if that is no news. */
  boolean update(TableSummary next, LagTracker lag, Instant now) {
    if (next.equals(summary)) {
      return false;
    }
    if (summary == null
        || summary.phase() != next.phase()
        || !Objects.equals(summary.error(), next.error())) {
      // A scrape must not come between the two, or it would find the table in no state.
      synchronized (totals) {
        if (summary != null) {
          publishState(summary, 0);
        }
        publishState(next, 1);
      }
    }
    totals.add(Metric.HELD_LOG.sample((double) heldBytes(next), name));
    if (next.phase() != phase()) {
      progress = next.phase() == TablePhase.COPYING ? 0 : 1;
    }
    // The sequence is 0 while the stored state is not known. The position is newer than the
    // summary's if the pipeline record has moved it.
    if (next.sequence() != 0 && (next.sequence() != sequence || position == null)) {
      setPosition(next.sequence(), next.position());
    }
    route = next.route();
    summary = next;
    ownLag.onChanged(next, lag, now);
    if (next.phase() != TablePhase.STREAMING && next.phase() != TablePhase.COPYING) {
      lag.forget(name);
    }
    return true;
  }

  /**
   * Returns the lag if it should be small. It is null for a table that stands still, and for one
   * that is in its first copy.
   */
  @Nullable Duration unwantedLag(LagTracker lag, Instant now) {
    return standsStill(phase()) || (phase() == TablePhase.COPYING && position == null)
        ? null
        : ownLag.of(phase(), lag, now);
  }

  /**
   * Moves an idle table's position forward with the pipeline record, since such a table has no
   * commits of its own.
   */
  void recorded(PipelineRecord.RecordedProgress at) {
    PipelineRecord.RecordedTable recorded = at.tables().get(name.toString());
    if (recorded != null && recorded.snapshot() != null && recorded.sequence() == sequence) {
      position = at.position().label();
    }
  }

  void copying(@Nullable CopyProgress next) {
    copy = next;
  }

  void landed(TelemetryEvent.CommitLanded commit, Instant now) {
    if (commit.sequence() > sequence) {
      setPosition(commit.sequence(), commit.position());
    }
    commit.samples().forEach(totals::add);
    totals.add(Metric.COMMITS.sample(1, name));
    totals.add(Metric.COMMIT_DURATION.sample(commit.took().toNanos() / 1e9, name));
    totals.add(Metric.COMMIT_LATENCY.sample((double) commit.took().toMillis(), name));
    long changes = 0;
    for (MetricSample sample : commit.samples()) {
      if (sample.series().metric().equals(Metric.ROWS_WRITTEN)) {
        rowsTotal += (long) sample.value();
        // A copy's rows are counted in its own rate, as they are read.
        changes +=
            sample.series().equals(Metric.ROWS_WRITTEN.series(name, "copy"))
                ? 0
                : (long) sample.value();
      }
    }
    recent.add(new WrittenSample(now, changes));
  }

  void maintained(TelemetryEvent.Maintained pass, Instant now) {
    pass.counts()
        .forEach(
            (figure, count) ->
                totals.add(Metric.of(pass.task(), figure).sample(count.doubleValue(), name)));
    totals.add(
        Metric.failingOf(pass.task()).sample(pass.ran() && pass.problem() != null ? 1 : 0, name));
    if (pass.ran()) {
      totals.add(Metric.runsOf(pass.task()).sample(1, name));
      lastRuns.put(pass.task().name(), now);
    }
  }

  /** Builds the table's current status, and brings its gauges up to date. */
  RunStatusView.TableView view(
      LagTracker lag, boolean reading, List<RunStatusView.ProblemView> problems, Instant now) {
    Duration behind = ownLag.of(phase(), lag, now);
    Double lagSeconds = behind == null ? null : Double.valueOf(behind.toMillis() / 1e3);
    if (lagSeconds == null) {
      totals.remove(Metric.LAG.series(name));
    } else {
      totals.add(Metric.LAG.sample(lagSeconds, name));
    }
    double copyRowsRate = 0;
    if (copy == null) {
      copyRate.reset();
      progress = phase() == TablePhase.COPYING ? progress : 1;
    } else {
      copyRowsRate = Math.rint(copyRate.measure(copy.rows(), now));
      progress =
          Math.min(
              NEARLY_DONE,
              (double) copy.rows() / Math.max(1, Math.max(copy.rows(), copy.estimatedRows())));
    }
    totals.add(Metric.PENDING_BATCHES.sample(lag.pendingBatches(name), name));
    totals.add(Metric.SNAPSHOT_PROGRESS.sample(progress, name));
    return new RunStatusView.TableView(
        route.source().toString(),
        name.toString(),
        route.writeMode().toString(),
        status(reading),
        position,
        lagSeconds,
        rowsTotal,
        rate(now) + copyRowsRate,
        total(Metric.COMMITS),
        total(Metric.COMMIT_FAILURES),
        total(Metric.COMMIT_LATENCY),
        total(Metric.EQUALITY_DELETES),
        total(Metric.POSITION_DELETES),
        total(Metric.DELETES_DROPPED),
        progress,
        copy == null ? 0 : copy.rows(),
        copyRowsRate,
        maintenance(),
        summary == null ? null : summary.phase().toString(),
        summary == null ? null : summary.since(),
        summary == null ? null : summary.error(),
        summary == null ? null : summary.retryAt(),
        summary == null ? 0 : heldBytes(summary),
        problems);
  }

  private String status(boolean reading) {
    TablePhase phase = phase();
    if (phase == null || !(reading || standsStill(phase))) {
      return "starting";
    }
    return phase == TablePhase.COPYING ? "snapshotting" : phase.toString();
  }

  /** A table has a series only for the states and errors that it has had, which keeps them few. */
  private void publishState(TableSummary table, int value) {
    totals.add(Metric.TABLE_STATE.sample(value, name, table.phase()));
    if (table.phase() == TablePhase.FAILED && table.error() != null) {
      totals.add(Metric.TABLE_ERROR.sample(value, name, table.error().code()));
    }
  }

  private static long heldBytes(TableSummary table) {
    return table.held() == null ? 0 : table.held().bytes();
  }

  private void setPosition(long stateSequence, @Nullable String label) {
    sequence = stateSequence;
    position = label;
  }

  private double rate(Instant now) {
    recent.removeIf(written -> written.time().plus(rateWindow).isBefore(now));
    long millis = Math.min(rateWindow.toMillis(), Duration.between(since, now).toMillis());
    return Math.round(
            recent.stream().mapToLong(WrittenSample::rows).sum() * 1e4 / Math.max(1_000, millis))
        / 10.0;
  }

  private Map<String, Map<String, @Nullable Object>> maintenance() {
    Map<String, Map<String, @Nullable Object>> kinds = new LinkedHashMap<>();
    for (MaintenanceTask task : route.policies().maintenance()) {
      Map<String, @Nullable Object> figures = new LinkedHashMap<>();
      figures.put("runs", total(Metric.runsOf(task)));
      figures.put("last_run", lastRuns.get(task.name()));
      task.metricNames()
          .forEach(
              figure -> figures.put(figure.replace("_total", ""), total(Metric.of(task, figure))));
      kinds.put(API_NAMES.getOrDefault(task.name(), task.name()), figures);
    }
    return kinds;
  }

  private long total(Metric metric) {
    return (long) totals.value(metric.series(name));
  }
}
