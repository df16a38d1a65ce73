package io.urutau.engine.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.error.UrutauException;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TableLifecycleTest {
  private static final UrutauException LASTING = FakeSource.NO_GRANT.error("shop.orders");
  private static final UrutauException TEMPORARY = FakeSource.UNREACHABLE.error();

  private final TableLifecycle streaming =
      TableLifecycle.discovered(second(0)).attempting(second(0)).caughtUp(second(1));

  @Test
  void aNewTableIsDueThenCopiesAndThenStreams() {
    TableLifecycle found = TableLifecycle.discovered(second(0));
    assertThat(found.isDue(second(0))).isTrue();

    TableLifecycle copying = found.attempting(second(1)).running(TablePhase.COPYING, second(2));
    assertThat(copying.isDue(second(9))).isFalse();
    assertThat(copying.since()).isEqualTo(second(0));

    TableLifecycle caughtUp = copying.caughtUp(second(3));
    assertThat(caughtUp.phase()).isEqualTo(TablePhase.STREAMING);
    assertThat(caughtUp.since()).isEqualTo(second(3));
  }

  @Test
  void aLastingErrorFailsTheTableAndItsWaitsDoubleUpToFiveMinutes() {
    List<Long> waits = new ArrayList<>();
    TableLifecycle life = streaming;
    Instant now = second(10);
    for (int attempt = 0; attempt < 8; attempt++) {
      life = life.failed(LASTING, now);
      waits.add(Duration.between(now, life.dueAt()).toSeconds());
      now = life.dueAt();
      life = life.attempting(now);
    }

    assertThat(waits).containsExactly(5L, 10L, 20L, 40L, 80L, 160L, 300L, 300L);
    assertThat(life.phase()).isEqualTo(TablePhase.FAILED);
    assertThat(life.since()).isEqualTo(second(10));
  }

  @Test
  void attemptsTakeAFifthOfTheTimeAtMost() {
    TableLifecycle life =
        streaming.failed(LASTING, second(10)).attempting(second(100)).failed(LASTING, second(200));

    assertThat(life.dueAt()).isEqualTo(second(600));
  }

  @Test
  void temporaryErrorsFailTheTableOnlyAfterTwoMinutesWithoutProgress() {
    TableLifecycle life = streaming.failed(TEMPORARY, second(10)).failed(TEMPORARY, second(129));
    assertThat(life.phase()).isEqualTo(TablePhase.CATCHING_UP);

    assertThat(life.failed(TEMPORARY, second(130)).phase()).isEqualTo(TablePhase.FAILED);
    assertThat(life.progressed(false, second(129)).failed(TEMPORARY, second(130)).phase())
        .isEqualTo(TablePhase.CATCHING_UP);
  }

  @Test
  void aFailedTableStaysFailedUntilItCommitsAndKeepsItsErrorUntilItStreams() {
    TableLifecycle trying =
        streaming
            .failed(LASTING, second(10))
            .attempting(second(15))
            .running(TablePhase.CATCHING_UP, second(16));
    assertThat(trying.phase()).isEqualTo(TablePhase.FAILED);

    TableLifecycle committed = trying.progressed(false, second(17));
    assertThat(committed.phase()).isEqualTo(TablePhase.CATCHING_UP);
    assertThat(committed.error()).isEqualTo(StoredError.of(LASTING.event()));

    TableLifecycle healed = committed.caughtUp(second(18));
    assertThat(healed.error()).isNull();
    assertThat(healed.failed(LASTING, second(20)).dueAt()).isEqualTo(second(25));
  }

  @Test
  void aRetryEndsOnlyTheWaitOfATableThatIsWaiting() {
    TableLifecycle failed = streaming.failed(LASTING, second(10));
    TableLifecycle paused = failed.paused(second(11));

    assertThat(failed.retried(second(11)).isDue(second(11))).isTrue();
    assertThat(paused.retried(second(12))).isEqualTo(paused);
    assertThat(streaming.retried(second(12))).isEqualTo(streaming);
  }

  @Test
  void aPausedTableIsNeverDueAndCatchesUpWhenItIsUnpaused() {
    TableLifecycle paused = streaming.failed(LASTING, second(10)).paused(second(11));
    assertThat(paused.isDue(second(9999))).isFalse();

    TableLifecycle unpaused = paused.unpaused(second(12));
    assertThat(unpaused.phase()).isEqualTo(TablePhase.CATCHING_UP);
    assertThat(unpaused.isDue(second(12))).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void aNewEpochStartsEachTableThatIsNeitherPausedNorGone(TablePhase phase) {
    assertThat(TableLifecycle.resumed(phase, second(0), null, second(5)).isDue(second(5)))
        .isEqualTo(phase != TablePhase.PAUSED && phase != TablePhase.SOURCE_DROPPED);
  }

  private static Instant second(long seconds) {
    return Instant.ofEpochSecond(seconds);
  }
}
