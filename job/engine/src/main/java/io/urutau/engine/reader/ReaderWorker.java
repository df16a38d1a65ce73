package io.urutau.engine.reader;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.SourceFactory;
import io.urutau.engine.protocol.CoordinatorUplink;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import org.jspecify.annotations.Nullable;

/**
 * The work of one source task: it reads the log and copies chunks as the coordinator commands, on
 * threads of its own.
 */
public final class ReaderWorker implements AutoCloseable {
  private final PipelineRun run;
  private final CoordinatorUplink uplink;
  private final ReaderOutbox outbox;
  private final Source source;
  private final Sink sink;
  private @Nullable OpenEpoch open;
  private @Nullable LogReadLoop logLoop;

  private record OpenEpoch(ReaderContext context, OpenCopies copies) {}

  public ReaderWorker(PipelineRun run, CoordinatorUplink uplink, ReaderOutbox outbox) {
    this.run = run;
    this.uplink = uplink;
    this.outbox = outbox;
    this.source = SourceFactory.open(run);
    this.sink = run.openSink();
  }

  public void execute(WorkerCommand command) {
    if (command instanceof WorkerCommand.OpenEpoch next) {
      endEpoch();
      ReaderContext context = new ReaderContext(next.number(), run, source, sink, uplink, outbox);
      open = new OpenEpoch(context, new OpenCopies(context));
    } else if (command instanceof WorkerCommand.CloseEpoch
        || command instanceof WorkerCommand.Finish) {
      endEpoch();
    } else if (open != null) {
      execute(command, open.context(), open.copies());
    }
  }

  private void execute(WorkerCommand command, ReaderContext context, OpenCopies copies) {
    if (command instanceof WorkerCommand.ReadLog read) {
      logLoop = new LogReadLoop(context, copies, read.epoch());
      logLoop.start();
    } else if (command instanceof WorkerCommand.ReadChunk chunk) {
      new ChunkCopier(context, copies.of(chunk.assignment().table()), chunk).start();
    } else if (command instanceof WorkerCommand.CloseTable close) {
      if (logLoop != null) {
        logLoop.close(close.table());
      }
      copies.close(close.table());
    } else if (command instanceof WorkerCommand.LogCommand forLog && logLoop != null) {
      logLoop.submit(forLog);
    }
  }

  private void endEpoch() {
    if (open != null) {
      open.copies().closeAll();
      open.context().end();
    }
    if (logLoop != null) {
      logLoop.awaitEnd();
    }
    open = null;
    logLoop = null;
  }

  @Override
  public void close() {
    endEpoch();
    source.close();
    sink.close();
  }
}
