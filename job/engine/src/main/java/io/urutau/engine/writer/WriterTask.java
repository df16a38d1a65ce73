package io.urutau.engine.writer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.row.RowLimit;
import io.urutau.sink.Sink;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * The work of one writer task, which serves any number of tables. It buffers changes until their
 * commit boundary. If memory runs short it writes them earlier, but they are still committed only
 * with that boundary. When a table's write fails, only that table's messages are dropped. While a
 * table's write is slow, only that table's messages wait.
 */
public final class WriterTask implements AutoCloseable {
  /** This also limits the keys of a segment, all of which the committer holds in memory at once. */
  private static final long MAX_SEGMENT_BYTES = 64L << 20;

  /** How long one table's write may keep the others waiting. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final Sink sink;
  private final long budgetBytes;
  private final Path scratch;
  private final Executor taskThread;
  private final Consumer<DataMessage> out;
  private final WriteThreads threads;
  private final Map<BufferKey, ChangeBuffer> buffers = new HashMap<>();
  private final Set<BufferKey> failed = new HashSet<>();
  private final Map<BufferKey, CompletableFuture<DataMessage>> slowWrites = new HashMap<>();
  private final Map<BufferKey, ParkedMessages> parked = new HashMap<>();
  private long epoch;
  private long heldBytes;

  private record BufferKey(TableGeneration table, int writer) {}

  /**
   * Creates the task.
   *
   * @param budgetBytes limits the buffers. Slow writes may hold half as much again
   * @param taskThread runs work between two calls of {@link #accept}, on the thread that makes them
   */
  public WriterTask(
      Sink sink, long budgetBytes, Path scratch, Executor taskThread, Consumer<DataMessage> out) {
    this.sink = sink;
    this.budgetBytes = budgetBytes;
    this.scratch = scratch;
    this.taskThread = taskThread;
    this.out = out;
    threads = new WriteThreads(budgetBytes / 2);
  }

  public void accept(DataMessage message) {
    if (message.epoch() > epoch) {
      epoch = message.epoch();
      clear();
    }

    if (message.epoch() == epoch) {
      notingOutOfMemory(() -> route(message, new BufferKey(message.table(), message.writer())));
    }
  }

  private void route(DataMessage message, BufferKey key) {
    // The log's changes need no order with these.
    if (message instanceof DataMessage.DeadLetterBatch
        || message instanceof DataMessage.ChunkWritten) {
      out.accept(message);
    } else if (!parked.containsKey(key) || !parked.get(key).offer(message)) {
      while (slowWrites.containsKey(key)) {
        WriteThreads.await(slowWrites.get(key));
        resume(key);
      }
      process(message, key);
    }
  }

  private void process(DataMessage message, BufferKey key) {
    if (message instanceof DataMessage.TableEnded) {
      drop(key);
      failed.remove(key);
      out.accept(message);
    } else if (failed.contains(key)) {
      return;
    } else if (message instanceof DataMessage.AssignTable assign) {
      assign(key, assign);
    } else if (message instanceof DataMessage.ChangeBatch changes) {
      add(key, changes.rows());
    } else if (writeBefore(message, key)) {
      out.accept(message);
    }
  }

  private void assign(BufferKey key, DataMessage.AssignTable assign) {
    ChangeBuffer old = buffers.get(key);
    if (old == null) {
      // The committer learns of the table from its first message.
      out.accept(assign);
    }

    if (old == null || old.truncates() != assign.truncates() || writeBefore(assign, key)) {
      drop(key);
      buffers.put(key, new ChangeBuffer(assign));
    }
  }

  private void add(BufferKey key, RowBatch rows) {
    ChangeBuffer buffer = Objects.requireNonNull(buffers.get(key));
    buffer.add(rows);
    heldBytes += rows.array().length;
    if (buffer.bytes() >= MAX_SEGMENT_BYTES || buffer.hasLargeRow()) {
      write(key);
    }

    while (heldBytes > budgetBytes) {
      write(
          Collections.max(
                  buffers.entrySet(), Comparator.comparingLong(each -> each.getValue().bytes()))
              .getKey());
    }
  }

  /**
   * Writes the buffer, and returns whether the message can be handled now. If the write is slow,
   * the message comes again after it.
   */
  private boolean writeBefore(DataMessage message, BufferKey key) {
    write(key);
    if (slowWrites.containsKey(key)) {
      Objects.requireNonNull(parked.get(key)).addFirst(message);
      return false;
    }
    return !failed.contains(key);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task's thread gets the write's outcome.
  private void write(BufferKey key) {
    ChangeBuffer buffer = Objects.requireNonNull(buffers.get(key));
    long bytes = buffer.bytes();
    if (bytes == 0) {
      return;
    }

    // A table that is still behind after a slow write gets no more patience.
    Duration patience =
        buffer.hasLargeRow() ? null : parked.containsKey(key) ? Duration.ZERO : PATIENCE;
    heldBytes -= bytes;
    CompletableFuture<DataMessage> write = threads.run(buffer.drainTo(sink), bytes, patience);
    if (write.isDone()) {
      finish(key, write);
    } else {
      slowWrites.put(key, write);
      parked.computeIfAbsent(key, unused -> new ParkedMessages(scratch));
      write.whenComplete(
          (written, failure) -> taskThread.execute(() -> notingOutOfMemory(() -> resume(key))));
    }
  }

  /** If the slow write has ended, goes on with the messages that have waited for it. */
  private void resume(BufferKey key) {
    CompletableFuture<DataMessage> write = slowWrites.get(key);
    if (write == null || !write.isDone()) {
      return;
    }

    finish(key, slowWrites.remove(key));
    ParkedMessages waiting = Objects.requireNonNull(parked.get(key));
    while (!waiting.isEmpty() && !slowWrites.containsKey(key)) {
      try {
        process(waiting.remove(), key);
      } catch (UrutauException unreadable) {
        fail(key, unreadable);
      }
    }

    if (!slowWrites.containsKey(key)) {
      parked.remove(key).close();
    }
  }

  private void finish(BufferKey key, CompletableFuture<DataMessage> write) {
    DataMessage written;
    try {
      written = write.join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      if (RowLimit.noteOutOfMemory(e) && !(e.getCause() instanceof UrutauException)) {
        throw e;
      }
      fail(key, Objects.requireNonNull(e.getCause()));
      return;
    }
    out.accept(written);
  }

  private void fail(BufferKey key, Throwable failure) {
    drop(key);
    if (failed.add(key)) {
      out.accept(
          new DataMessage.WriterFailed(
              epoch, key.table(), WorkerReport.Failed.of(epoch, key.table(), failure)));
    }
  }

  private void drop(BufferKey key) {
    ChangeBuffer buffer = buffers.remove(key);
    heldBytes -= buffer == null ? 0 : buffer.bytes();
  }

  private void clear() {
    buffers.clear();
    failed.clear();
    slowWrites.clear();
    parked.values().forEach(ParkedMessages::close);
    parked.clear();
    heldBytes = 0;
  }

  private static void notingOutOfMemory(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      RowLimit.noteOutOfMemory(e);
      throw e;
    }
  }

  @Override
  public void close() {
    clear();
    threads.close();
    sink.close();
  }
}
