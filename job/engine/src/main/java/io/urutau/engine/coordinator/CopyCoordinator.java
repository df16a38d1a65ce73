package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.plan.TableRoute;
import io.urutau.source.ChangeLog;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkSizing;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.state.CopyState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Drives an epoch's table copies. Once a table follows the log, it waits until older transactions
 * are visible, has the chunks planned and read, and asks for the copy to be published when they are
 * all stored.
 */
final class CopyCoordinator {
  private static final Log LOG = Log.of(CopyCoordinator.class);
  private static final Duration WARN_AFTER = Duration.ofSeconds(10);
  private static final Duration FIRST_RETRY = Duration.ofMillis(500);
  private static final int MAX_DOUBLINGS = 5;

  /** Each plan takes a connection to the source. */
  private static final int PLANNING_THREADS = 4;

  /** Is told what keeps a table's copy from going on. */
  interface CopyListener {
    /** The cause is null once the copy goes on. */
    void waiting(TableGeneration table, @Nullable CodedEvent cause);

    void failed(TableGeneration table, UrutauException error);
  }

  private static final class RunningCopy {
    private final TableAssignment assignment;
    private CopyProgress progress;
    private boolean begun;
    private boolean publishing;
    private int failedChunks;

    RunningCopy(TableAssignment assignment, CopyState stored) {
      this.assignment = assignment;
      long estimate = stored.plan() == null ? 0 : stored.plan().estimatedRows();
      progress = new CopyProgress(assignment.route().target(), stored.rows(), estimate);
    }

    CopyState stored() {
      return Objects.requireNonNull(assignment.state().copy());
    }

    boolean needsSnapshot() {
      return WriteStrategy.of(assignment.route()).copyMethod()
          == WriteStrategy.CopyMethod.CONSISTENT_SNAPSHOT;
    }
  }

  private final Source source;
  private final WorkerConnections workers;
  private final EventLoop.Scope scope;
  private final CopyListener listener;
  private final ChunkSizing sizing;
  private final ChunkScheduler scheduler;
  private final SnapshotQueue snapshots;
  private final Map<TableGeneration, RunningCopy> copies = new LinkedHashMap<>();

  /** The copies whose chunks are all stored, and that wait for a mark in the log. */
  private final List<TableGeneration> unmarked = new ArrayList<>();

  private boolean marking;

  CopyCoordinator(RunServices services, EventLoop.Scope scope, CopyListener listener) {
    this.scope = scope;
    this.listener = listener;
    source = services.source();
    workers = services.workers();
    PipelineRun run = services.run();
    OptionalInt limit =
        IntStream.of(run.maxParallelChunks(), run.plan().source().settings().maxParallelChunks())
            .filter(given -> given > 0)
            .findFirst();
    int parallelism = limit.orElse(Math.max(1, workers.count(WorkerRole.READER)));
    sizing = new ChunkSizing(run.chunkRows(), parallelism);
    scheduler = new ChunkScheduler(workers, parallelism, limit.isPresent() ? 0 : 1);
    snapshots = new SnapshotQueue(workers, sizing);
  }

  /** Takes note of a table that has been started, if it has a copy to make. */
  void add(TableAssignment assignment) {
    CopyState stored = assignment.state().copy();
    if (stored != null) {
      copies.put(assignment.table(), new RunningCopy(assignment, stored));
    }
  }

  /** Gives a table's copy up. The chunks that are stored stay, for its next generation. */
  void remove(TableGeneration table) {
    if (copies.remove(table) != null) {
      scheduler.remove(table);
      snapshots.remove(table);
    }
  }

  /**
   * Begins the copies of tables that now follow the log, as soon as a chunk would see every
   * transaction that the log will not deliver to them.
   */
  void onFollowed(WorkerReport.TablesFollowed followed) {
    List<RunningCopy> starting =
        followed.tables().stream().map(copies::get).filter(Objects::nonNull).toList();
    if (starting.isEmpty()) {
      return;
    }
    ChangeLog log = source.log();
    LogPosition visible =
        starting.stream()
            .map(copy -> copy.assignment.mark())
            .distinct()
            .map(log::parse)
            .reduce(log.parse(followed.position()), LogPosition::latest);
    scope.later(
        WARN_AFTER,
        () -> running(starting).filter(copy -> !copy.begun).forEach(this::waitsForTransactions));
    scope.inBackground(
        () -> {
          InitialLoad.copierOf(source).awaitVisible(visible);
          scope.soon(() -> running(starting).forEach(this::begin));
          return TableBatches.each(
              starting.stream().filter(copy -> !copy.needsSnapshot()).toList(),
              PLANNING_THREADS,
              this::planChunks,
              (copy, error) -> scope.soon(() -> listener.failed(copy.assignment.table(), error)));
        },
        plans -> LOG.debug("{} copies are planned", plans.size()),
        error ->
            running(starting)
                .toList()
                .forEach(copy -> listener.failed(copy.assignment.table(), error)));
  }

