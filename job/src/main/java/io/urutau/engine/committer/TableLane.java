package io.urutau.engine.committer;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.protocol.Uplink;
import io.urutau.event.UrutauException;
import io.urutau.journal.Log;
import io.urutau.journal.Milestone;
import io.urutau.meter.Sample;
import io.urutau.plan.Route;
import io.urutau.scratch.ScratchCodes;
import io.urutau.sink.Commit;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommitter;
import io.urutau.state.Contents;
import io.urutau.state.Copy;
import io.urutau.state.TableState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table's commits in one epoch, made one at a time on a shared pool. */
final class TableLane {
  private static final Log LOG = Log.of(TableLane.class);

  private final Epoch epoch;
  private final int table;
  private final Route route;
  private final Sink sink;
  private final Uplink uplink;
  private final Executor threads;
  private final Backlog backlog;
  private boolean busy;
  private volatile boolean closed;

  // Only whoever has made the lane busy uses these.
  private final Turns turns = new Turns();
  private int truncates;
  private TableState state;
  private @Nullable TableCommitter committer;

  TableLane(Epoch epoch, int table, Sink sink, Uplink uplink, Executor threads) {
    this.epoch = epoch;
    this.table = table;
    this.route = epoch.tables().get(table).route();
    this.state = epoch.tables().get(table).state();
    this.sink = sink;
    this.uplink = uplink;
    this.threads = threads;
    this.backlog = new Backlog(route.writers());
  }

  synchronized void add(int writer, HeldSegment segment) {
    backlog.add(writer, segment);
  }

  synchronized void add(Message.Cut cut) {
    backlog.add(cut);
    advance();
  }

  synchronized void add(Message.Chunk chunk) {
    backlog.add(chunk);
    advance();
  }

  /** A commit that is under way may still land; the next epoch's compare-and-set notices. */
  synchronized void close() {
    closed = true;
    advance();
  }

  private synchronized void advance() {
    if (closed) {
      backlog.clear();
    }
    if (busy) {
      return;
    }
    if (closed && committer != null) {
      committer.close();
      committer = null;
    }
    Optional<Backlog.Work> work = backlog.take();
    if (work.isPresent()) {
      busy = true;
      threads.execute(() -> run(work.get()));
    }
  }

  private void run(Backlog.Work work) {
    try {
      if (state.copy() == null && !route.policies().maintenance().isEmpty()) {
        LockSupport.parkNanos(turns.waitNanos(System.nanoTime()));
      }
      long start = System.nanoTime();
      Commit commit = commitOf(work);
      StoredTable stored = Failsafe.with(throughOutages()).get(() -> attempt(commit));
      state = stored.state();
      turns.committed(start, System.nanoTime());
      announce(work, Duration.ofNanos(System.nanoTime() - start));

      uplink.report(new Report.Committed(epoch.number(), table, work.lastCut(), stored));
    } catch (RuntimeException | Error e) {
      if (!closed) {
        closed = true;
        uplink.fail(epoch.number(), table, e);
      }
    } finally {
      work.segments().forEach(HeldSegment::release);
      synchronized (this) {
        busy = false;
        advance();
      }
    }
  }

  private StoredTable attempt(Commit commit) {
    if (closed) {
      throw new CancellationException("the epoch has ended");
    }
    try {
      if (committer == null) {
        committer = sink.openCommitter(route, state);
      }
      if (!committer.completesMovedRows()
          && commit.segments().stream().anyMatch(segment -> !segment.movedRows().isEmpty())) {
        throw SinkCodes.ROW_MISSING.error(route.target());
      }
      return committer.commit(commit);
    } catch (UrutauException e) {
      uplink.tell(new News.CommitFailed(epoch.number(), route.target(), e.event()));
      throw e;
    }
  }

  private void announce(Backlog.Work work, Duration took) {
    String position = state.shown() == null ? null : state.shown().position().label();
    List<Sample> figures = Figures.of(route, work, Objects.requireNonNull(committer).deletes());
    uplink.tell(
        new News.Landed(
            epoch.number(),
            route.target(),
            work.lastCut(),
            state.sequence(),
            position,
            took,
            figures));
    LOG.step(
        Milestone.COMMIT,
        Map.of(
            "table",
            route.target().toString(),
            "position",
            state.followed().position().label(),
            "duration_ms",
            took.toMillis()),
        "{}: committed in {} ms",
        route.target(),
        took.toMillis());
  }

  private static RetryPolicy<StoredTable> throughOutages() {
    return RetryPolicy.<StoredTable>builder()
        .handleIf(
            failure ->
                failure instanceof UrutauException coded
                    && coded.retryable()
                    && Stream.of(
                            SinkCodes.MOVED,
                            SinkCodes.ROW_MISSING,
                            SinkCodes.NEEDS_COPY,
                            ScratchCodes.FAILED)
                        .noneMatch(coded::is))
        .withMaxRetries(-1)
        .withBackoff(Duration.ofMillis(250), Duration.ofSeconds(15))
        .onRetry(attempt -> LOG.event(((UrutauException) attempt.getLastException()).event()))
        .build();
  }

  private Commit commitOf(Backlog.Work work) {
    TableState next = stateAfter(work);
    int before = truncates;
    work.cuts().forEach(cut -> truncates = cut.truncates());
    return new Commit(
        work.chunks().stream().map(chunk -> chunk.files().bytes()).toList(),
        truncates > before,
        List.copyOf(
            work.segments().stream().filter(segment -> segment.truncates() == truncates).toList()),
        work.cuts().stream()
            .flatMap(cut -> cut.defaults().stream())
            .filter(value -> next.followed().schema().column(value.column()).isPresent())
            .toList(),
        next);
  }

  private TableState stateAfter(Backlog.Work work) {
    Contents shown = state.shown();
    Copy copy = state.copy();
    for (Message.Chunk chunk : work.chunks()) {
      copy = Objects.requireNonNull(copy).withChunk(chunk.plan(), chunk.chunk(), chunk.rows());
    }
    for (Message.Cut cut : work.cuts()) {
      if (copy == null || cut.publish()) {
        shown = cut.contents();
        copy = null;
      } else {
        copy = copy.with(cut.contents());
      }
    }
    return state.next(epoch.author(), shown, copy);
  }
}
