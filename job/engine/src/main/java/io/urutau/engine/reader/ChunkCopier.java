package io.urutau.engine.reader;

import io.urutau.engine.deadletter.DeadLetterEncoder;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.engine.protocol.WrittenFiles;
import io.urutau.engine.transform.CastKeySpellingCheck;
import io.urutau.engine.transform.RowTransformer;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableRoute;
import io.urutau.row.RowLimit;
import io.urutau.sink.TableWriter;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.state.TableContents;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Copies one chunk of a source table straight into the destination's files. Only a description of
 * those files goes on to the committer.
 *
 * <p>Each chunk that is being read holds several copies of its current row, whose size is known
 * only once it has been received. So once its heap has run out, a process copies one chunk at a
 * time.
 */
final class ChunkCopier {
  private static final Log LOG = Log.of(ChunkCopier.class);
  private static final int ROWS_PER_REPORT = 50_000;

  /** Chunks share the read lock. One that needs the heap to itself takes the write lock. */
  private static final ReadWriteLock HEAP = new ReentrantReadWriteLock(true);

  private final ReaderContext context;
  private final CopyConnections connections;
  private final TableAssignment assignment;
  private final TableGeneration table;
  private final ChunkPlan plan;
  private final int chunk;
  private long rows;
  private long reportedRows;

  ChunkCopier(ReaderContext context, CopyConnections connections, WorkerCommand.ReadChunk command) {
    this.context = context;
    this.connections = connections;
    assignment = command.assignment();
    table = assignment.table();
    plan = command.plan();
    chunk = command.chunk();
  }

  /** Starts to copy the chunk, on another thread. */
  void start() {
    context.spawn(table, this::copy);
  }

  private void copy() throws InterruptedException {
    try {
      context.send(readOrRetryAlone(), connections::throwIfEnded);
      context.report(new WorkerReport.ChunkRead(context.epoch(), table));
    } catch (RuntimeException e) {
      if (connections.ended()) {
        LOG.debug("a chunk of {} was given up", assignment.route().source(), e);
      } else if (e instanceof UrutauException coded) {
        LOG.debug("a chunk of {} failed", assignment.route().source(), e);
        RowLimit.noteOutOfMemory(e);
        rows = 0;
        reportRows();
        context.report(
            new WorkerReport.ChunkFailed(context.epoch(), table, chunk, coded.withoutCause()));
      } else {
        throw e;
      }
    }
  }

  private DataMessage.ChunkWritten readOrRetryAlone() throws InterruptedException {
    boolean alone = RowLimit.heapRanOut();
    try {
      return readWithHeapLock(alone);
    } catch (RuntimeException | OutOfMemoryError e) {
      // A snapshot's reader cannot be used again after a failure.
      if (alone || connections.hasSnapshot() || !RowLimit.noteOutOfMemory(e)) {
        throw e;
      }
    }
    LOG.info(
        "the heap ran out while a chunk of {} was copied, so chunks now take turns",
        assignment.route().source());
    return readWithHeapLock(true);
  }

  private DataMessage.ChunkWritten readWithHeapLock(boolean alone) throws InterruptedException {
    Lock lock = alone ? HEAP.writeLock() : HEAP.readLock();
    lock.lockInterruptibly();
    try {
      connections.throwIfEnded();
      ChunkReader reader = connections.take();
      try {
        return read(reader);
      } finally {
        connections.release(reader);
      }
    } finally {
      lock.unlock();
    }
  }

  private DataMessage.ChunkWritten read(ChunkReader reader) {
    TableRoute route = assignment.route();
    TableContents staged = assignment.followed();
    DeadLetterSender letters =
        new DeadLetterSender(
            context.epoch(),
            assignment,
            DeadLetterEncoder.ofChunk(route, chunk),
            message -> context.send(message, connections::throwIfEnded));
    RowTransformer transformer =
        new RowTransformer(
            route,
            staged,
            connections.origin(staged),
            RowTransformer.refusingUnlessNulled(route, letters::nulled));
    CastKeySpellingCheck spellings = new CastKeySpellingCheck(route, staged);
    rows = 0;
    reportRows();
    try (TableWriter writer = context.sink().openChunkWriter(route, assignment.state())) {
      reader.read(
          assignment.source(),
          plan,
          chunk,
          row -> {
            spellings.accept(row);
            writer.write(transformer.transform(row, "insert"));
            if (++rows % ROWS_PER_REPORT == 0) {
              reportRows();
            }
          });
      letters.flush();
      transformer.reportReplaced(context::count);
      reader.report(context::count);
      connections.throwIfEnded();
      WrittenFiles files = new WrittenFiles(writer.finish());
      reportRows();
      return new DataMessage.ChunkWritten(context.epoch(), assignment, plan, chunk, rows, files);
    }
  }

  private void reportRows() {
    context.report(
        new WorkerReport.RowsCopied(
            context.epoch(), table, rows - reportedRows, plan.estimatedRows()));
    reportedRows = rows;
  }
}