  void onReport(int reader, WorkerReport.CopyReport report) {
    RunningCopy copy = copies.get(report.table());
    if (copy == null) {
      return;
    }
    if (report instanceof WorkerReport.RowsCopied rows) {
      copy.progress =
          new CopyProgress(
              copy.progress.target(), copy.progress.rows() + rows.rows(), rows.estimatedRows());
      if (rows.rows() > 0) {
        listener.waiting(report.table(), null);
      }
    } else if (report instanceof WorkerReport.ChunkRead) {
      copy.failedChunks = 0;
      scheduler.onEnded(reader, report.table());
    } else if (report instanceof WorkerReport.ChunkFailed failure) {
      onChunkFailed(reader, copy, failure);
    } else if (report instanceof WorkerReport.SnapshotOpened opened) {
      onSnapshot(copy, opened.plan());
    }
  }

  void onCommitted(WorkerReport.Committed commit) {
    RunningCopy copy = copies.get(commit.table());
    CopyState stored = commit.stored().state().copy();
    if (copy != null && stored == null) {
      remove(commit.table());
      LOG.lifecycle(
          LifecycleEventType.SNAPSHOT_DONE,
          copy.progress.target(),
          "copy published, rows read: {} (those that changed meanwhile come from the log)",
          copy.progress.rows());
    } else if (copy != null && stored != null && stored.allChunksFinished() && copy.begun) {
      publish(copy);
    }
  }

  List<CopyProgress> progress() {
    return copies.values().stream().map(copy -> copy.progress).toList();
  }

  private Stream<RunningCopy> running(List<RunningCopy> some) {
    return some.stream().filter(copy -> copies.containsKey(copy.assignment.table()));
  }

  private void waitsForTransactions(RunningCopy copy) {
    CodedEvent cause = EngineCodes.WAITING_FOR_TRANSACTIONS.event(copy.assignment.route().source());
    LOG.event(cause);
    listener.waiting(copy.assignment.table(), cause);
  }

  private void begin(RunningCopy copy) {
    TableRoute route = copy.assignment.route();
    copy.begun = true;
    listener.waiting(copy.assignment.table(), null);
    if (copy.needsSnapshot()) {
      LOG.lifecycle(
          LifecycleEventType.SNAPSHOT_STARTED, route.target(), "copying from {}", route.source());
      snapshots.add(copy.assignment.table());
    }
  }

  /**
   * Plans a keyed table's chunks and queues them. It queries the source, so it runs in the
   * background.
   */
  private ChunkPlan planChunks(RunningCopy copy) {
    CopyState stored = copy.stored();
    ChunkPlan plan =
        stored.plan() != null
            ? stored.plan()
            : InitialLoad.copierOf(source).planChunks(copy.assignment.source(), sizing);
    scope.soon(() -> running(List.of(copy)).forEach(planned -> queueChunks(planned, plan)));
    return plan;
  }

  private void queueChunks(RunningCopy copy, ChunkPlan plan) {
    TableRoute route = copy.assignment.route();
    BitSet finished = copy.stored().finishedChunks();
    LOG.lifecycle(
        LifecycleEventType.SNAPSHOT_STARTED,
        route.target(),
        "copying from {}, {} of {} chunks to go",
        route.source(),
        plan.chunks() - finished.cardinality(),
        plan.chunks());
    scheduler.add(copy.assignment, plan, finished, false);
    if (copy.stored().allChunksFinished()) {
      publish(copy);
    }
  }

  private void onSnapshot(RunningCopy copy, @Nullable ChunkPlan plan) {
    if (plan == null) {
      waitsForTransactions(copy);
      scope.later(FIRST_RETRY, () -> snapshots.attemptFailed(copy.assignment.table()));
    } else {
      listener.waiting(copy.assignment.table(), null);
      scheduler.add(copy.assignment, plan, new BitSet(), true);
    }
  }

  /**
   * After a temporary error such as a lock, only that chunk is read again, and it waits without a
   * slot.
   */
  private void onChunkFailed(int reader, RunningCopy copy, WorkerReport.ChunkFailed failure) {
    UrutauException error = failure.error();
    if (!error.retryable()
        || copy.needsSnapshot()
        || RecopyAfterFailure.needed(error, copy.assignment.route().policies()).isPresent()) {
      listener.failed(failure.table(), error);
      return;
    }
    LOG.event(error.event().with("target", copy.progress.target()));
    listener.waiting(failure.table(), error.event());
    scheduler.postpone(reader, failure.table(), failure.chunk());
    scope.later(
        FIRST_RETRY.multipliedBy(1L << Math.min(copy.failedChunks++, MAX_DOUBLINGS)),
        () -> scheduler.resume(failure.table()));
  }

  /**
   * Asks for the copy to be published at a new mark in the log. A chunk may hold changes that the
   * log reader has not reached yet, so the table is consistent only from that mark on.
   */
  private void publish(RunningCopy copy) {
    if (!copy.publishing) {
      copy.publishing = true;
      listener.waiting(copy.assignment.table(), null);
      snapshots.remove(copy.assignment.table());
      unmarked.add(copy.assignment.table());
      markLog();
    }
  }

  /** One mark serves all the copies that were finished before it was asked for. */
  private void markLog() {
    if (marking || unmarked.isEmpty()) {
      return;
    }
    List<TableGeneration> tables = List.copyOf(unmarked);
    unmarked.clear();
    marking = true;
    scope.inBackground(
        () -> source.log().mark(),
        mark -> {
          workers.sendToLogReader(new WorkerCommand.BoundaryAt(mark.token(), tables));
          marking = false;
          markLog();
        },
        error -> {
          tables.forEach(table -> listener.failed(table, error));
          marking = false;
          markLog();
        });
  }
}
