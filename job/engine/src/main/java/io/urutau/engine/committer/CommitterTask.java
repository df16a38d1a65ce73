package io.urutau.engine.committer;

import io.urutau.engine.protocol.CoordinatorUplink;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.UrutauException;
import io.urutau.sink.Sink;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The work of one committer task, which serves any number of tables. Tables commit in parallel, and
 * each table's commits are made in order.
 */
public final class CommitterTask implements AutoCloseable {
  private final Sink sink;
  private final CoordinatorUplink uplink;
  private final SegmentSpool spool;
  private final CommitThreads threads = new CommitThreads();

  private final Map<TableGeneration, TableCommitQueue> queues = new HashMap<>();

  /** The latest generation of each table that has had a queue, by the table's id. */
  private final Map<Integer, Integer> generations = new HashMap<>();

  /** The open epoch, or 0 if there is none. */
  private long epoch;

  public CommitterTask(Sink sink, Path scratch, CoordinatorUplink uplink) {
    this.sink = sink;
    this.uplink = uplink;
    this.spool = new SegmentSpool(scratch);
  }

  public void execute(WorkerCommand command) {
    closeQueues();
    if (command instanceof WorkerCommand.OpenEpoch open) {
      epoch = open.number();
      uplink.report(new WorkerReport.CommitterReady(epoch));
    }
  }

  public void accept(DataMessage message) {
    TableCommitQueue queue = message.epoch() == epoch ? queueFor(message) : null;
    if (queue == null) {
      return;
    }
    try {
      enqueue(message, queue);
    } catch (UrutauException e) {
      queue.fail(e);
    }
  }

  private void enqueue(DataMessage message, TableCommitQueue queue) {
    if (message instanceof DataMessage.SegmentWritten written) {
      queue.add(written.writer(), PendingSegment.of(written, spool));
    } else if (message instanceof DataMessage.DeadLetterBatch batch) {
      queue.addLetters(spool.hold(batch.letters()));
    } else if (message instanceof DataMessage.CommitBoundary boundary) {
      queue.add(boundary);
    } else if (message instanceof DataMessage.ChunkWritten chunk) {
      queue.add(chunk);
    } else if (message instanceof DataMessage.WriterFailed failure) {
      queue.writerFailed(failure.report());
    } else if (message instanceof DataMessage.TableEnded && queue.writerEnded()) {
      queues.remove(message.table());
    }
  }

  /** Returns null for a message of a generation that has ended, such as a chunk that came late. */
  private @Nullable TableCommitQueue queueFor(DataMessage message) {
    TableGeneration table = message.table();
    if (message instanceof DataMessage.WithAssignment first
        && generations.getOrDefault(table.id(), 0) < table.generation()) {
      generations.put(table.id(), table.generation());
      queues.put(table, new TableCommitQueue(epoch, first.assignment(), sink, uplink, threads));
    }
    return queues.get(table);
  }

  private void closeQueues() {
    epoch = 0;
    queues.values().forEach(TableCommitQueue::abandon);
    queues.clear();
    generations.clear();
  }

  @Override
  public void close() {
    closeQueues();
    threads.close();
    sink.close();
  }
}
