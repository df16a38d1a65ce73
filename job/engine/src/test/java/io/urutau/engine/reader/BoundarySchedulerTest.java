package io.urutau.engine.reader;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.reader.BoundaryScheduler.ScheduledBoundary;
import io.urutau.source.LogPosition;
import io.urutau.source.NumberedPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class BoundarySchedulerTest {
  private static final Duration INTERVAL = Duration.ofSeconds(10);

  private static final TableGeneration FIRST = new TableGeneration(0, 1);
  private static final TableGeneration SECOND = new TableGeneration(1, 1);

  private final TwoTables tables = new TwoTables();
  private long nanos;
  private final BoundaryScheduler scheduler =
      new BoundaryScheduler(INTERVAL, () -> nanos, new AtomicLong()::incrementAndGet);

  @Test
  void sendsOneBoundaryEachIntervalAndAsksTheSourceNothingInBetween() throws InterruptedException {
    assertThat(after(INTERVAL.minusMillis(1))).isEmpty();
    assertThat(tables.checks).isZero();

    assertThat(after(Duration.ofMillis(1))).map(ScheduledBoundary::number).containsExactly(1L);
    assertThat(after(Duration.ZERO)).isEmpty();
    assertThat(after(INTERVAL)).map(ScheduledBoundary::number).containsExactly(2L);
  }

  @Test
  void aCopyIsPublishedWhileAnotherTableIsBehindInItsOwnPartOfTheLog() throws InterruptedException {
    tables.behind.add(SECOND);
    scheduler.addGoal(tables.position(), List.of(FIRST, SECOND));

    assertThat(after(Duration.ZERO)).map(ScheduledBoundary::publish).containsExactly(Set.of(FIRST));
  }

  @Test
  void aTableThatWaitsToBeRewrittenGetsABoundaryAtOnce() throws InterruptedException {
    tables.needBoundary = true;
    assertThat(after(Duration.ZERO)).hasSize(1);
  }

  @Test
  void aCopyIsPublishedOnceTheLogCoversItsGoalAndItIsReady() throws InterruptedException {
    scheduler.addGoal(new NumberedPosition(5), List.of(SECOND));
    assertThat(after(Duration.ZERO)).isEmpty();

    tables.position = 5;
    tables.readyToPublish = false;
    assertThat(after(Duration.ZERO)).isEmpty();

    tables.readyToPublish = true;
    tables.inexact.add(FIRST);
    assertThat(after(Duration.ZERO))
        .map(ScheduledBoundary::publish)
        .containsExactly(Set.of(SECOND));
  }

  @Test
  void aGoalThatPublishesNothingWaitsForEveryTable() throws InterruptedException {
    scheduler.addGoal(new NumberedPosition(0), List.of());
    tables.inexact.add(FIRST);
    assertThat(after(Duration.ZERO)).isEmpty();

    tables.inexact.clear();
    assertThat(after(Duration.ZERO))
        .map(boundary -> boundary.inexact().isEmpty())
        .containsExactly(true);
    assertThat(after(Duration.ZERO)).isEmpty();
  }

  @Test
  void aTableThatWasLeftOutGetsABoundaryAsSoonAsItIsExact() throws InterruptedException {
    tables.inexact.addAll(List.of(FIRST, SECOND));
    assertThat(after(INTERVAL))
        .map(boundary -> boundary.inexact().isEmpty())
        .containsExactly(false);
    assertThat(after(Duration.ZERO)).isEmpty();

    tables.inexact.remove(FIRST);
    assertThat(after(Duration.ZERO))
        .map(boundary -> boundary.inexact().isEmpty())
        .containsExactly(false);
    assertThat(after(Duration.ZERO)).isEmpty();
  }

  @Test
  void tablesThatTakeTurnsBeingExactGetOneMoreBoundaryWhenAllAre() throws InterruptedException {
    tables.inexact.add(FIRST);
    after(INTERVAL);
    tables.inexact.remove(FIRST);
    tables.inexact.add(SECOND);
    assertThat(after(Duration.ZERO)).hasSize(1);

    // The second table was in the boundary that was due, so it causes no extra one by itself.
    tables.inexact.remove(SECOND);
    tables.inexact.add(FIRST);
    assertThat(after(Duration.ZERO)).isEmpty();

    tables.inexact.clear();
    assertThat(after(Duration.ZERO))
        .map(boundary -> boundary.inexact().isEmpty())
        .containsExactly(true);
  }

  @Test
  void anExtraBoundaryDoesNotPutOffTheNextOneWhileATableIsLate() throws InterruptedException {
    tables.inexact.addAll(List.of(FIRST, SECOND));
    after(INTERVAL);
    tables.inexact.remove(FIRST);
    assertThat(after(INTERVAL.dividedBy(2))).hasSize(1);
    assertThat(after(INTERVAL.dividedBy(2))).hasSize(1);
  }

  @Test
  void aFruitlessCheckIsRepeatedOnlyAfterTenTimesAsLongOrOnRequest() throws InterruptedException {
    scheduler.addGoal(new NumberedPosition(0), List.of());
    tables.inexact.add(FIRST);
    tables.checkTakes = Duration.ofMillis(10);
    after(Duration.ZERO);
    after(Duration.ofMillis(99));
    assertThat(tables.checks).isEqualTo(1);

    after(Duration.ofMillis(1));
    assertThat(tables.checks).isEqualTo(2);

    tables.wantCheck = true;
    after(Duration.ZERO);
    assertThat(tables.checks).isEqualTo(3);
  }

  @Test
  void theLastBoundaryComesAtItsPositionAndStopsTheLog() throws InterruptedException {
    scheduler.finishAt(new NumberedPosition(5));
    assertThat(after(Duration.ZERO)).isEmpty();

    tables.position = 5;
    assertThat(after(Duration.ZERO)).map(ScheduledBoundary::last).containsExactly(true);
    assertThat(scheduler.hasFinished()).isTrue();
  }

  @Test
  void theLastBoundaryComesSoonerIfItsPositionIsFarAway() throws InterruptedException {
    scheduler.finishAt(new NumberedPosition(5));
    assertThat(after(Duration.ofSeconds(4))).map(ScheduledBoundary::last).containsExactly(true);
  }

  @Test
  void aTableThatHasLeftIsNotPublished() throws InterruptedException {
    scheduler.addGoal(new NumberedPosition(0), List.of(FIRST, SECOND));
    scheduler.forget(FIRST);

    assertThat(after(Duration.ZERO))
        .map(ScheduledBoundary::publish)
        .containsExactly(Set.of(SECOND));
  }

  /** Moves the clock, and returns what the scheduler then sends. */
  private List<ScheduledBoundary> after(Duration time) throws InterruptedException {
    nanos += time.toNanos();
    tables.sent.clear();
    scheduler.sendIfDue(tables, false);
    return List.copyOf(tables.sent);
  }

  private final class TwoTables implements BoundaryScheduler.BoundaryTables {
    final Set<TableGeneration> inexact = new HashSet<>();
    final Set<TableGeneration> behind = new HashSet<>();
    final List<ScheduledBoundary> sent = new ArrayList<>();
    long position;
    boolean needBoundary;
    boolean wantCheck;
    boolean readyToPublish = true;
    Duration checkTakes = Duration.ZERO;
    int checks;

    @Override
    public boolean hasReached(LogPosition goal) {
      return behind.isEmpty() && position().covers(goal);
    }

    @Override
    public boolean hasReached(LogPosition goal, TableGeneration table) {
      return !behind.contains(table) && position().covers(goal);
    }

    @Override
    public LogPosition position() {
      return new NumberedPosition(position);
    }

    @Override
    public boolean needBoundary() {
      return needBoundary;
    }

    @Override
    public boolean wantCheck() {
      return wantCheck;
    }

    @Override
    public void check() {
      checks++;
      nanos += checkTakes.toNanos();
    }

    @Override
    public Set<TableGeneration> inexact() {
      return Set.copyOf(inexact);
    }

    @Override
    public boolean isReadyToPublish(TableGeneration table) {
      return readyToPublish;
    }

    @Override
    public void send(ScheduledBoundary boundary) {
      sent.add(boundary);
    }
  }
}
