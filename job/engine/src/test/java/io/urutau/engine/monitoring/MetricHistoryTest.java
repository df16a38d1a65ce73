package io.urutau.engine.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricHistoryTest {
  private final MetricHistory history = new MetricHistory();
  private Instant now = Instant.EPOCH;

  @Test
  void aNewTableTakesThePlaceOfOneThatLeftButNotItsPast() {
    oneStep(table("stays", 1), table("leaves", 2));
    oneStep(table("stays", 3), table("comes", 4));

    assertThat(lagsOf("stays")).containsExactly(1f, 3f);
    assertThat(lagsOf("comes")).containsExactly(0f, 4f);
    assertThat(lagsOf("leaves")).isEmpty();
  }

  private List<Float> lagsOf(String table) {
    return history.of(table, Duration.ofMinutes(5), now).points().stream()
        .map(MetricHistory.Point::lagS)
        .toList();
  }

  private void oneStep(RunStatusView.TableView... tables) {
    RunStatusView.PipelineView pipeline =
        new RunStatusView.PipelineView(
            "p", "", "", "", 2, 2, now, 0, "healthy", false, false, true, 0, 0, 0, null, List.of(),
            Map.of(), List.of(), List.of(), List.of(), 0, 0, List.of(), null);
    for (int second = 0; second < 5; second++) {
      now = now.plusSeconds(1);
      history.add(new RunStatusView(pipeline, List.of(tables), List.of()), now);
    }
  }

  private static RunStatusView.TableView table(String name, double lag) {
    return new RunStatusView.TableView(
        name, name, "", "", null, lag, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, Map.of(), null, null, null,
        null, 0, List.of());
  }
}
