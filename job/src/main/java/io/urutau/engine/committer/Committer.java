package io.urutau.engine.committer;

import io.urutau.engine.Threads;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.protocol.Uplink;
import io.urutau.event.UrutauException;
import io.urutau.sink.Sink;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One committer task, for any number of tables. They commit side by side, each in its own order.
 */
public final class Committer implements AutoCloseable {
  private static final int THREADS = 8;

  private final Sink sink;
  private final Uplink uplink;
  private final Spool spool;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, Threads.named("committer"));
  private final Map<Integer, TableLane> lanes = new HashMap<>();
  private @Nullable Epoch epoch;

  public Committer(Sink sink, Path scratch, Uplink uplink) {
    this.sink = sink;
    this.uplink = uplink;
    this.spool = new Spool(scratch);
  }

  public void obey(Order order) {
    closeLanes();
    if (order instanceof Order.Open open) {
      epoch = open.epoch();
      uplink.report(new Report.Opened(epoch.number()));
    }
  }

  public void accept(Message message) {
    Epoch current = epoch;
    if (current == null || message.epoch() != current.number()) {
      return;
    }
    if (message instanceof Message.WriterFailed failure) {
      uplink.tell(
          new News.CommitFailed(
              current.number(),
              current.tables().get(message.table()).route().target(),
              failure.report().error().event()));
      uplink.report(failure.report());
      return;
    }
    TableLane lane =
        lanes.computeIfAbsent(
            message.table(), table -> new TableLane(current, table, sink, uplink, threads));
    try {
      if (message instanceof Message.Written written) {
        lane.add(written.writer(), HeldSegment.of(written, spool));
      } else if (message instanceof Message.Cut cut) {
        lane.add(cut);
      } else {
        lane.add((Message.Chunk) message);
      }
    } catch (UrutauException e) {
      closeLanes();
      uplink.fail(current.number(), null, e);
    }
  }

  private void closeLanes() {
    epoch = null;
    lanes.values().forEach(TableLane::close);
    lanes.clear();
  }

  @Override
  public void close() {
    closeLanes();
    threads.shutdown();
    try {
      if (!threads.awaitTermination(5, TimeUnit.SECONDS)) {
        threads.shutdownNow();
      }
    } catch (InterruptedException e) {
      threads.shutdownNow();
      Thread.currentThread().interrupt();
    }
    sink.close();
  }
}
