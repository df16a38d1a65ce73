package io.urutau.engine.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.error.ErrorCode;
import io.urutau.logging.LogContext;
import io.urutau.sink.SinkCodes;
import io.urutau.testing.LogLines;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PeriodicTaskRunnerTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private RuntimeException failure;
  private Instant now = Instant.EPOCH;
  private final LogContext logContext =
      new LogContext(LogContext.processSettings(), Map.of(), () -> now, entry -> {});
  private final PeriodicTaskRunner periodicTaskRunner =
      new PeriodicTaskRunner(
          "shop-lake.orders-compaction",
          "run1",
          MINUTE,
          2,
          () -> {
            if (failure != null) {
              throw failure;
            }
          });

  @Test
  void backsOffUpToItsCapAndOneSuccessResetsIt() {
    try (LogLines log = new LogLines(PeriodicTaskRunner.class)) {
      failure = new IllegalStateException("broken");
      assertThat(Stream.generate(this::runOnce).limit(4).map(Duration::toMinutes))
          .containsExactly(2L, 4L, 4L, 4L);
      failure = null;
      assertThat(runOnce()).isLessThanOrEqualTo(MINUTE);
      failure = ErrorCode.stop(301, "the {what} refuses", "No grant.", "grant").error("catalog");
      assertThat(runOnce()).isEqualTo(Duration.ofMinutes(2));

      assertThat(log.lines())
          .map(line -> line.replaceFirst("(URU\\d+).*(attempts=\\d).*", "$1 $2"))
          .containsExactly(
              "WARN code=URU0033 attempts=1",
              "WARN code=URU0033 attempts=2",
              "ERROR code=URU0036 attempts=3",
              "ERROR code=URU0036 attempts=4",
              "WARN code=URU0033 attempts=1");
      assertThat(log.lines().get(0))
          .contains("worker=shop-lake.orders-compaction, owner=run1", "delay=2m", "broken");
    }
  }

  @Test
  void aTaskThatMetAnOutageIsTriedAgainSoon() {
    failure = ErrorCode.retry(300, "the {what} is down", "An outage.", "wait").error("catalog");

    assertThat(Stream.generate(this::runOnce).limit(5).map(Duration::toSeconds))
        .containsExactly(5L, 10L, 20L, 30L, 30L);
  }

  @Test
  void aCancelledTaskLeavesItsPool() {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
    pool.setRemoveOnCancelPolicy(true);
    try {
      periodicTaskRunner.repeatOn(pool, Duration.ofHours(1), () -> false);
      assertThat(pool.getQueue()).hasSize(1);

      periodicTaskRunner.cancel();
      periodicTaskRunner.repeatOn(pool, Duration.ofHours(1), () -> false);
      assertThat(pool.getQueue()).isEmpty();
    } finally {
      pool.shutdownNow();
    }
  }

  @Test
  void aSuspensionIsNoFailureAndIsSaidOnce() {
    try (LogLines log = new LogLines(PeriodicTaskRunner.class)) {
      failure = SinkCodes.SUSPENDED.error("lake.orders", "noon");

      assertThat(List.of(runOnce(), runOnce())).allMatch(delay -> delay.compareTo(MINUTE) <= 0);
      assertThat(log.lines()).singleElement().asString().startsWith("WARN code=URU0035");
    }
  }

  @Test
  void warnsOfWorkThatOutlastsItsInterval() {
    try (LogLines log = new LogLines(PeriodicTaskRunner.class)) {
      Duration interval = Duration.ofMillis(1);
      Runnable slow = () -> await().pollDelay(interval.multipliedBy(2)).until(() -> true);

      assertThat(new PeriodicTaskRunner("w", "o", interval, 5, slow).runOnce(() -> false))
          .isPositive();
      assertThat(log.lines())
          .singleElement()
          .asString()
          .contains("WARN code=URU0040", "duration=", "rate=1ms");
    }
  }

  private Duration runOnce() {
    return CompletableFuture.supplyAsync(
            () -> {
              logContext.enter();
              Duration delay = periodicTaskRunner.runOnce(() -> false);
              now = now.plus(MINUTE);
              return delay;
            },
            work -> new Thread(work).start())
        .join();
  }
}
