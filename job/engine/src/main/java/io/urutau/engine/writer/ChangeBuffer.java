package io.urutau.engine.writer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.WrittenFiles;
import io.urutau.engine.writemode.SegmentChanges;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.TableRoute;
import io.urutau.row.RowBatch;
import io.urutau.row.RowLimit;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.TableWriter;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The changes that one of a table's writers has not written yet. They all have one schema. */
final class ChangeBuffer {
  private final DataMessage.AssignTable assignment;
  private final List<RowBatch> batches = new ArrayList<>();
  private long bytes;
  private boolean hasLargeRow;

  ChangeBuffer(DataMessage.AssignTable assignment) {
    this.assignment = assignment;
  }

  void add(RowBatch batch) {
    batches.add(batch);
    bytes += batch.array().length;
    hasLargeRow |= batch.length() > RowLimit.BYTES / 2;
  }

  long bytes() {
    return bytes;
  }

  int truncates() {
    return assignment.truncates();
  }

  /** Whether it has a row so large that the heap has room for only a few of its size. */
  boolean hasLargeRow() {
    return hasLargeRow;
  }

  /** Empties this buffer, and returns the work of writing its changes as one segment. */
  Supplier<DataMessage> drainTo(Sink sink) {
    List<RowBatch> drained = List.copyOf(batches);
    batches.clear();
    bytes = 0;
    hasLargeRow = false;
    return () -> write(sink, drained);
  }

  private DataMessage.SegmentWritten write(Sink sink, List<RowBatch> drained) {
    TableRoute route = assignment.assignment().route();
    TableState state = assignment.assignment().state().following(assignment.contents());
    TableSchema schema = assignment.contents().schema();
    try (TableWriter writer = sink.openWriter(route, state)) {
      SegmentChanges changes = WriteStrategy.of(route).writeSegment(drained, schema, writer);
      WrittenFiles files = new WrittenFiles(writer.finish());
      return new DataMessage.SegmentWritten(
          assignment.epoch(),
          assignment.table(),
          assignment.writer(),
          assignment.revision(),
          truncates(),
          schema,
          files,
          changes.keys(),
          changes.partialRows(),
          changes.movedRows().pairs());
    }
  }
}
