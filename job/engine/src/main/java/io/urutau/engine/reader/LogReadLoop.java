package io.urutau.engine.reader;

import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.logging.Log;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The thread that reads an epoch's main log stream. Between transactions it carries out the
 * coordinator's commands, takes tables on and lets them go, and sends commit boundaries.
 */
final class LogReadLoop {
  private static final Log LOG = Log.of(LogReadLoop.class);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  /** Each costs the source a connection and a decoder, and on Postgres a replication slot. */
  private static final int MAX_CATCH_UP_STREAMS = 2;

  private final ReaderContext context;
  private final ChangeLog changeLog;
  private final OpenCopies copies;
  private final LogPosition from;
  private final List<TableReader> first;
  private final SnapshotAttempts snapshots;
  private final Queue<Consumer<LogStream>> commands = new ConcurrentLinkedQueue<>();
  private final Semaphore catchUpStreams = new Semaphore(MAX_CATCH_UP_STREAMS);
  private final CountDownLatch done = new CountDownLatch(1);

  /** The tables of all streams. Only the task's thread uses this map. */
  private final Map<TableGeneration, StreamedTable> tables = new HashMap<>();

  /** The tables that wait for a catch-up stream. */
  private final List<TableReader> behind = new ArrayList<>();

  private volatile @Nullable String confirmed;

  LogReadLoop(ReaderContext context, OpenCopies copies, Epoch epoch) {
    this.context = context;
    this.copies = copies;
    changeLog = context.source().log();
    from = changeLog.parse(epoch.from());
    snapshots = new SnapshotAttempts(context);
    first = register(epoch.tables());
  }

  void start() {
    context.spawn(
        null,
        () -> {
          try {
            openAndRead();
          } finally {
            done.countDown();
          }
        });
  }

  /** Takes a command on the task's thread. Most are carried out later, between two transactions. */
  void submit(WorkerCommand.LogCommand command) {
    if (command instanceof WorkerCommand.BoundaryCommitted committed) {
      Optional.ofNullable(tables.get(committed.table()))
          .ifPresent(table -> table.window().committed(committed.boundary()));
    } else if (command instanceof WorkerCommand.Confirm confirm) {
      confirmed = confirm.position();
      commands.add(this::confirm);
    } else if (command instanceof WorkerCommand.FollowTables follow) {
      List<TableReader> added = register(follow.tables());
      commands.add(stream -> follow(stream, added));
    } else if (command instanceof WorkerCommand.BoundaryAt goal) {
      commands.add(stream -> addGoal(stream, goal));
    } else if (command instanceof WorkerCommand.OpenSnapshot open) {
      CopyConnections connections = copies.of(open.table());
      commands.add(
          stream ->
              running(stream, open.table())
                  .ifPresent(table -> snapshots.begin(table, connections, open)));
    } else if (command instanceof WorkerCommand.FinalBoundary last) {
      commands.add(stream -> stream.scheduler().finishAt(changeLog.parse(last.position())));
    }
  }

  /** Has the table's stream let it go. Call this on the task's thread. */
  void close(TableGeneration table) {
    Optional.ofNullable(tables.remove(table)).ifPresent(StreamedTable::requestClose);
  }

  /** Once the epoch has ended, waits briefly for the thread to confirm and close the log. */
  void awaitEnd() {
    try {
      if (!done.await(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.debug("the log reader of epoch {} is still closing", context.epoch());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private List<TableReader> register(List<TableAssignment> assignments) {
    List<TableReader> readers =
        assignments.stream().map(assignment -> TableReader.of(context, assignment)).toList();
    readers.forEach(reader -> tables.put(reader.table().id(), reader.table()));
    return readers;
  }

  private void openAndRead() throws InterruptedException {
    try (LogReader log = changeLog.openLog(from, LogStream.toFollow(first))) {
      LogStream stream =
          new LogStream(context, log, first, router -> new ProgressReporter(context, router));
      try {
        reportFollowed(first, log.position(), false);
        readUntilEnded(stream);
      } catch (CancellationException e) {
        LOG.debug("epoch {} ended while the log reader was waiting", context.epoch());
      } finally {
        stream.router().tables().forEach(TableReader::release);
      }
      confirm(stream);
    }
  }

  private void readUntilEnded(LogStream stream) throws InterruptedException {
    JoinGate gate = new JoinGate(stream.log().position());
    while (!context.ended()) {
      if (stream.read()) {
        for (Consumer<LogStream> command = commands.poll();
            command != null;
            command = commands.poll()) {
          command.accept(stream);
        }
        take(stream, gate.admit(stream.log().position(), stream::keepAlive), true);
        startCatchUp(gate);
        snapshots.finishEnded();
        stream.sendBoundaryIfDue();
      }
    }
  }

  private void confirm(LogStream stream) {
    String position = confirmed;
    if (position != null) {
      stream.log().confirm(changeLog.parse(position));
    }
  }

  private void addGoal(LogStream stream, WorkerCommand.BoundaryAt goal) {
    List<TableGeneration> publish =
        goal.publish().stream().filter(table -> running(stream, table).isPresent()).toList();
    stream.scheduler().addGoal(changeLog.parse(goal.position()), publish);
  }

  private void follow(LogStream stream, List<TableReader> added) {
    List<TableReader> inTime = new ArrayList<>();
    List<TableReader> skipping = new ArrayList<>();
    for (TableReader reader : added) {
      if (!stream.log().hasPassed(reader.table().toFollow())) {
        inTime.add(reader);
      } else if (reader.table().assignment().copyBegins()) {
        inTime.add(reader);
        skipping.add(reader);
      } else {
        behind.add(reader);
      }
    }
    take(stream, inTime, false);
    skipping.forEach(reader -> reader.events().skipAhead(stream.log().position()));
  }

  /**
   * Follows tables on the main stream, and asks for a commit boundary where they have caught up.
   */
  private void take(LogStream stream, List<TableReader> readers, boolean caughtUp) {
    if (!readers.isEmpty()) {
      stream.follow(readers);
      LogPosition position = stream.log().position();
      if (caughtUp) {
        // Their own stream may have read further than this one.
        position =
            LogStream.toFollow(readers).stream()
                .map(FollowedTable::position)
                .reduce(position, LogPosition::latest);
        stream.scheduler().addGoal(position, List.of());
      }
      reportFollowed(readers, position, caughtUp);
      readers.stream()
          .map(reader -> reader.table().assignment().mark())
          .distinct()
          .forEach(mark -> stream.scheduler().addGoal(changeLog.parse(mark), List.of()));
    }
  }

  private void reportFollowed(List<TableReader> readers, LogPosition position, boolean caughtUp) {
    context.report(
        new WorkerReport.TablesFollowed(
            context.epoch(),
            readers.stream().map(reader -> reader.table().id()).toList(),
            position.token(),
            caughtUp));
  }

  private void startCatchUp(JoinGate gate) {
    List<TableReader> closed =
        behind.stream().filter(reader -> reader.table().isLeaving()).toList();
    behind.removeAll(closed);
    closed.forEach(TableReader::close);
    if (!behind.isEmpty() && catchUpStreams.tryAcquire()) {
      CatchUpLoop loop = new CatchUpLoop(context, gate, behind);
      behind.clear();
      context.spawn(
          null,
          () -> {
            try {
              loop.run();
            } finally {
              catchUpStreams.release();
            }
          });
    }
  }

  private static Optional<StreamedTable> running(LogStream stream, TableGeneration table) {
    return stream.router().find(table).map(TableReader::table).filter(found -> !found.isStopped());
  }
}
