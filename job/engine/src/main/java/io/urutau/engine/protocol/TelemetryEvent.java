package io.urutau.engine.protocol;

import io.urutau.error.CodedEvent;
import io.urutau.logging.LogEntry;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.MaintenanceTask;
import io.urutau.plan.TableName;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An event that a worker or the coordinator sends to the monitor. Nothing that is committed depends
 * on these. They name a table by its target.
 */
public sealed interface TelemetryEvent extends Serializable {
  /** A task slot sends this once a second, to show that it is alive. */
  record Alive(String host) implements TelemetryEvent {}

  /** A line that was logged. */
  record Logged(LogEntry entry) implements TelemetryEvent {}

  /** A sample of a metric that belongs to no other event. */
  record MetricSampled(MetricSample sample) implements TelemetryEvent {}

  /**
   * The log reader's progress. It is sent once a second, and before each commit boundary.
   *
   * @param asOf the source's time up to which the log has been read, if that is known
   * @param caughtUp whether there was nothing more to read
   * @param decoded how many row changes were read since the last such event
   * @param open the changes of each table since its last commit boundary
   */
  record ReaderProgress(
      long epoch, @Nullable Instant asOf, boolean caughtUp, long decoded, List<InFlightBatch> open)
      implements TelemetryEvent {}

  /**
   * One table's changes that have been read and are not committed yet.
   *
   * @param firstBoundary they are committed with the table's first boundary that has this number or
   *     a higher one
   * @param since the source's time of the first of them
   */
  record InFlightBatch(TableName table, long firstBoundary, Instant since, long bytes)
      implements Serializable {}

  /**
   * A commit has succeeded.
   *
   * @param boundary the last commit boundary that it holds, or 0 if it has only chunks
   * @param position the position of the rows that readers see; null until the first copy is
   *     published
   * @param samples the metric samples for what it wrote
   */
  record CommitLanded(
      long epoch,
      TableName table,
      long boundary,
      long sequence,
      @Nullable String position,
      Duration took,
      List<MetricSample> samples)
      implements TelemetryEvent {}

  /** An attempt to write or commit has failed. */
  record CommitFailed(long epoch, TableName table, CodedEvent why) implements TelemetryEvent {}

  /**
   * A maintenance task has had its turn on a table.
   *
   * @param ran false if the task was put off, because the table could not be maintained then
   * @param problem a problem that users must fix; it is shown until a later run of the task has
   *     none
   */
  record Maintained(
      TableName table,
      MaintenanceTask task,
      boolean ran,
      Map<String, Long> counts,
      @Nullable CodedEvent problem)
      implements TelemetryEvent {}

  /** An epoch has opened. */
  record EpochOpened(long epoch) implements TelemetryEvent {}

  /**
   * All of the pipeline's tables. It is sent whenever one of them has changed its phase, and with
   * each heartbeat.
   *
   * @param skipped see {@link PipelineRecord#skipped}
   */
  record TablesChanged(List<TableSummary> tables, Map<String, StoredError> skipped)
      implements TelemetryEvent {}

  /** The run has claimed the pipeline, and found the error that ended the run before it. */
  record PreviousRunFailed(PipelineRecord.RunError error) implements TelemetryEvent {}

  /** The epoch has ended. */
  record EpochClosed() implements TelemetryEvent {}

  /** The copies that are under way. */
  record CopiesProgressed(List<CopyProgress> copies) implements TelemetryEvent {}

  /** The pipeline record now holds this progress. */
  record Recorded(PipelineRecord.RecordedProgress progress) implements TelemetryEvent {}

  /** An activity is waiting for a temporary error to end. The cause is null once it has ended. */
  record Outage(Duty duty, @Nullable CodedEvent cause) implements TelemetryEvent {}

  /** The activities that can be held up by an outage. */
  enum Duty {
    EPOCH,
    HEARTBEAT,
    CATALOG_WATCH
  }
}
