package io.urutau.engine.protocol;

import io.urutau.engine.EngineCodes;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.sink.StoredTable;
import io.urutau.source.ChunkPlan;
import io.urutau.state.RecopyRequest;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A report from a reader or a committer to the coordinator. */
public sealed interface WorkerReport extends Serializable {
  long epoch();

  /** A committer is ready to accept this epoch's messages. */
  record CommitterReady(long epoch) implements WorkerReport {}

  /**
   * The main log reader follows these tables from this position on.
   *
   * @param caughtUp whether they come from a reader on which they have caught up. Their next commit
   *     boundary then also holds changes from that reader, up to {@code position}. The main reader
   *     may not have got that far yet
   */
  record TablesFollowed(long epoch, List<TableGeneration> tables, String position, boolean caughtUp)
      implements WorkerReport {}

  /**
   * The main log reader has sent a commit boundary to the writers of the tables that changed.
   *
   * @param asOf the source's time at that position
   * @param inexact the tables whose changes had to wait for a later boundary
   * @param lagging the tables with so many uncommitted boundaries that the log soon has to wait
   * @param last whether this is the last boundary of the epoch
   */
  record BoundarySent(
      long epoch,
      long boundary,
      String position,
      Instant asOf,
      List<TableGeneration> tables,
      List<TableGeneration> inexact,
      List<TableGeneration> lagging,
      boolean last)
      implements WorkerReport {}

  /** A report about one table. It is dropped if that generation of the table has ended. */
  sealed interface TableReport extends WorkerReport {
    TableGeneration table();
  }

  /**
   * A table cannot go on without a new copy or a repair, and gets no more commit boundaries.
   *
   * @param recurs whether the cause may come again at any time, as a cascade may
   */
  record RecopyNeeded(long epoch, TableGeneration table, RecopyRequest request, boolean recurs)
      implements TableReport {}

  /**
   * The source has dropped or renamed a table, and its last commit boundary has been sent.
   *
   * @param renamed whether the target is to follow the table to its new name
   */
  record SourceGone(long epoch, TableGeneration table, boolean renamed) implements TableReport {}

  /**
   * A table has been committed.
   *
   * @param boundary the last commit boundary that the commit holds, or 0 if it has only chunks
   * @param asOf the source's time at that boundary; null without one
   * @param rows how many copied rows and changes it holds
   */
  record Committed(
      long epoch,
      TableGeneration table,
      long boundary,
      @Nullable Instant asOf,
      long rows,
      StoredTable stored)
      implements TableReport {}

  /** A table's commit has met a temporary error, and is tried again. */
  record CommitRetried(long epoch, TableGeneration table, UrutauException error)
      implements TableReport {}

  /** Nothing more of this generation will be committed. */
  record TableClosed(long epoch, TableGeneration table) implements TableReport {}

  /** A report about a table's copy. */
  sealed interface CopyReport extends TableReport {}

  /** More rows of a table's copy have been read. The number is negative if a chunk was given up. */
  record RowsCopied(long epoch, TableGeneration table, long rows, long estimatedRows)
      implements CopyReport {}

  /** A reader is done with a {@link WorkerCommand.ReadChunk}. */
  record ChunkRead(long epoch, TableGeneration table) implements CopyReport {}

  /** A chunk has failed. Unless the copy must begin again, it may be read again later. */
  record ChunkFailed(long epoch, TableGeneration table, int chunk, UrutauException error)
      implements CopyReport {}

  /**
   * The answer to {@link WorkerCommand.OpenSnapshot}.
   *
   * @param plan the snapshot's chunks; null if the attempt has failed
   */
  record SnapshotOpened(long epoch, TableGeneration table, @Nullable ChunkPlan plan)
      implements CopyReport {}

  /**
   * A table cannot go on, or the whole epoch cannot.
   *
   * @param table the table that was being worked on, or null
   */
  record Failed(long epoch, @Nullable TableGeneration table, UrutauException error)
      implements WorkerReport {
    private static final Log LOG = Log.of(Failed.class);

    public static Failed of(long epoch, @Nullable TableGeneration table, Throwable failure) {
      LOG.debug("a failure in epoch {}", epoch, failure);
      return new Failed(
          epoch,
          table,
          failure instanceof UrutauException coded
              ? coded.withoutCause()
              : EngineCodes.UNEXPECTED.error(failure));
    }
  }
}
