package io.urutau.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.CopyProgress;
import io.urutau.plan.TableName;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class CopyProgressBarsTest {
  private static final TableName ORDERS = new TableName("lake", "orders");

  @Test
  void aBarShowsRateAndTimeLeft() {
    assertThat(CopyProgressBars.line(new CopyProgress(ORDERS, 1_500_000, 6_000_000), 50_000))
        .isEqualTo("lake.orders            ████░░░░░░░░░░░░  25%   1.5M rows    50K/s  1m31s left");
  }

  @Test
  void aCopyPastItsEstimateIsNotShownAsDone() {
    assertThat(CopyProgressBars.line(new CopyProgress(ORDERS, 200, 100), 10))
        .contains(" 99%")
        .doesNotContain("left");
  }

  @Test
  void eachCopyOfATableHasARateOfItsOwn() {
    CopyProgressBars bars = new CopyProgressBars(System.err, false);
    bars.lines(ordersAt(100), seconds(0));
    bars.lines(ordersAt(800), seconds(1));
    bars.lines(ordersAt(200), seconds(10));
    assertThat(bars.lines(ordersAt(250), seconds(11))).singleElement().asString().contains(" 50/s");

    bars.lines(List.of(), seconds(12));
    bars.lines(ordersAt(300), seconds(100));
    assertThat(bars.lines(ordersAt(370), seconds(101)))
        .singleElement()
        .asString()
        .contains(" 70/s");
  }

  private static List<CopyProgress> ordersAt(long rows) {
    return List.of(new CopyProgress(ORDERS, rows, 1000));
  }

  private static long seconds(long count) {
    return Duration.ofSeconds(count).toNanos();
  }
}
