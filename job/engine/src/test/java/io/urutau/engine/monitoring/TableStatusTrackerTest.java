package io.urutau.engine.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.TableSummary;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.metrics.MetricTotals;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class TableStatusTrackerTest {
  private Instant now = Instant.EPOCH;
  private final LagTracker lag = new LagTracker(now);

  @Test
  void aCopyHasTheRateAtWhichItReadsAndItsLagIsNotThePipelines() {
    TableStatusTracker copied = table("copied", TablePhase.COPYING);
    TableStatusTracker other = table("other", TablePhase.STREAMING);
    TableFigures all = null;

    for (int second = 1; second <= 30; second++) {
      aSecondPasses();
      copied.copying(new CopyProgress(copied.route().target(), second * 200_000L, 10_000_000));
      all = new TableFigures(List.of(view(copied), view(other)));
    }

    assertThat(all.rowsRate()).isEqualTo(200_000);
    assertThat(all.lagSeconds()).isZero();
    assertThat(all.tables()).map(RunStatusView.TableView::lagS).containsExactly(30.0, 0.0);

    copied.copying(null);
    enter(copied, TablePhase.STREAMING);
    assertThat(view(copied).rowsRate()).isZero();
    assertThat(view(copied).lagS()).isZero();
  }

  @Test
  void aPausedTableFallsBehindWithoutAWarningAndADroppedOneHasNoLag() {
    TableStatusTracker table = table("t", TablePhase.STREAMING);
    aSecondPasses();
    enter(table, TablePhase.PAUSED);
    aSecondPasses();
    aSecondPasses();

    assertThat(view(table).lagS()).isGreaterThanOrEqualTo(2);
    assertThat(table.unwantedLag(lag, now)).isNull();

    enter(table, TablePhase.SOURCE_DROPPED);
    assertThat(view(table).lagS()).isNull();
  }

  private void aSecondPasses() {
    now = now.plusSeconds(1);
    lag.onProgress(new TelemetryEvent.ReaderProgress(1, now, true, 0, List.of()), now);
  }

  private TableStatusTracker table(String name, TablePhase phase) {
    TableRoute route =
        new TableRoute(
            new TableName("public", name),
            new TableName("lake", name),
            WriteMode.APPEND,
            List.of(),
            List.of(),
            true,
            1);
    TableStatusTracker table =
        new TableStatusTracker(route, new MetricTotals(), Duration.ofSeconds(1), now);
    enter(table, phase);
    return table;
  }

  private void enter(TableStatusTracker table, TablePhase phase) {
    table.update(
        new TableSummary(1, table.route(), phase, now, null, null, null, null, 0, null), lag, now);
  }

  private RunStatusView.TableView view(TableStatusTracker table) {
    return table.view(lag, true, List.of(), now);
  }
}
