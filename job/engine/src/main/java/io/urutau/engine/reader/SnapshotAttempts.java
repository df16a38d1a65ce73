package io.urutau.engine.reader;

import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.source.ConsistentCopy;
import io.urutau.state.TableContents;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Takes the consistent snapshots from which append tables are copied, while the log goes on being
 * read. Only the main log reader's thread uses it.
 *
 * <p>A snapshot's position is known only once it is taken, and the reader may have passed it by
 * then. So the table's changes are withheld during an attempt. Those that the snapshot turns out to
 * have are dropped, and the others are passed on.
 */
final class SnapshotAttempts {
  private final ReaderContext context;
  private final Queue<EndedAttempt> ended = new ConcurrentLinkedQueue<>();

  private record EndedAttempt(StreamedTable table, Optional<ConsistentCopy> copy) {}

  SnapshotAttempts(ReaderContext context) {
    this.context = context;
  }

  /** Begins an attempt on another thread. Call this between transactions. */
  void begin(StreamedTable table, CopyConnections connections, WorkerCommand.OpenSnapshot command) {
    TableContents staged = table.assignment().followed();
    table.beginSnapshot();
    context.spawn(
        command.table(),
        () -> {
          Optional<ConsistentCopy> copy =
              InitialLoad.copierOf(context.source())
                  .openConsistentCopy(staged.source(), command.sizing(), command.timeout());
          copy.ifPresent(opened -> connections.useSnapshot(opened, staged));
          ended.add(new EndedAttempt(table, copy));
        });
  }

  /** Applies the results of the attempts that have ended. Call this between transactions. */
  void finishEnded() {
    for (EndedAttempt attempt = ended.poll(); attempt != null; attempt = ended.poll()) {
      StreamedTable table = attempt.table();
      Optional<ConsistentCopy> copy = attempt.copy();
      if (!table.isStopped()) {
        table.guard(() -> table.endSnapshot(copy.map(ConsistentCopy::position)));
        context.report(
            new WorkerReport.SnapshotOpened(
                context.epoch(), table.id(), copy.map(ConsistentCopy::plan).orElse(null)));
      }
    }
  }
}
