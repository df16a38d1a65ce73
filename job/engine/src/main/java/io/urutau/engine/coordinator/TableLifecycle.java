package io.urutau.engine.coordinator;

import io.urutau.error.UrutauException;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One table's place in its life, as a pure state machine: each event gives a new value.
 *
 * <p>A temporary error only restarts the table. The table counts as failed once such errors have
 * lasted for two minutes, or at once after any other error. A failed table stays so during its next
 * attempts, until one of them commits rows or catches up.
 *
 * @param since when the table entered its phase
 * @param error its last error, until it is streaming again
 * @param failures how often it has failed since it was last streaming
 * @param failingSince when the first of its errors without any progress in between came
 * @param attemptedAt when it was last started
 * @param dueAt when it is to be started; null while it runs, and while nothing is to start it
 */
record TableLifecycle(
    TablePhase phase,
    Instant since,
    @Nullable StoredError error,
    int failures,
    @Nullable Instant failingSince,
    Instant attemptedAt,
    @Nullable Instant dueAt) {
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final Duration FIRST_WAIT_IF_TEMPORARY = Duration.ofMillis(250);
  private static final Duration LONGEST_WAIT_IF_TEMPORARY = Duration.ofSeconds(16);
  private static final Duration FIRST_WAIT = Duration.ofSeconds(5);
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(5);

  /**
   * An attempt can read much of the log or of the table, so it takes a fifth of the time at most.
   */
  private static final int WAITING_PER_ATTEMPT = 4;

  private static final Duration LONGEST_WAIT_AFTER_LONG_ATTEMPT = Duration.ofHours(1);
  private static final int MAX_DOUBLINGS = 16;

  /**
   * A table at the opening of an epoch. It is due now, unless it is paused or its source is gone.
   */
  static TableLifecycle resumed(
      TablePhase phase, Instant since, @Nullable StoredError error, Instant now) {
    boolean standsStill = phase == TablePhase.PAUSED || phase == TablePhase.SOURCE_DROPPED;
    return new TableLifecycle(phase, since, error, 0, null, now, standsStill ? null : now);
  }

  /** A table that has just been found, and is due now. */
  static TableLifecycle discovered(Instant now) {
    return resumed(TablePhase.COPYING, now, null, now);
  }

  boolean isDue(Instant now) {
    return dueAt != null && !dueAt.isAfter(now);
  }

  /** Its start has begun. */
  TableLifecycle attempting(Instant now) {
    return new TableLifecycle(phase, since, error, failures, failingSince, now, null);
  }

  /**
   * It has been given to the workers.
   *
   * @param next {@code COPYING}, {@code CATCHING_UP}, or {@code STREAMING} if it is not behind
   */
  TableLifecycle running(TablePhase next, Instant now) {
    return phase == TablePhase.FAILED ? this : in(next, now, null);
  }

  /** It has committed rows. */
  TableLifecycle progressed(boolean copying, Instant now) {
    TablePhase next =
        copying ? TablePhase.COPYING : phase == TablePhase.FAILED ? TablePhase.CATCHING_UP : phase;
    return new TableLifecycle(next, sinceIn(next, now), error, failures, null, attemptedAt, dueAt);
  }

  /** It is published, and follows the log together with the other tables. */
  TableLifecycle caughtUp(Instant now) {
    return new TableLifecycle(
        TablePhase.STREAMING, sinceIn(TablePhase.STREAMING, now), null, 0, null, attemptedAt, null);
  }

  /** It has an error, and is due again after a wait that doubles with each failure. */
  TableLifecycle failed(UrutauException failure, Instant now) {
    Instant first = Objects.requireNonNullElse(failingSince, now);
    boolean temporary = failure.retryable() && first.plus(PATIENCE).isAfter(now);
    TablePhase next =
        !temporary
            ? TablePhase.FAILED
            : phase == TablePhase.STREAMING ? TablePhase.CATCHING_UP : phase;
    Duration wait =
        failure.retryable()
            ? doubled(FIRST_WAIT_IF_TEMPORARY, LONGEST_WAIT_IF_TEMPORARY)
            : doubled(FIRST_WAIT, LONGEST_WAIT);
    if (failures > 0 && !failure.retryable()) {
      Duration rest = Duration.between(attemptedAt, now).multipliedBy(WAITING_PER_ATTEMPT);
      wait =
          Collections.max(
              List.of(wait, Collections.min(List.of(rest, LONGEST_WAIT_AFTER_LONG_ATTEMPT))));
    }
    return new TableLifecycle(
        next,
        sinceIn(next, now),
        StoredError.of(failure.event()),
        failures + 1,
        first,
        attemptedAt,
        now.plus(wait));
  }

  /** Its start was refused, perhaps only because the source changed it at that moment. */
  TableLifecycle lookingAgain(Instant now) {
    return new TableLifecycle(
        phase,
        since,
        error,
        failures + 1,
        failingSince,
        attemptedAt,
        now.plus(FIRST_WAIT_IF_TEMPORARY));
  }

  /** It has stopped without an error, and is to start again in the given phase. */
  TableLifecycle restarting(TablePhase next, Instant now, Duration wait) {
    return in(next, now, now.plus(wait));
  }

  /** A user wants it to start now, if it is waiting to. */
  TableLifecycle retried(Instant now) {
    return dueAt == null
        ? this
        : new TableLifecycle(phase, since, error, 0, failingSince, attemptedAt, now);
  }

  TableLifecycle paused(Instant now) {
    return in(TablePhase.PAUSED, now, null);
  }

  TableLifecycle unpaused(Instant now) {
    return resumed(TablePhase.CATCHING_UP, now, null, now);
  }

  TableLifecycle sourceDropped(Instant now) {
    return resumed(TablePhase.SOURCE_DROPPED, now, null, now);
  }

  private TableLifecycle in(TablePhase next, Instant now, @Nullable Instant nextDueAt) {
    return new TableLifecycle(
        next, sinceIn(next, now), error, failures, failingSince, attemptedAt, nextDueAt);
  }

  private Instant sinceIn(TablePhase next, Instant now) {
    return next == phase ? since : now;
  }

  private Duration doubled(Duration first, Duration longest) {
    return Collections.min(
        List.of(first.multipliedBy(1L << Math.min(failures, MAX_DOUBLINGS)), longest));
  }
}
