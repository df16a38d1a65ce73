package io.urutau.engine.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HistoryTest {
  private final History history = new History();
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
        .map(History.Point::lagS)
        .toList();
  }

  private void oneStep(View.Table... tables) {
    View.Pipeline pipeline =
        new View.Pipeline(
            "p", "", "", "", 2, 2, now, 0, "healthy", false, false, true, 0, 0, 0, null, List.of());
    for (int second = 0; second < 5; second++) {
      now = now.plusSeconds(1);
      history.add(new View(pipeline, List.of(tables), List.of()), now);
    }
  }

  private static View.Table table(String name, double lag) {
    return new View.Table(name, name, "", "", null, lag, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, Map.of());
  }
}
