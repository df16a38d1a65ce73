package io.urutau.engine.reader;

import io.urutau.engine.Run;
import io.urutau.engine.input.Sources;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Uplink;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import org.jspecify.annotations.Nullable;

/** One source task: carries out the coordinator's orders on threads of its own. */
public final class Reader implements AutoCloseable {
  private final Run run;
  private final Uplink uplink;
  private final Outbox outbox;
  private final Source source;
  private final Sink sink;
  private @Nullable Shift shift;
  private @Nullable LogPump log;
  private @Nullable ChunkCopier copier;

  public Reader(Run run, Uplink uplink, Outbox outbox) {
    this.run = run;
    this.uplink = uplink;
    this.outbox = outbox;
    this.source = Sources.open(run);
    this.sink = run.openSink();
  }

  public void obey(Order order) {
    if (order instanceof Order.Open open) {
      endShift();
      shift = new Shift(open.epoch(), uplink, outbox);
      copier = new ChunkCopier(shift, source, sink);
      if (open.readLog()) {
        log = new LogPump(shift, run, source, sink, copier);
        log.start();
      }
    } else if (order instanceof Order.ReadChunk chunk) {
      if (copier != null) {
        copier.copy(chunk);
      }
    } else if (order instanceof Order.ToLog forLog) {
      if (log != null) {
        log.obey(forLog);
      }
    } else {
      endShift();
    }
  }

  private void endShift() {
    if (shift != null) {
      shift.end();
    }
    if (log != null) {
      log.awaitEnd();
    }
    shift = null;
    log = null;
    copier = null;
  }

  @Override
  public void close() {
    endShift();
    source.close();
    sink.close();
  }
}
