package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.transform.BadValue;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.sink.SinkCodes;
import io.urutau.source.SourceCodes;
import io.urutau.state.RecopyRequest;
import java.util.Objects;
import java.util.Optional;

/** Decides which failures of a table a new copy or a repair gets past. */
final class RecopyAfterFailure {

  private RecopyAfterFailure() {}

  /**
   * Returns the error that the table has if it needs a new copy after this failure, and its source
   * cannot give its rows again.
   */
  static Optional<UrutauException> refusal(
      UrutauException failure, TableRoute route, InitialLoad load) {
    return needed(failure, route.policies())
        .flatMap(request -> load.reloadRefusal(route, request.reason()))
        .map(
            refusal ->
                failure.is(SinkCodes.ROW_MISSING)
                    ? EngineCodes.VALUE_LOST.error(route.target())
                    : refusal);
  }

  /**
   * Returns the repair that gets a table past a row in its log that cannot be carried, once the
   * source has corrected or deleted that row. Reading the log again would only meet the row again.
   *
   * <p>A value that does not fit its column needs no repair, because the log reader itself looks
   * for the change that corrects it. That does not hold if the value is the row's key.
   */
  static Optional<RecopyRequest> pastBadRow(
      UrutauException failure, TableRoute route, InitialLoad load) {
    return failure.code().scope() == ErrorCode.Scope.ROW
            && !BadValue.isInKnownRow(failure)
            && load.isStaged()
            && WriteStrategy.of(route).mirrorsPresentRows()
        ? Optional.of(new RecopyRequest("its log has a row that it cannot take", false, true))
        : Optional.empty();
  }

  /**
   * Returns the request for the copy that would fix the failure, or empty if a copy would not help.
   */
  static Optional<RecopyRequest> needed(UrutauException failure, TablePolicies policies) {
    if (failure.is(SourceCodes.COPY_OUTDATED)) {
      return Optional.of(new RecopyRequest("it changed during its copy", false, false));
    }
    if (failure.is(SinkCodes.ROW_MISSING)) {
      // A repair would run even with recopy: manual. Ask for a full copy there, which waits for the
      // user.
      return Optional.of(
          new RecopyRequest(
              "it lacks a row that the source updated", false, policies.autoRecopy()));
    }
    return failure.is(SinkCodes.NEEDS_COPY) || failure.is(SinkCodes.STAGING_LOST)
        ? Optional.of(
            new RecopyRequest(
                Objects.requireNonNull(failure.event().fields().get("reason")), false, false))
        : Optional.empty();
  }
}
