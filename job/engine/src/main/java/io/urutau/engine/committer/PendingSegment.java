package io.urutau.engine.committer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.WrittenFiles;
import io.urutau.error.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.MovedRows;
import java.util.ArrayList;
import java.util.List;

/**
 * A segment that waits for its commit. It must be released exactly once, when it is committed or
 * dropped.
 *
 * @param revision orders the segments of all the table's writers; see {@link
 *     DataMessage.AssignTable}
 * @param truncates how many times the table was truncated in this generation before the segment
 */
record PendingSegment(
    int revision,
    int truncates,
    TableSchema schema,
    WrittenFiles written,
    SegmentSpool.SpooledBatch spooledKeys,
    SegmentSpool.SpooledBatch spooledPartialRows,
    SegmentSpool.SpooledBatch spooledMovedRows)
    implements LogSegment {
  static PendingSegment of(DataMessage.SegmentWritten written, SegmentSpool spool) {
    List<SegmentSpool.SpooledBatch> spooled = new ArrayList<>();
    try {
      for (RowBatch batch : List.of(written.keys(), written.partialRows(), written.movedRows())) {
        spooled.add(spool.hold(batch));
      }
    } catch (UrutauException e) {
      spooled.forEach(SegmentSpool.SpooledBatch::release);
      throw e;
    }
    return new PendingSegment(
        written.revision(),
        written.truncates(),
        written.schema(),
        written.files(),
        spooled.get(0),
        spooled.get(1),
        spooled.get(2));
  }

  @Override
  public byte[] files() {
    return written.bytes();
  }

  @Override
  public RowBatch keys() {
    return spooledKeys.read();
  }

  @Override
  public RowBatch partialRows() {
    return spooledPartialRows.read();
  }

  @Override
  public MovedRows movedRows() {
    return new MovedRows(spooledMovedRows.read());
  }

  void release() {
    spooledKeys.release();
    spooledPartialRows.release();
    spooledMovedRows.release();
  }
}
