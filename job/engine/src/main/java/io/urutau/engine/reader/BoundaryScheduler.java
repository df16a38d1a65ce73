package io.urutau.engine.reader;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.source.LogPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a log stream sends a commit boundary.
 *
 * <p>A boundary is <i>due</i> once each commit interval, when a target waits to be rewritten, and
 * at the end of the epoch. One is also sent when the log reaches a <i>goal</i>: a position at which
 * the coordinator wants all tables committed, or a table's copy published.
 *
 * <p>A table that is not exact, for example while a value that was read from the source may be
 * newer than the log, is left out of a boundary. It does not wait for another interval. If that
 * boundary was due, the table gets one as soon as it is exact itself. And the first moment at which
 * all tables are exact becomes a goal, since the pipeline's position can only advance there.
 */
final class BoundaryScheduler {
  /** After a check, the log is read for this many times as long before a goal causes another. */
  private static final int READING_PER_CHECKING = 10;

  private static final long FINAL_BOUNDARY_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** The log and its tables, between two transactions. */
  interface BoundaryTables {
    LogPosition position();

    /** Whether the log has been read up to {@code goal} for all of its tables. */
    boolean hasReached(LogPosition goal);

    /** Whether the log has been read up to {@code goal} for this table. */
    boolean hasReached(LogPosition goal, TableGeneration table);

    /** Whether a table cannot go on until its changes so far are committed. */
    boolean needBoundary();

    /** Whether {@link #check} is likely to make a table exact here, and perhaps not later. */
    boolean wantCheck();

    /** Asks the source what has happened outside its log, which can change what is exact. */
    void check();

    Set<TableGeneration> inexact();

    boolean isReadyToPublish(TableGeneration table) throws InterruptedException;

    void send(ScheduledBoundary boundary);
  }

  /**
   * A commit boundary that is to be sent.
   *
   * @param publish the tables whose copies are complete here
   * @param inexact the tables that are left out
   * @param due false if only a goal has brought it about
   * @param idle whether the log had nothing more to read
   * @param last whether it is the last of its epoch
   */
  record ScheduledBoundary(
      long number,
      LogPosition position,
      Set<TableGeneration> publish,
      Set<TableGeneration> inexact,
      boolean due,
      boolean idle,
      boolean last) {}

  /** {@code publish} is null if the goal is a boundary at which all tables are exact. */
  private record BoundaryGoal(LogPosition position, @Nullable TableGeneration publish) {
    boolean isReached(BoundaryTables tables) {
      return publish == null ? tables.hasReached(position) : tables.hasReached(position, publish);
    }
  }

  private final long intervalNanos;
  private final LongSupplier nanoTime;
  private final LongSupplier numbers;
  private final List<BoundaryGoal> goals = new ArrayList<>();

  /** The tables that were left out of a boundary that was due. */
  private final Set<TableGeneration> late = new HashSet<>();

  private long intervalStartNanos;
  private long nextCheckNanos;
  private @Nullable LogPosition finalAt;
  private long finalDeadlineNanos;
  private boolean finalSent;

  /** The first interval begins now. {@code numbers} gives each boundary its number. */
  BoundaryScheduler(Duration interval, LongSupplier nanoTime, LongSupplier numbers) {
    this.intervalNanos = interval.toNanos();
    this.nanoTime = nanoTime;
    this.numbers = numbers;
    intervalStartNanos = nanoTime.getAsLong();
    nextCheckNanos = intervalStartNanos;
  }

  /** See {@link WorkerCommand.BoundaryAt}. */
  void addGoal(LogPosition position, List<TableGeneration> publish) {
    if (publish.isEmpty()) {
      goals.add(new BoundaryGoal(position, null));
    }
    publish.forEach(table -> goals.add(new BoundaryGoal(position, table)));
  }

  /** Drops the goals of a table that has left the stream. */
  void forget(TableGeneration table) {
    goals.removeIf(goal -> table.equals(goal.publish()));
    late.remove(table);
  }

  /** See {@link WorkerCommand.FinalBoundary}. */
  void finishAt(LogPosition position) {
    finalAt = position;
    finalDeadlineNanos = nanoTime.getAsLong() + FINAL_BOUNDARY_NANOS;
  }

  /** Whether the last boundary of the epoch has been sent, so that the log must not be read on. */
  boolean hasFinished() {
    return finalSent;
  }

  /**
   * Sends a boundary if there is a reason to. Call this only between transactions.
   *
   * @param idle whether the log had nothing more to read
   */
  void sendIfDue(BoundaryTables tables, boolean idle) throws InterruptedException {
    long now = nanoTime.getAsLong();
    boolean last = finalAt != null && (now - finalDeadlineNanos > 0 || tables.hasReached(finalAt));
    boolean due = last || tables.needBoundary() || now - intervalStartNanos >= intervalNanos;
    if (!due && !mayHaveReachedGoal(tables, now)) {
      return;
    }
    LogPosition position = tables.position();
    tables.check();
    // A check queries the server, so checks may take only a small share of the time.
    long checked = nanoTime.getAsLong();
    nextCheckNanos = checked + READING_PER_CHECKING * (checked - now);
    Set<TableGeneration> publish = readyToPublish(tables);
    Set<TableGeneration> inexact = tables.inexact();
    boolean reached =
        goals.removeIf(
            goal ->
                goal.publish() == null
                    ? inexact.isEmpty() && goal.isReached(tables)
                    : publish.contains(goal.publish()));
    boolean lateTableIsExact = late.retainAll(inexact);
    if (!due && !reached && !lateTableIsExact) {
      return;
    }
    tables.send(
        new ScheduledBoundary(numbers.getAsLong(), position, publish, inexact, due, idle, last));
    finalSent = last;
    if (!inexact.isEmpty() && goals.stream().noneMatch(goal -> goal.publish() == null)) {
      addGoal(position, List.of());
    }
    if (due) {
      late.addAll(inexact);
      intervalStartNanos = now;
    }
  }

  /** Whether the log has passed a goal's position, and it is time to check its tables again. */
  private boolean mayHaveReachedGoal(BoundaryTables tables, long now) {
    return (now - nextCheckNanos >= 0 || tables.wantCheck())
        && goals.stream().anyMatch(goal -> goal.isReached(tables));
  }

  private Set<TableGeneration> readyToPublish(BoundaryTables tables) throws InterruptedException {
    Set<TableGeneration> ready = new HashSet<>();
    for (BoundaryGoal goal : goals) {
      if (goal.publish() != null
          && goal.isReached(tables)
          && tables.isReadyToPublish(goal.publish())) {
        ready.add(goal.publish());
      }
    }
    return ready;
  }
}
