package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.generation;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SlowTableCheckTest {
  private static final Instant START = Instant.ofEpochSecond(1000);
  private static final TableGeneration TABLE = generation(0);

  private final SlowTableCheck check = new SlowTableCheck();

  @Test
  void aTableIsBlamedOnceItsCommitsHaveFailedForHalfAMinute() {
    retry(START);
    retry(START.plusSeconds(20));
    assertThat(check.failed(START.plusSeconds(30))).isEmpty();
    assertThat(check.failed(START.plusSeconds(31))).containsOnlyKeys(TABLE);

    check.forget(TABLE);
    assertThat(check.failed(START.plusSeconds(31))).isEmpty();
  }

  @Test
  void noTableIsBlamedForAnOutage() {
    retry(START);
    lag(1);
    check.onOutage(START.plusSeconds(60));

    assertThat(check.failed(START.plusSeconds(90))).isEmpty();
    assertThat(check.tooSlow(5, START.plusSeconds(90))).isEmpty();
  }

  @Test
  void aTableIsTooSlowOnlyWhileOthersKeepUp() {
    lag(1);
    assertThat(check.tooSlow(2, START)).containsExactly(TABLE);
    assertThat(check.tooSlow(1, START)).isEmpty();

    lag(9);
    assertThat(check.tooSlow(100, START)).isEmpty();
  }

  private void retry(Instant now) {
    check.onRetry(new WorkerReport.CommitRetried(1, TABLE, FakeSource.UNREACHABLE.error()), now);
  }

  private void lag(int tables) {
    List<TableGeneration> lagging =
        IntStream.range(0, tables).mapToObj(SamplePipeline::generation).toList();
    check.onBoundary(
        new WorkerReport.BoundarySent(1, 1, "1", START, lagging, List.of(), lagging, false));
  }
}
