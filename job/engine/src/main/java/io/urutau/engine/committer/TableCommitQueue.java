package io.urutau.engine.committer;

import io.urutau.engine.protocol.CoordinatorUplink;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.TableRoute;
import io.urutau.scratch.ScratchCodes;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.state.TableState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Makes the commits of one generation of a table, one at a time, on shared threads. A commit that
 * meets a temporary error is scheduled again, and holds no thread meanwhile.
 */
final class TableCommitQueue {
  private static final Log LOG = Log.of(TableCommitQueue.class);
  private static final Duration FIRST_RETRY = Duration.ofMillis(250);
  private static final int MAX_DOUBLINGS = 6;

  /** Temporary errors that the same commit would meet again, so that the table has to restart. */
  private static final List<ErrorCode> NEED_RESTART =
      List.of(
          SinkCodes.MOVED,
          SinkCodes.ROW_MISSING,
          SinkCodes.NEEDS_COPY,
          SinkCodes.STAGING_LOST,
          ScratchCodes.FAILED);

  private final long epoch;
  private final TableGeneration table;
  private final TableRoute route;
  private final CoordinatorUplink uplink;
  private final CommitThreads threads;
  private final CommitBacklog backlog;
  private final CommitThrottle throttle = new CommitThrottle();

  /** Only the thread that runs the current commit uses this, or any thread while none runs. */
  private final TableCommitSequence commits;

  private @Nullable PendingCommit current;
  private int endedWriters;
  private boolean stopped;
  private boolean abandoned;
  private boolean closed;

  /** A commit that is scheduled or under way. */
  private static final class PendingCommit {
    private final CommitBacklog.CommittableWork work;
    private @Nullable TableCommit commit;
    private @Nullable Future<?> scheduled;
    private long startNanos;
    private int failures;

    PendingCommit(CommitBacklog.CommittableWork work) {
      this.work = work;
    }
  }

  TableCommitQueue(
      long epoch,
      TableAssignment assignment,
      Sink sink,
      CoordinatorUplink uplink,
      CommitThreads threads) {
    this.epoch = epoch;
    this.table = assignment.table();
    this.route = assignment.route();
    this.uplink = uplink;
    this.threads = threads;
    this.backlog = new CommitBacklog(route.writers());
    this.commits = new TableCommitSequence(assignment, sink);
  }

  synchronized void add(int writer, PendingSegment segment) {
    backlog.add(writer, segment);
    advance();
  }

  synchronized void add(DataMessage.CommitBoundary boundary) {
    backlog.add(boundary);
    advance();
  }

  synchronized void add(DataMessage.ChunkWritten chunk) {
    backlog.add(chunk);
    advance();
  }

  synchronized void addLetters(SegmentSpool.SpooledBatch letters) {
    backlog.addLetters(letters);
    advance();
  }

  /** Passes a writer's failure on. The boundaries that it wrote before are still committed. */
  void writerFailed(WorkerReport.Failed failure) {
    uplink.sendTelemetry(
        new TelemetryEvent.CommitFailed(epoch, route.target(), failure.error().event()));
    uplink.report(failure);
  }

  /**
   * Notes that a writer will send nothing more, and returns whether all of them have said so. The
   * queue then commits what is ready, and reports that it is closed.
   */
  synchronized boolean writerEnded() {
    endedWriters++;
    advance();
    return hasEnded();
  }

  /** Stops committing, and reports the failure. */
  synchronized void fail(Throwable failure) {
    if (!stopped) {
      uplink.fail(epoch, table, failure);
    }
    stopped = true;
    advance();
  }

  /**
   * Stops committing, because the epoch has ended. A commit that is under way may still succeed,
   * which the next epoch's compare-and-set detects.
   */
  synchronized void abandon() {
    stopped = true;
    abandoned = true;
    advance();
  }

  private boolean hasEnded() {
    return endedWriters >= route.writers();
  }

  private void advance() {
    if (stopped) {
      backlog.clear();
      // Without an interrupt, a commit that has begun runs to its end.
      if (current != null && current.scheduled != null) {
        current.scheduled.cancel(false);
        release(current);
      }
    }
    if (current != null || closed) {
      return;
    }
    Optional<CommitBacklog.CommittableWork> work = backlog.take();
    if (work.isPresent()) {
      boolean throttled = !commits.isCopying() && !route.policies().maintenance().isEmpty();
      current = new PendingCommit(work.get());
      schedule(current, throttled ? throttle.waitNanos(System.nanoTime()) : 0);
    } else if (hasEnded() || abandoned) {
      closed = true;
      backlog.clear();
      commits.close();
      if (!abandoned) {
        uplink.report(new WorkerReport.TableClosed(epoch, table));
      }
    }
  }

  private void schedule(PendingCommit pending, long delayNanos) {
    pending.scheduled = threads.schedule(commits.isCopying(), () -> attempt(pending), delayNanos);
  }

  private void release(PendingCommit pending) {
    pending.work.release();
    current = null;
  }

  private void attempt(PendingCommit pending) {
    if (!begin(pending)) {
      return;
    }
    try {
      if (pending.commit == null) {
        pending.startNanos = System.nanoTime();
        pending.commit = commits.next(pending.work);
      }
      succeeded(pending, commits.commit(pending.commit));
    } catch (RuntimeException | Error e) {
      failed(pending, e);
    }
  }

  /** Returns false if the commit was dropped while it was scheduled. */
  private synchronized boolean begin(PendingCommit pending) {
    pending.scheduled = null;
    return pending.equals(current);
  }

  private synchronized void succeeded(PendingCommit pending, StoredTable stored) {
    CommitBacklog.CommittableWork work = pending.work;
    long now = System.nanoTime();
    throttle.committed(pending.startNanos, now);
    reportCommit(work, stored.state(), Duration.ofNanos(now - pending.startNanos));
    uplink.report(
        new WorkerReport.Committed(
            epoch, table, work.lastBoundary(), work.asOf(), work.rows(), stored));
    release(pending);
    advance();
  }

  private synchronized void failed(PendingCommit pending, Throwable failure) {
    if (failure instanceof UrutauException coded) {
      uplink.sendTelemetry(new TelemetryEvent.CommitFailed(epoch, route.target(), coded.event()));
      if (coded.retryable()
          && NEED_RESTART.stream().noneMatch(coded::is)
          && !stopped
          && !hasEnded()) {
        LOG.event(coded.event());
        uplink.report(new WorkerReport.CommitRetried(epoch, table, coded.withoutCause()));
        schedule(pending, FIRST_RETRY.toNanos() << Math.min(pending.failures++, MAX_DOUBLINGS));
        return;
      }
    }
    release(pending);
    fail(failure);
  }

  private void reportCommit(CommitBacklog.CommittableWork work, TableState state, Duration took) {
    String position = state.published() == null ? null : state.published().position().label();
    List<MetricSample> samples = CommitMetrics.of(route, work, commits.deletes());
    uplink.sendTelemetry(
        new TelemetryEvent.CommitLanded(
            epoch, route.target(), work.lastBoundary(), state.sequence(), position, took, samples));
    LOG.lifecycle(
        LifecycleEventType.COMMIT,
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
}
