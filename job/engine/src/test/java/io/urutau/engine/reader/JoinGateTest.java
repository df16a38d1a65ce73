package io.urutau.engine.reader;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.source.LogPosition;
import io.urutau.source.NumberedPosition;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class JoinGateTest {
  private static final LogPosition HERE = new NumberedPosition(7);

  private final JoinGate gate = new JoinGate(new NumberedPosition(0));
  private final List<TableReader> tables = List.of(new TableReader(null, null, null, null));

  @Test
  void theMainStreamDoesNotWaitWithoutARequest() throws InterruptedException {
    assertThat(
            gate.admit(
                HERE,
                () -> {
                  throw new AssertionError("it waited");
                }))
        .isEmpty();
    assertThat(gate.mainPosition()).isEqualTo(HERE);
  }

  @Test
  void theMainStreamTakesTheTablesThatReachItWhileItWaits() throws InterruptedException {
    JoinGate.JoinRequest request = gate.request(Duration.ofMinutes(1));

    assertThat(gate.admit(HERE, () -> request.tables().complete(tables))).isSameAs(tables);
    assertThat(request.stoppedAt()).isCompletedWithValue(HERE);
  }

  @Test
  void tablesThatComeTooLateStayWithTheirStream() throws InterruptedException {
    JoinGate.JoinRequest request = gate.request(Duration.ZERO);

    assertThat(gate.admit(HERE, () -> {})).isEmpty();
    assertThat(request.tables().complete(tables)).isFalse();
  }
}
