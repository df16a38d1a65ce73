package io.urutau.engine.writer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.WrittenFiles;
import io.urutau.engine.writemode.SegmentChanges;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.TableRoute;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.TableWriter;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;

/** The changes that one of a table's writers has not written yet. They all have one schema. */
final class ChangeBuffer {
  private final DataMessage.AssignTable assignment;
  private final List<RowBatch> batches = new ArrayList<>();
  private long bytes;

  ChangeBuffer(DataMessage.AssignTable assignment) {
    this.assignment = assignment;
  }

  void add(RowBatch batch) {
    batches.add(batch);
    bytes += batch.array().length;
  }

  long bytes() {
    return bytes;
  }

  int truncates() {
    return assignment.truncates();
  }

  /** Writes the changes as one segment, and empties this buffer. */
  DataMessage.SegmentWritten drainTo(Sink sink) {
    TableRoute route = assignment.assignment().route();
    TableState state = assignment.assignment().state().following(assignment.contents());
    TableSchema schema = assignment.contents().schema();
    try (TableWriter writer = sink.openWriter(route, state)) {
      SegmentChanges changes = WriteStrategy.of(route).writeSegment(batches, schema, writer);
      WrittenFiles files = new WrittenFiles(writer.finish());
      batches.clear();
      bytes = 0;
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
