package io.urutau.engine.protocol;

import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.LogSegment;
import io.urutau.source.ChunkPlan;
import io.urutau.state.TableContents;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;

/** A message that flows from the readers, through the writers, to the committers. */
public sealed interface DataMessage extends Serializable {
  long epoch();

  TableGeneration table();

  /** Which of the table's writers the message is for, or comes from. */
  default int writer() {
    return 0;
  }

  /** A message that may be the first that a committer gets about a table. */
  sealed interface WithAssignment extends DataMessage {
    TableAssignment assignment();

    @Override
    default TableGeneration table() {
      return assignment().table();
    }
  }

  /**
   * Tells a writer about a table. It comes before the table's first rows, and again after each
   * schema change, each truncation, and each update that moves a row to another writer's key. The
   * writer then begins a new segment.
   *
   * @param contents has the schema of the rows that follow
   * @param revision increases with each such message for the table
   * @param truncates how many times the table has been truncated in this generation
   */
  record AssignTable(
      long epoch,
      TableAssignment assignment,
      int writer,
      TableContents contents,
      int revision,
      int truncates)
      implements WithAssignment {}

  /**
   * A table's changes, in log order.
   *
   * <p>For a table without a key, these are its new rows. For a table with a key they are pairs of
   * rows: the key, and then the new row or, for a delete, a row without fields.
   *
   * <p>A pair whose first row has no fields is not a change. Its second row is the old key of the
   * next change, under which that change finds the values that it left untouched.
   */
  record ChangeBatch(long epoch, TableGeneration table, int writer, RowBatch rows)
      implements DataMessage {}

  /**
   * A position between two transactions, up to which the table is to be committed. Each of the
   * table's writers passes it on after its files.
   *
   * @param asOf the source's time at this position
   * @param contents the state to store with the table's rows at this position
   * @param truncates how many times the table has been truncated in this generation; only the files
   *     after the last truncation are committed
   * @param defaults the defaults of the columns that were added since the table's last boundary
   * @param publish whether the table's copy is complete here
   * @param rows how many rows the table was given since its last boundary
   * @param deletes how many keys were deleted since then
   */
  record CommitBoundary(
      long epoch,
      TableGeneration table,
      int writer,
      long number,
      Instant asOf,
      TableContents contents,
      int truncates,
      List<ColumnDefault> defaults,
      boolean publish,
      long rows,
      long deletes)
      implements DataMessage {}

  /**
   * The log reader's last message for a generation. The commit boundaries before it are still
   * committed, and the changes after the last of those are dropped.
   */
  record TableEnded(long epoch, TableAssignment assignment, int writer) implements WithAssignment {}

  /**
   * A {@link LogSegment} that a writer has written. It belongs to that writer's next commit
   * boundary.
   */
  record SegmentWritten(
      long epoch,
      TableGeneration table,
      int writer,
      int revision,
      int truncates,
      TableSchema schema,
      WrittenFiles files,
      RowBatch keys,
      RowBatch partialRows,
      RowBatch movedRows)
      implements DataMessage {}

  /** The files that a reader has written for one chunk of a copy. */
  record ChunkWritten(
      long epoch,
      TableAssignment assignment,
      ChunkPlan plan,
      int chunk,
      long rows,
      WrittenFiles files)
      implements WithAssignment {}

  /**
   * Rows for the table's dead letters. They come before the commit boundary or the chunk that they
   * belong to, on the same way through the first writer.
   */
  record DeadLetterBatch(long epoch, TableAssignment assignment, RowBatch letters)
      implements WithAssignment {}

  /** A writer's failure, on its way to the coordinator. */
  record WriterFailed(long epoch, TableGeneration table, WorkerReport.Failed report)
      implements DataMessage {}
}
