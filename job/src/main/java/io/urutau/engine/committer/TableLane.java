package io.urutau.engine.committer;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.protocol.Uplink;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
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
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One table's commits in one epoch, made one at a time on a shared pool. */
final class TableLane {
  private static final Logger LOG = LoggerFactory.getLogger(TableLane.class);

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
      LOG.debug(
          "{}: committed in {} ms",
          route.target(),
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
      long cut = work.cuts().stream().mapToLong(Message.Cut::number).max().orElse(0);
      uplink.report(new Report.Committed(epoch.number(), table, cut, stored));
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
    if (committer == null) {
      committer = sink.openCommitter(route, state);
    }
    return committer.commit(commit);
  }

  private static RetryPolicy<StoredTable> throughOutages() {
    return RetryPolicy.<StoredTable>builder()
        .handleIf(
            failure ->
                failure instanceof UrutauException coded
                    && coded.retryable()
                    && !coded.is(SinkCodes.MOVED)
                    && !coded.is(SinkCodes.ROW_MISSING))
        .withMaxRetries(-1)
        .withBackoff(Duration.ofMillis(250), Duration.ofSeconds(15))
        .onRetry(attempt -> LOG.warn(attempt.getLastException().getMessage()))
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
