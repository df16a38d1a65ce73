package io.urutau.engine.reader;

import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.engine.writemode.ChangeEncoder;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.sink.ColumnDefault;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The log reader's state for one generation of a table: whether it is being copied, whether its
 * changes are wanted, and whether it can take part in a commit boundary. It is used by the thread
 * of the log stream that follows it, and can move from one stream to another between transactions.
 */
final class StreamedTable {
  private final ReaderContext context;
  private final TableAssignment assignment;
  private final TableRoute route;
  private final WriteStrategy strategy;
  private final TableChangeBatcher batcher;
  private final CommitWindow window = new CommitWindow();
  private @Nullable StreamBinding binding;

  /** The table already holds the log up to here, so it never stores an earlier position. */
  private LogPosition start;

  private boolean copying;

  /**
   * Whether the table's changes are dropped: it has stopped, or a later snapshot will hold them.
   */
  private boolean muted;

  /** Whether the table gets no more commit boundaries in this generation. */
  private boolean stopped;

  private volatile boolean closeRequested;
  private @Nullable WithheldRows withheld;
  private @Nullable WithheldRows withheldLetters;

  /** The table's place in the log stream that follows it. */
  private record StreamBinding(ChangeRouter router, int index, ChangeEncoder encoder) {}

  StreamedTable(ReaderContext context, TableAssignment assignment) {
    this.context = context;
    this.assignment = assignment;
    route = assignment.route();
    strategy = WriteStrategy.of(route);
    start = context.source().log().parse(assignment.from());
    copying = assignment.copying();
    muted = copying && strategy.copyMethod() == WriteStrategy.CopyMethod.CONSISTENT_SNAPSHOT;
    batcher =
        new TableChangeBatcher(
            context.epoch(),
            assignment,
            () -> log().commitTime(),
            message -> context.send(message, this::keepAlive));
  }

  TableAssignment assignment() {
    return assignment;
  }

  TableGeneration id() {
    return assignment.table();
  }

  TableRoute route() {
    return route;
  }

  WriteStrategy strategy() {
    return strategy;
  }

  TableChangeBatcher batcher() {
    return batcher;
  }

  CommitWindow window() {
    return window;
  }

  ChangeEncoder encoder() {
    return bound().encoder();
  }

  /** The table's index in its stream's log reader. */
  int index() {
    return bound().index();
  }

  boolean isCopying() {
    return copying;
  }

  boolean isMuted() {
    return muted;
  }

  boolean isStopped() {
    return stopped;
  }

  /** Whether the table is to be copied from a snapshot whose position is not known yet. */
  boolean awaitsSnapshot() {
    return !stopped && (muted || withheld != null);
  }

  /** The state that the next commit will store, without what the encoder has yet to add to it. */
  TableContents contents() {
    return batcher.contents();
  }

  /** Describes the table to a log reader that is to follow it. */
  FollowedTable toFollow() {
    return new FollowedTable(contents().source(), start, !copying && contents().whole());
  }

  /** Notes that the table needs nothing of the log up to this position. */
  void startAt(LogPosition position) {
    start = position.latest(start).only(route.source());
  }

  /**
   * Puts the table into a log stream. One that leaves another must have been through {@link
   * #stampContents}.
   */
  void bind(ChangeRouter router, int index) {
    binding =
        new StreamBinding(router, index, strategy.newEncoder(contents(), router.log(), batcher));
  }

  void insert(Row row) {
    if (!muted) {
      encoder().insert(row);
      bound().router().added(row);
    }
  }

  void update(@Nullable Row before, Row after) {
    if (muted) {
      return;
    }
    if (before != null && encoder().splitsUpdate(before, after)) {
      delete(before);
      insert(after);
    } else {
      encoder().update(before, after);
      bound().router().added(after);
    }
  }

  void delete(Row before) {
    if (!muted) {
      encoder().delete(before);
      bound().router().added(before);
    }
  }

  /** Writes a row that already has the target's columns. */
  void restore(Row targetRow) {
    encoder().restore(targetRow);
    bound().router().added(targetRow);
  }

