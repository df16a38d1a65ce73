package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.input.InitialLoad;
import io.urutau.error.UrutauException;
import io.urutau.plan.TablePolicies;
import io.urutau.sink.SinkCodes;
import io.urutau.state.RecopyRequest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecopyAfterFailureTest {
  @Test
  void aFailureThatACopyFixesRequestsOneFromADatabaseAndFailsATopicsTable() {
    InitialLoad copy = InitialLoad.of(FakeSource.database());
    InitialLoad replay = InitialLoad.of(FakeSource.broker());
    UrutauException needsCopy = SinkCodes.NEEDS_COPY.error(TARGET, "its key is wider");

    assertThat(RecopyAfterFailure.refusal(needsCopy, UPSERT, replay))
        .map(UrutauException::code)
        .contains(EngineCodes.RECOPY_NEEDED);
    assertThat(RecopyAfterFailure.refusal(SinkCodes.ROW_MISSING.error(TARGET), UPSERT, replay))
        .map(UrutauException::code)
        .contains(EngineCodes.VALUE_LOST);
    assertThat(RecopyAfterFailure.refusal(needsCopy, UPSERT, copy)).isEmpty();
    assertThat(RecopyAfterFailure.needed(needsCopy, UPSERT.policies()))
        .contains(new RecopyRequest("its key is wider", false, false));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aMissingRowStartsAComparisonOnlyWhereNewCopiesAreAutomatic(boolean automatic) {
    TablePolicies policies =
        new TablePolicies(
            automatic,
            true,
            false,
            true,
            TablePolicies.OnTruncate.IGNORE,
            TablePolicies.Bootstrap.NONE,
            null,
            false,
            List.of());

    assertThat(RecopyAfterFailure.needed(SinkCodes.ROW_MISSING.error("lake.t"), policies))
        .contains(new RecopyRequest("it lacks a row that the source updated", false, automatic));
  }
}
