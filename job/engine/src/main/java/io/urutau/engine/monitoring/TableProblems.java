package io.urutau.engine.monitoring;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.monitoring.ActiveProblems.ProblemTopic;
import io.urutau.engine.protocol.TableSummary;
import io.urutau.error.ErrorCode;
import io.urutau.error.LogLevel;
import io.urutau.plan.DurationText;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides which problems follow from the state of each table, and from its lag. */
final class TableProblems {
  private static final Duration LAG_WARNING_THRESHOLD = Duration.ofMinutes(1);
  private static final int LAG_WARNING_INTERVALS = 3;

  /** A skipped match has no target to be grouped under, so only the first are problems. */
  private static final int MAX_SKIPPED = 5;

  private final ActiveProblems problems;
  private final Set<TableName> named;
  private final Duration tolerableLag;

  /** A stored error has only its code's id, so the rest is taken from the log. */
  private final Map<String, ErrorCode> loggedCodes = new HashMap<>();

  TableProblems(PipelinePlan plan, ActiveProblems problems) {
    this.problems = problems;
    named = plan.routes().stream().map(TableRoute::target).collect(Collectors.toSet());
    tolerableLag =
        Collections.max(
            List.of(
                LAG_WARNING_THRESHOLD, plan.commitInterval().multipliedBy(LAG_WARNING_INTERVALS)));
  }

  void onLogged(ErrorCode code) {
    loggedCodes.put(code.id(), code);
  }

  /** A paused table is no problem, since a user has asked for that. */
  void onChanged(TableSummary table, Instant now) {
    TableName target = table.route().target();
    TablePhase phase = table.phase();
    StoredError error = table.error();
    if (error == null || phase == TablePhase.PAUSED) {
      problems.clear(ProblemTopic.TABLE, target);
    } else if (phase == TablePhase.FAILED) {
      problems.setStored(
          ProblemTopic.TABLE, target, error, LogLevel.ERROR, causeOf(error), table.since());
    } else if (table.retryAt() != null) {
      problems.setStored(ProblemTopic.TABLE, target, error, LogLevel.WARN, causeOf(error), now);
    } else if (phase == TablePhase.COPYING) {
      // The copy is the way out of the error, and may take hours.
      problems.clear(ProblemTopic.TABLE, target);
    }
    if (TableStatusTracker.standsStill(phase)) {
      problems.clear(ProblemTopic.COMMIT, target);
    }
    problems.set(ProblemTopic.COPY, target, "", table.waitingFor(), now);
    boolean dropped = phase == TablePhase.SOURCE_DROPPED;
    problems.set(
        ProblemTopic.SOURCE,
        target,
        "",
        dropped && named.contains(target)
            ? EngineCodes.SOURCE_DROPPED.event(table.route().source(), target)
            : null,
        table.since());
  }

  void onSkipped(Map<String, StoredError> skipped, Instant now) {
    problems.clear(ProblemTopic.SKIPPED);
    skipped.values().stream()
        .limit(MAX_SKIPPED)
        .forEach(
            error ->
                problems.setStored(
                    ProblemTopic.SKIPPED, null, error, LogLevel.ERROR, causeOf(error), now));
  }

  /** Whether maintenance goes on for the table. It ends for a match whose source is dropped. */
  boolean isMaintained(TableStatusTracker table) {
    return table.phase() != TablePhase.SOURCE_DROPPED || named.contains(table.route().target());
  }

  /** {@code lag} is null for a table that is expected to be behind. */
  void checkLag(TableName table, @Nullable Duration lag, Instant now) {
    Duration whole = lag == null ? Duration.ZERO : lag.truncatedTo(ChronoUnit.SECONDS);
    problems.setAndLog(
        ProblemTopic.LAG,
        table,
        whole.compareTo(tolerableLag) > 0
            ? SupervisionCodes.BEHIND.event(table, DurationText.text(whole))
            : null,
        now);
  }

  private String causeOf(StoredError error) {
    ErrorCode code = loggedCodes.get(error.code());
    return code == null ? "" : code.cause();
  }
}
