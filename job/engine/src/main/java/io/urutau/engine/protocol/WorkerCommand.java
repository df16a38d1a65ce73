package io.urutau.engine.protocol;

import io.urutau.metrics.MetricTotal;
import io.urutau.plan.TableRoute;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkSizing;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;

/** A command from the coordinator to a worker. */
public sealed interface WorkerCommand extends Serializable {
  /** Drops all work of earlier epochs. */
  record OpenEpoch(long number) implements WorkerCommand {}

  /** Makes a reader read the log for the epoch that it has just opened. */
  record ReadLog(Epoch epoch) implements WorkerCommand {}

  /** Drops all work. Another epoch may follow. */
  record CloseEpoch() implements WorkerCommand {}

  /** Drops all work and ends the task. */
  record Finish() implements WorkerCommand {}

  /** Gives the first committer the totals to put into Flink's metric registry. */
  record PublishMetrics(List<MetricTotal> totals) implements WorkerCommand {}

  /** Tells the maintainer all the tables that it is to maintain. */
  record MaintainTables(List<TableRoute> routes) implements WorkerCommand {}

  /** Copies one chunk of a table. That of an append table is read from its open snapshot. */
  record ReadChunk(TableAssignment assignment, ChunkPlan plan, int chunk)
      implements WorkerCommand {}

  /**
   * Makes every reader stop working on a table. Its committer answers with {@link
   * WorkerReport.TableClosed}.
   */
  record CloseTable(TableGeneration table) implements WorkerCommand {}

  /** A command for the reader that reads the log. */
  sealed interface LogCommand extends WorkerCommand {}

  /** Adds tables to the log that is being read. One that is behind catches up first. */
  record FollowTables(List<TableAssignment> tables) implements LogCommand {}

  /** Makes one attempt to take the consistent snapshot from which an append table is copied. */
  record OpenSnapshot(TableGeneration table, ChunkSizing sizing, Duration timeout)
      implements LogCommand {}

  /**
   * Sends a commit boundary as soon as the log covers this position, and publishes these tables'
   * copies there.
   */
  record BoundaryAt(String position, List<TableGeneration> publish) implements LogCommand {}

  /**
   * Sends the epoch's last commit boundary and stops reading. That happens at this position, or
   * earlier if it is not reached within a few seconds.
   */
  record FinalBoundary(String position) implements LogCommand {}

  /** A table has committed all of its commit boundaries up to this one. */
  record BoundaryCommitted(TableGeneration table, long boundary) implements LogCommand {}

  /** The pipeline record needs no log before this position, so the source may discard that. */
  record Confirm(String position) implements LogCommand {}
}
