package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static io.urutau.engine.coordinator.SamplePipeline.recordAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.sink.SinkCodes;
import io.urutau.state.RecopyRequest;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RecordRequestsTest {
  private static final RecopyRequest RESYNC = new RecopyRequest("resync", true, false);

  private final FakeSink sink = new FakeSink();
  private int writes;

  @Test
  void aRequestIsWrittenAgainIfAHeartbeatGotInFirst() {
    sink.beforeWrite =
        () -> {
          if (++writes < 3) {
            sink.stored = recordAt(writes, UPSERT);
          }
        };

    RecordRequests.recopy(sink, Map.of(TARGET, RESYNC));

    assertThat(sink.stored.owner()).isEqualTo("earlier");
    assertThat(sink.stored.progress().position().label()).isEqualTo("2");
    assertThat(sink.stored.recopies()).containsValue(RESYNC);
  }

  @Test
  void aRequestGivesUpAfterTwentyConflictsAndAtOnceAfterAnyOtherError() {
    sink.beforeWrite = () -> sink.stored = recordAt(++writes, UPSERT);
    assertFails(() -> RecordRequests.recopy(sink, Map.of(TARGET, RESYNC)), SinkCodes.MOVED);
    assertThat(writes).isEqualTo(20);

    sink.beforeWrite =
        () -> {
          writes++;
          throw FakeSource.UNREACHABLE.error();
        };
    assertFails(() -> RecordRequests.recopy(sink, Map.of(TARGET, RESYNC)), FakeSource.UNREACHABLE);
    assertThat(writes).isEqualTo(21);
  }

  @Test
  void aTableCanBePausedBeforeAnyRunAndUnpausedAgain() {
    RecordRequests.pause(sink, List.of(TARGET));
    assertThat(sink.stored.paused()).containsExactly("lake.orders");

    RecordRequests.unpause(sink, List.of(TARGET));
    assertThat(sink.stored.paused()).isEmpty();
  }
}
