package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.TableName;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RepairThrottleTest {
  private final RepairThrottle throttle = new RepairThrottle();

  @Test
  void aTableThatWasNotCopiedIsDueAtOnce() {
    throttle.copyEnded(TARGET, second(10));

    assertThat(throttle.waitOf(TARGET, second(10))).isZero();
  }

  @Test
  void theNextRepairWaitsFourTimesAsLongAsTheCopyTook() {
    throttle.copyBegun(TARGET, second(0));
    throttle.copyEnded(TARGET, second(10));
    // Every later commit of the table is reported too, and must not extend the wait.
    throttle.copyEnded(TARGET, second(40));

    assertThat(throttle.waitOf(TARGET, second(49))).hasSeconds(1);
    assertThat(throttle.waitOf(TARGET, second(50))).isZero();
    assertThat(throttle.waitOf(new TableName("lake", "other"), second(11))).isZero();
  }

  @Test
  void theWaitIsAtMostTenMinutes() {
    throttle.copyBegun(TARGET, second(0));
    throttle.copyEnded(TARGET, second(3600));

    assertThat(throttle.waitOf(TARGET, second(4199))).hasSeconds(1);
    assertThat(throttle.waitOf(TARGET, second(4200))).isZero();
  }

  /** {@link System#nanoTime} may start anywhere. This clock overflows after 30 seconds. */
  private static long second(long seconds) {
    return Long.MAX_VALUE + TimeUnit.SECONDS.toNanos(seconds - 30);
  }
}
