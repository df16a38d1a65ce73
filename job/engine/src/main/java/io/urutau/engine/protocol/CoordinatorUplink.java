package io.urutau.engine.protocol;

import io.urutau.error.UrutauException;
import io.urutau.row.RowLimit;
import org.jspecify.annotations.Nullable;

/** A worker's channel to the coordinator, for reports and telemetry. Any thread may use it. */
public interface CoordinatorUplink {
  void report(WorkerReport report);

  void sendTelemetry(TelemetryEvent telemetry);

  /** Fails the worker's task, so that Flink restarts the job. */
  void crash(Throwable failure);

  /**
   * Reports a failure, for the coordinator to handle. The task crashes instead if the heap ran out,
   * or if the failure has no code and cannot be blamed on one table.
   *
   * @param table the table that was being worked on, or null
   */
  default void fail(long epoch, @Nullable TableGeneration table, Throwable failure) {
    boolean outOfMemory = RowLimit.noteOutOfMemory(failure);
    if (failure instanceof UrutauException
        || (table != null && failure instanceof RuntimeException && !outOfMemory)) {
      report(WorkerReport.Failed.of(epoch, table, failure));
    } else {
      crash(failure);
    }
  }
}
