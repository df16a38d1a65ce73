package io.urutau.engine.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.Policies;
import io.urutau.sink.SinkCodes;
import io.urutau.state.Recopy;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecopiesTest {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aMissingRowStartsAComparisonOnlyWhereNewCopiesAreAutomatic(boolean automatic) {
    Policies policies =
        new Policies(
            automatic,
            true,
            false,
            true,
            Policies.OnTruncate.IGNORE,
            Policies.Bootstrap.NONE,
            null,
            false,
            List.of());

    assertThat(Recopies.calledFor(SinkCodes.ROW_MISSING.error("lake.t"), policies))
        .contains(new Recopy("it lacks a row that the source updated", false, automatic));
  }
}
