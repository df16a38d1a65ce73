package io.urutau.engine.writer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.row.RowLimit;
import io.urutau.sink.Sink;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The work of one writer task, which serves any number of tables. It buffers changes until their
 * commit boundary. If memory runs short it writes them earlier, but they are still committed only
 * with that boundary. When a table's write fails, only that table's messages are dropped.
 */
public final class WriterTask implements AutoCloseable {
  /** This also limits the keys of a segment, all of which the committer holds in memory at once. */
  private static final long MAX_SEGMENT_BYTES = 64L << 20;

  private final Sink sink;
  private final long budgetBytes;
  private final Consumer<DataMessage> out;
  private final Map<BufferKey, ChangeBuffer> buffers = new HashMap<>();
  private final Set<BufferKey> failed = new HashSet<>();
  private long epoch;
  private long heldBytes;

  private record BufferKey(TableGeneration table, int writer) {}

  public WriterTask(Sink sink, long budgetBytes, Consumer<DataMessage> out) {
    this.sink = sink;
    this.budgetBytes = budgetBytes;
    this.out = out;
  }

  public void accept(DataMessage message) {
    if (message.epoch() > epoch) {
      epoch = message.epoch();
      buffers.clear();
      failed.clear();
      heldBytes = 0;
    }
    if (message.epoch() == epoch) {
      try {
        process(message, new BufferKey(message.table(), message.writer()));
      } catch (RuntimeException | OutOfMemoryError e) {
        RowLimit.noteOutOfMemory(e);
        throw e;
      }
    }
  }

  private void process(DataMessage message, BufferKey key) {
    if (message instanceof DataMessage.TableEnded) {
      drop(key);
      failed.remove(key);
      out.accept(message);
    } else if (message instanceof DataMessage.DeadLetterBatch) {
      out.accept(message);
    } else if (failed.contains(key)) {
      return;
    } else if (message instanceof DataMessage.AssignTable assign) {
      assign(key, assign);
    } else if (message instanceof DataMessage.ChangeBatch changes) {
      add(key, changes.rows());
    } else if (!(message instanceof DataMessage.CommitBoundary) || write(key)) {
      out.accept(message);
    }
  }

  private void assign(BufferKey key, DataMessage.AssignTable assign) {
    ChangeBuffer old = buffers.get(key);
    if (old == null) {
      // The committer learns of the table from its first message.
      out.accept(assign);
    }
    if (old == null || old.truncates() != assign.truncates() || write(key)) {
      drop(key);
      buffers.put(key, new ChangeBuffer(assign));
    }
  }

  private void add(BufferKey key, RowBatch rows) {
    ChangeBuffer buffer = Objects.requireNonNull(buffers.get(key));
    buffer.add(rows);
    heldBytes += rows.array().length;
    // A very large row is written at once, since the heap has room for only a few of them.
    if (buffer.bytes() >= MAX_SEGMENT_BYTES || rows.length() > RowLimit.BYTES / 2) {
      write(key);
    }
    while (heldBytes > budgetBytes) {
      write(
          Collections.max(
                  buffers.entrySet(), Comparator.comparingLong(each -> each.getValue().bytes()))
              .getKey());
    }
  }

  /** Writes a buffer as a segment. Returns false if that fails, which fails the buffer's table. */
  private boolean write(BufferKey key) {
    ChangeBuffer buffer = Objects.requireNonNull(buffers.get(key));
    long bytes = buffer.bytes();
    if (bytes == 0) {
      return true;
    }
    DataMessage result;
    try {
      result = buffer.drainTo(sink);
    } catch (RuntimeException e) {
      if (RowLimit.noteOutOfMemory(e) && !(e instanceof UrutauException)) {
        throw e;
      }
      buffers.remove(key);
      failed.add(key);
      result =
          new DataMessage.WriterFailed(
              epoch, key.table(), WorkerReport.Failed.of(epoch, key.table(), e));
    }
    heldBytes -= bytes;
    out.accept(result);
    return !failed.contains(key);
  }

  private void drop(BufferKey key) {
    ChangeBuffer buffer = buffers.remove(key);
    heldBytes -= buffer == null ? 0 : buffer.bytes();
  }

  @Override
  public void close() {
    sink.close();
  }
}
