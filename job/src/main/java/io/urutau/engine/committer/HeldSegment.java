package io.urutau.engine.committer;

import io.urutau.engine.protocol.ByteString;
import io.urutau.engine.protocol.Message;
import io.urutau.event.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.Segment;

/**
 * A segment that waits for its commit. It must be released, once, when it is committed or dropped.
 *
 * @param generation orders the segments of all writers by their schemas
 * @param truncates how many the table had in this epoch before the segment
 */
record HeldSegment(
    int generation,
    int truncates,
    TableSchema schema,
    ByteString written,
    Spool.Held heldKeys,
    Spool.Held heldRows)
    implements Segment {

  static HeldSegment of(Message.Written written, Spool spool) {
    Spool.Held keys = spool.hold(written.keys());
    try {
      Spool.Held rows = spool.hold(written.partialRows());
      return new HeldSegment(
          written.generation(), written.truncates(), written.schema(), written.files(), keys, rows);
    } catch (UrutauException e) {
      keys.release();
      throw e;
    }
  }

  @Override
  public byte[] files() {
    return written.bytes();
  }

  @Override
  public RowBatch keys() {
    return heldKeys.read();
  }

  @Override
  public RowBatch partialRows() {
    return heldRows.read();
  }

  void release() {
    heldKeys.release();
    heldRows.release();
  }
}
