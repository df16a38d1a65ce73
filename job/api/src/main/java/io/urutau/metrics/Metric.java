package io.urutau.metrics;

import io.urutau.plan.MaintenanceTask;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * Declares a metric: its name, kind, labels and help text. The constants are the metrics that the
 * engine reports.
 */
public record Metric(String name, MetricKind kind, List<String> labels, String help)
    implements Serializable {
  private static final String COORDINATOR = "urutau_coordinator_";
  private static final String WORKER = "urutau_worker_";
  private static final String SOURCE = "urutau_source_";

  public static final Metric LAG =
      gauge(
          COORDINATOR + "lag_seconds",
          "Age of the oldest change that may not be committed yet; 0 when caught up",
          "table");
  public static final Metric TABLE_STATE =
      gauge(COORDINATOR + "table_state", "1 for the state that the table is in", "table", "state");
  public static final Metric TABLE_ERROR =
      gauge(
          COORDINATOR + "table_error",
          "1 while the table is failed with this code",
          "table",
          "code");
  public static final Metric HELD_LOG =
      gauge(
          COORDINATOR + "held_log_bytes",
          "Bytes of log that the source keeps because this table is behind the others",
          "table");
  public static final Metric SKIPPED_TABLES =
      gauge(
          COORDINATOR + "skipped_tables",
          "Source tables that a wildcard matches but that get no target");
  public static final Metric PREVIOUS_RUN_ERROR =
      gauge(
          COORDINATOR + "previous_run_error_timestamp_seconds",
          "When the error with this code ended the previous run",
          "code");
  public static final Metric COMMITS =
      counter(COORDINATOR + "commits_total", "Commits that succeeded", "table");
  public static final Metric PENDING_BATCHES =
      gauge(
          COORDINATOR + "pending_batches",
          "Batches of changes that are read and not committed",
          "table");
  public static final Metric INFLIGHT_BYTES =
      gauge(
          COORDINATOR + "inflight_bytes",
          "Bytes of changes that are read and not committed",
          "worker");
  public static final Metric WORKER_RESETS =
      counter(
          COORDINATOR + "worker_resets_total",
          "Restarts of the job that were counted against this worker",
          "worker",
          "reason");
  public static final Metric EVENTS_DECODED =
      counter(COORDINATOR + "events_decoded_total", "Row changes read from the log");
  public static final Metric CONFIRMED_AGE =
      gauge(
          COORDINATOR + "confirmed_position_age_seconds",
          "Age of the position that the pipeline record holds");
  public static final Metric ROWS_WRITTEN =
      counter(
          WORKER + "rows_written_total",
          "Changes and copied rows that are committed",
          "table",
          "op");
  public static final Metric COMMIT_DURATION =
      new Metric(
          WORKER + "commit_duration_seconds",
          MetricKind.HISTOGRAM,
          List.of("table"),
          "Time that a commit took, including its failed attempts");
  public static final Metric COMMIT_LATENCY =
      gauge(WORKER + "commit_latency_ms", "Time that the last commit took", "table");
  public static final Metric COMMIT_FAILURES =
      counter(WORKER + "commit_failures_total", "Attempts to write or commit that failed", "table");
  public static final Metric SNAPSHOT_PROGRESS =
      gauge(
          WORKER + "snapshot_progress_ratio",
          "Estimated fraction of the copy that has been read; 1 if no copy is running",
          "table");
  public static final Metric EQUALITY_DELETES =
      counter(
          WORKER + "equality_deletes_written_total",
          "Keys written to equality delete files",
          "table");
  public static final Metric POSITION_DELETES =
      counter(WORKER + "position_deletes_written_total", "Rows deleted by position", "table");
  public static final Metric DELETES_DROPPED =
      counter(WORKER + "deletes_dropped_total", "Deletes that onDelete: skip left out", "table");
  public static final Metric VALUES_REPLACED =
      counter(
          WORKER + "values_replaced_total",
          "Values that were replaced because the destination cannot represent them",
          "table",
          "column",
          "reason");
  public static final Metric TRUNCATES =
      counter(
          SOURCE + "truncates_total",
          "TRUNCATEs in the log, whether or not they were applied to the target",
          "table");
  public static final Metric DESTRUCTIVE_DDL =
      counter(
          SOURCE + "destructive_ddl_total",
          "Changes of a source table that removed or rewrote data",
          "table",
          "kind");
  public static final Metric RETAINED_LOG =
      gauge(
          SOURCE + "retained_log_bytes",
          "Bytes of log that the slot retains; on MySQL, the size of all binlog files");

  public static final Metric ENRICH_DROPPED =
      counter(
          "urutau_enrich_inner_dropped_total", "Rows that a join left out", "table", "reference");

  /** How a sample changes the metric's value. */
  public enum MetricKind {
    /** A sample is added to the value. */
    COUNTER,
    /** A sample replaces the value. */
    GAUGE,
    /** A sample is counted in one of the histogram's buckets. */
    HISTOGRAM
  }

  /** Returns the counter of a maintenance task's runs. */
  public static Metric runsOf(MaintenanceTask task) {
    return of(task, "runs_total");
  }

  /** Returns the gauge that is 1 if a maintenance task's last pass failed. */
  public static Metric failingOf(MaintenanceTask task) {
    return gauge(
        "urutau_iceberg_" + task.name() + "_failing", "1 if the last pass failed", "table");
  }

  /** Returns the counter for one of a task's {@link MaintenanceTask#metricNames}. */
  public static Metric of(MaintenanceTask task, String figure) {
    String what = task.name() + ": " + figure.replace("_total", "");
    return counter("urutau_iceberg_" + task.name() + "_" + figure, what.replace('_', ' '), "table");
  }

  /** Creates a sample. Pass one label value for each of the {@link #labels}, in that order. */
  public MetricSample sample(double value, Object... labelValues) {
    return new MetricSample(series(labelValues), value);
  }

  public MetricSeries series(Object... labelValues) {
    if (labelValues.length != labels.size()) {
      throw new IllegalArgumentException(name + " has the labels " + labels);
    }
    return new MetricSeries(this, Stream.of(labelValues).map(Object::toString).toList());
  }

  public static Metric counter(String name, String help, String... labels) {
    return new Metric(name, MetricKind.COUNTER, List.of(labels), help);
  }

  private static Metric gauge(String name, String help, String... labels) {
    return new Metric(name, MetricKind.GAUGE, List.of(labels), help);
  }
}
