package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assertFails;
import static io.urutau.engine.coordinator.SamplePipeline.recordAt;
import static io.urutau.engine.coordinator.SamplePipeline.withRequest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.EngineCodes;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class PipelineOwnershipTest {
  private static final RecopyRequest REPAIR = new RecopyRequest("repair", false, true);
  private static final RecopyRequest RECOPY = new RecopyRequest("recopy", false, false);
  private static final RecopyRequest RESYNC = new RecopyRequest("resync", true, false);
  private static final ErrorCode SINK_DOWN =
      ErrorCode.retry(9010, "the sink is down", "An outage.", "wait");

  private final FakeSink sink = new FakeSink();
  private final PipelineOwnership ownership = new PipelineOwnership("first", sink);

  @Test
  void aClaimKeepsTheProgressAndTheRequestsAndListsTheDisplacedRun() {
    PipelineRecord found = withRequest(recordAt(50, UPSERT), RESYNC);
    sink.stored = found;

    ownership.claim();

    assertThat(sink.stored.owner()).isEqualTo("first");
    assertThat(sink.stored.formerOwners()).containsExactly("earlier");
    assertThat(sink.stored.progress()).isEqualTo(found.progress());
    assertThat(sink.stored.recopies()).isEqualTo(found.recopies());
  }

  @Test
  void aDisplacedRunNeitherWritesNorClaimsAgainEvenAfterARecovery() {
    ownership.claim();
    new PipelineOwnership("second", sink).claim();
    PipelineRecord ofSecond = sink.stored;

    assertFails(
        () -> ownership.update(UnaryOperator.identity()),
        EngineCodes.DISPLACED,
        "run second has claimed");
    assertFails(new PipelineOwnership("first", sink)::claim, EngineCodes.DISPLACED);
    assertThat(sink.stored).isSameAs(ofSecond);
  }

  @Test
  void aRecoveredRunThatStillOwnsThePipelineClaimsItWithoutAWrite() {
    ownership.claim();
    PipelineRecord claimed = sink.stored;

    new PipelineOwnership("first", sink).claim();

    assertThat(sink.stored).isSameAs(claimed);
  }

  @Test
  void anOutageStopsTheFirstClaimAndIsWaitedOutLater() {
    Runnable outage =
        () -> {
          throw SINK_DOWN.error();
        };
    sink.beforeWrite = outage;
    assertThatThrownBy(ownership::claim)
        .isInstanceOfSatisfying(
            UrutauException.class, error -> assertThat(error.retryable()).isFalse());

    sink.beforeWrite = () -> {};
    ownership.claim();
    sink.beforeWrite = outage;
    assertThatThrownBy(() -> ownership.update(UnaryOperator.identity()))
        .isInstanceOfSatisfying(
            UrutauException.class, error -> assertThat(error.retryable()).isTrue());
  }

  @Test
  void aRequestIsStoredWithTheNextPosition() {
    ownership.claim();
    ownership.requestRecopy(TARGET, RECOPY);
    assertThat(sink.stored.recopies()).isEmpty();

    ownership.update(
        record -> record.withTables(recordAt(60, UPSERT).progress(), Map.of(), Map.of()));
    ownership.update(UnaryOperator.identity());

    assertThat(sink.stored.progress().position().label()).isEqualTo("60");
    assertThat(sink.stored.recopies()).containsValue(RECOPY);
  }

  @Test
  void aUsersRequestWinsOverACopyAndACopyOverARepair() {
    ownership.claim();
    List<RecopyRequest> winners = new ArrayList<>();
    for (RecopyRequest request : List.of(REPAIR, RECOPY, REPAIR, RESYNC, RECOPY)) {
      ownership.requestRecopy(TARGET, request);
      winners.addAll(ownership.record().recopies().values());
    }

    assertThat(winners).containsExactly(REPAIR, RECOPY, RECOPY, RESYNC, RESYNC);
  }

  @Test
  void aRequestThatAUserAddsMeanwhileIsNotLost() {
    ownership.claim();
    ownership.requestRecopy(TARGET, REPAIR);

    RecordRequests.recopy(sink, Map.of(TARGET, RESYNC));
    RecordRequests.pause(sink, List.of(TARGET));
    ownership.update(UnaryOperator.identity());

    assertThat(sink.stored.owner()).isEqualTo("first");
    assertThat(sink.stored.recopies()).containsValue(RESYNC);
    assertThat(sink.stored.paused()).containsExactly("lake.orders");
  }

  @Test
  void theErrorThatEndedARunOutlivesOnlyTheNextClaim() {
    ownership.claim();
    RecordRequests.runEnded(sink, "another", SINK_DOWN.event());
    assertThat(sink.stored.lastError()).isNull();

    RecordRequests.runEnded(sink, "first", SINK_DOWN.event());
    new PipelineOwnership("second", sink).claim();
    assertThat(sink.stored.lastError().run()).isEqualTo("first");

    new PipelineOwnership("third", sink).claim();
    assertThat(sink.stored.lastError()).isNull();
  }
}
