package io.urutau.engine.monitoring;

import io.urutau.error.LogLevel;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A run's status at one instant. The HTTP API returns these records as they are, with their names
 * in snake case.
 */
public record RunStatusView(
    PipelineView pipeline, List<TableView> tables, List<WorkerView> workers) {
  /**
   * The status of the whole run.
   *
   * @param status "healthy", "degraded" while the run has problems, "stopping", "stopped" or
   *     "failed"
   * @param reading whether the log is being read
   * @param lagS the greatest lag of any table that is streaming or catching up, in seconds
   * @param problems with those of one topic and code grouped into one
   * @param tableStates how many tables are in each state
   * @param failedTables the first of the failed targets
   * @param pausedTables the first of the paused targets
   * @param sourceDroppedTables the first of the targets whose source is gone
   * @param heldLogBytes the most log that any one table holds back
   * @param skippedTables how many tables a wildcard matches that get no target
   * @param skipped the first of those
   * @param lastError the error that ended the previous run
   */
  public record PipelineView(
      String pipeline,
      String runId,
      String sourceKind,
      String sinkType,
      int tables,
      int workers,
      Instant startedAt,
      long uptimeS,
      String status,
      boolean snapshotActive,
      boolean maintenanceEnabled,
      boolean reading,
      double lagS,
      double rowsRate,
      long commitLatencyMs,
      @Nullable Long retainedLogBytes,
      List<ProblemView> problems,
      Map<String, Long> tableStates,
      List<String> failedTables,
      List<String> pausedTables,
      List<String> sourceDroppedTables,
      long heldLogBytes,
      int skippedTables,
      List<SkippedView> skipped,
      PipelineRecord.@Nullable RunError lastError) {}

  /** A source table that a wildcard matches, and why it gets no target. */
  public record SkippedView(String source, StoredError error) {}

  /**
   * A problem that the run has now, or a group of like problems. A group has the texts of its
   * oldest.
   *
   * @param cause empty if the error is an earlier run's, and has not come again yet
   * @param count how many tables have it
   * @param tables the first of them
   */
  public record ProblemView(
      String topic,
      String code,
      LogLevel level,
      @Nullable String table,
      String message,
      String cause,
      String fix,
      Instant since,
      int count,
      List<String> tables) {}

  /**
   * The status of one target.
   *
   * @param status its state, except for "snapshotting" in place of "copying", and "starting" while
   *     it waits for the log to be read
   * @param lagS null if its source is dropped
   * @param rowsRate the changes that are committed each second, plus {@code snapshotRate}
   * @param snapshotRate the rows that its copy reads each second
   * @param state the words of its {@link TablePhase}; null until the run has read the pipeline
   *     record
   * @param error its last error, until it is streaming again
   * @param retryAt when it starts again, if it is waiting for that
   * @param position the position through which the target is complete; null until its first copy is
   *     published
   * @param rowsTotal how many changes and copied rows this run has committed
   * @param maintenance for each kind of maintenance task, its {@code runs}, its {@code last_run}
   *     and its counts
   */
  public record TableView(
      String source,
      String target,
      String writeMode,
      String status,
      @Nullable String position,
      @Nullable Double lagS,
      long rowsTotal,
      double rowsRate,
      long commits,
      long commitFailures,
      long commitLatencyMs,
      long equalityDeletes,
      long positionDeletes,
      long deletesDropped,
      double snapshotProgress,
      long snapshotRows,
      double snapshotRate,
      Map<String, Map<String, @Nullable Object>> maintenance,
      @Nullable String state,
      @Nullable Instant stateSince,
      @Nullable StoredError error,
      @Nullable Instant retryAt,
      long heldLogBytes,
      List<ProblemView> problems) {
    /** Whether the table is known to be in this phase. */
    public boolean isIn(TablePhase phase) {
      return phase.toString().equals(state);
    }
  }

  /**
   * The status of one of a table's writers.
   *
   * @param lastAckS the seconds since its slot last reported; null while the slot is missing
   * @param committed its table's position, under the table's name
   */
  public record WorkerView(
      String name,
      String status,
      long epoch,
      List<String> tables,
      @Nullable Integer lastAckS,
      long inflightBytes,
      Map<String, String> committed,
      boolean attached,
      int slot,
      @Nullable String host,
      long resets) {}
}
