package io.urutau.engine.reader;

import io.urutau.engine.protocol.WorkerReport;
import io.urutau.logging.Log;
import io.urutau.metrics.Metric;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The thread on which tables that stood still read the log that they have missed, beside the main
 * stream. Each table moves to the main stream once it has caught up, and the thread then ends.
 */
final class CatchUpLoop implements LogStream.StreamListener {
  private static final Log LOG = Log.of(CatchUpLoop.class);

  /** The stream is close if it reaches the main stream's position within this time. */
  private static final Duration CLOSE = Duration.ofMillis(200);

  /** The main stream's wait doubles after each attempt that it was too short for. */
  private static final Duration FIRST_PATIENCE = Duration.ofMillis(400);

  private static final Duration MAX_PATIENCE = Duration.ofSeconds(4);
  private static final int READING_PER_WAITING = 5;

  private final ReaderContext context;
  private final JoinGate gate;
  private final Set<TableReader> tables;
  private Duration patience = FIRST_PATIENCE;
  private LogPosition chased;
  private long chasedSinceNanos = System.nanoTime();
  private long nextRequestNanos = chasedSinceNanos;
  private JoinGate.@Nullable JoinRequest request;
  private @Nullable ChangeRouter router;

  CatchUpLoop(ReaderContext context, JoinGate gate, List<TableReader> tables) {
    this.context = context;
    this.gate = gate;
    this.tables = new LinkedHashSet<>(tables);
    chased = gate.mainPosition();
  }

  /**
   * Reads until no table is left. A failure of the stream fails all of its tables, and no other.
   */
  void run() throws InterruptedException {
    List<FollowedTable> followed = LogStream.toFollow(tables);
    LogPosition from =
        followed.stream().map(FollowedTable::position).reduce(LogPosition::earliest).orElseThrow();
    tables.forEach(
        reader ->
            LOG.info(
                "{}: catching up from {}",
                reader.table().route().target(),
                reader.table().toFollow().position().label()));
    try (LogReader log = context.source().log().openCatchUp(from, followed)) {
      LogStream stream = new LogStream(context, log, List.copyOf(tables), this::listenTo);
      while (!tables.isEmpty() && !context.ended()) {
        boolean paused = stream.read();
        if (paused || (isAwaited() && !log.inTransaction())) {
          join(stream);
          stream.sendBoundaryIfDue();
          tables.removeIf(reader -> stream.router().find(reader.table().id()).isEmpty());
        }
      }
    } catch (RuntimeException e) {
      tables.forEach(reader -> reader.table().fail(e));
    } finally {
      if (request != null) {
        request.tables().complete(List.of());
      }
      tables.forEach(context.ended() ? TableReader::release : TableReader::close);
    }
  }

  @Override
  public void boundarySent(WorkerReport.BoundarySent boundary) {
    context.count(
        Metric.EVENTS_DECODED.sample((double) Objects.requireNonNull(router).takeDecoded()));
  }

  private LogStream.StreamListener listenTo(ChangeRouter opened) {
    router = opened;
    return this;
  }

  /** Whether the main stream stands still for this one. */
  private boolean isAwaited() {
    return request != null && request.stoppedAt().isDone();
  }

  private void join(LogStream stream) {
    long now = System.nanoTime();
    if (request == null) {
      if (hasReached(stream, chased)) {
        if (now - chasedSinceNanos < CLOSE.toNanos() && now - nextRequestNanos >= 0) {
          request = gate.request(patience);
        }
        chased = gate.mainPosition();
        chasedSinceNanos = now;
      }
    } else if (request.tables().isDone()
        || (isAwaited() && hasReached(stream, request.stoppedAt().join()))) {
      boolean inTime = !request.tables().isDone() && handOver(stream, request);
      request = null;
      nextRequestNanos = System.nanoTime() + READING_PER_WAITING * patience.toNanos();
      patience =
          inTime ? patience : Collections.min(List.of(patience.multipliedBy(2), MAX_PATIENCE));
    }
  }

  /** Gives the main stream the tables that are exact here. Returns false if it has gone on. */
  private boolean handOver(LogStream stream, JoinGate.JoinRequest waiting) {
    stream.check();
    List<TableReader> ready =
        tables.stream()
            .filter(
                reader ->
                    !reader.table().isLeaving()
                        && !reader.events().isGone()
                        && reader.table().isExact())
            .toList();
    for (TableReader reader : ready) {
      reader.table().stampContents();
      reader.table().startAt(stream.log().position());
      // The table's first commit on the main stream tells the coordinator its state there.
      reader.table().batcher().markChanged();
    }
    boolean accepted = waiting.tables().complete(ready);
    if (accepted) {
      ready.forEach(tables::remove);
      ready.forEach(stream::remove);
    }
    return accepted;
  }

  private boolean hasReached(LogStream stream, LogPosition position) {
    LogPosition here = stream.log().position();
    return tables.stream()
        .allMatch(reader -> here.covers(position, reader.table().route().source()));
  }
}