  /** Adds the encoder's own state, such as the last {@code _seq}, to the {@link #contents}. */
  void stampContents() {
    batcher.setContents(encoder().stamp(contents()), List.of());
    encoder().reportReplaced(context::count);
  }

  /** Switches to a new definition of the source table, which may have other columns. */
  void evolve(TableContents next, List<ColumnDefault> defaults) {
    boolean redefined = !next.source().equals(contents().source());
    batcher.setContents(next, defaults);
    if (redefined) {
      encoder().reportReplaced(context::count);
      encoder().useColumnsOf(next);
    }
  }

  /** Withholds the table's changes from now on, because its snapshot is being taken. */
  void beginSnapshot() {
    withheld = new WithheldRows(context.run().scratch(), log()::transactionIdentity);
    batcher.withhold(withheld);
    withheldLetters = new WithheldRows(context.run().scratch(), log()::transactionIdentity);
    batcher.letters().withhold(withheldLetters);
    muted = false;
  }

  /**
   * Ends the attempt to take a snapshot.
   *
   * @param position the snapshot holds every change up to here, and no other; empty if it failed
   */
  void endSnapshot(Optional<LogPosition> position) {
    try (WithheldRows rows = Objects.requireNonNull(withheld);
        WithheldRows letters = Objects.requireNonNull(withheldLetters)) {
      withheld = null;
      batcher.withhold(null);
      withheldLetters = null;
      batcher.letters().withhold(null);
      muted = position.isEmpty();
      if (position.isPresent()) {
        start = position.get();
        log().skipThrough(index(), start);
        rows.forEachMissingFrom(start, this::restore);
        letters.forEachMissingFrom(start, batcher.letters()::add);
      }
    }
  }

  /** Whether a commit here would leave the target equal to the source at the log's position. */
  boolean isExact() {
    // Until a repair, a commit would publish old values where the source has new ones.
    return log().isExact(index())
        && (copying || contents().repairReason() == null)
        && encoder().uncorrectedRow().isEmpty();
  }

  /**
   * Sends a commit boundary to the table's writers, if it has something to commit and is exact.
   *
   * @param publish whether the table's copy is complete at this boundary
   * @return whether the boundary was sent
   */
  boolean sendBoundary(
      BoundaryScheduler.ScheduledBoundary boundary, Instant asOf, boolean publish) {
    if (!(batcher.changed() || publish) || stopped || withheld != null || !isExact()) {
      return false;
    }
    stampContents();
    LogPosition position = boundary.position().latest(start).only(route.source());
    batcher.sendBoundary(boundary.number(), StoredPosition.of(position), asOf, publish);
    if (boundary.due()) {
      window.sent(boundary.number());
    }
    if (publish) {
      copying = false;
      log().published(index());
    }
    return true;
  }

  /**
   * Stops the table, and tells the coordinator why. The changes since its last commit boundary are
   * never committed, so the target stays as the source once was.
   */
  void stop(WorkerReport.TableReport why) {
    if (markStopped()) {
      context.report(why);
    }
  }

  /** Stops the table because of a failure, unless that only says that the epoch has ended. */
  void fail(RuntimeException failure) {
    context.throwIfEnded();
    if (markStopped()) {
      context.fail(id(), failure);
    }
  }

  /** Does work for this table, and blames a failure in it on the table. */
  void guard(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  /** Notes that the coordinator wants the table closed. Any thread may call this. */
  void requestClose() {
    closeRequested = true;
  }

  /** Whether the table has stopped or is to be closed, so that its stream must let it go. */
  boolean isLeaving() {
    return stopped || closeRequested;
  }

  /** Stops the table and frees what it holds. */
  void release() {
    markStopped();
    if (withheld != null) {
      withheld.close();
      Objects.requireNonNull(withheldLetters).close();
    }
  }

  /** Keeps the source's connection alive while the log is not being read. */
  void keepAlive() {
    context.throwIfEnded();
    if (binding != null) {
      binding.router().keepAlive();
    }
  }

  private boolean markStopped() {
    boolean running = !stopped;
    stopped = true;
    muted = true;
    return running;
  }

  private LogReader log() {
    return bound().router().log();
  }

  private StreamBinding bound() {
    return Objects.requireNonNull(binding);
  }
}
