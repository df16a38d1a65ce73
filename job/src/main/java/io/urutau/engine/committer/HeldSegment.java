package io.urutau.engine.committer;

import io.urutau.engine.protocol.ByteString;
import io.urutau.engine.protocol.Message;
import io.urutau.event.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.MovedRows;
import io.urutau.sink.Segment;
import java.util.ArrayList;
import java.util.List;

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
    Spool.Held heldRows,
    Spool.Held heldMoves)
    implements Segment {
  static HeldSegment of(Message.Written written, Spool spool) {
    List<Spool.Held> held = new ArrayList<>();
    try {
      for (RowBatch batch : List.of(written.keys(), written.partialRows(), written.movedRows())) {
        held.add(spool.hold(batch));
      }
    } catch (UrutauException e) {
      held.forEach(Spool.Held::release);
      throw e;
    }
    return new HeldSegment(
        written.generation(),
        written.truncates(),
        written.schema(),
        written.files(),
        held.get(0),
        held.get(1),
        held.get(2));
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

  @Override
  public MovedRows movedRows() {
    return new MovedRows(heldMoves.read());
  }

  void release() {
    heldKeys.release();
    heldRows.release();
    heldMoves.release();
  }
}
