package io.urutau.engine.maintenance;

import io.urutau.engine.EngineCodes;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.DurationText;
import io.urutau.sink.SinkCodes;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one background task at an interval. It logs the task's failures and waits longer after each,
 * but never throws.
 */
public final class PeriodicTaskRunner {
  private static final Log LOG = Log.of(PeriodicTaskRunner.class);
  private static final Duration LONGEST_BACKOFF = Duration.ofMinutes(15);
  private static final Duration RESUME_CHECK_INTERVAL = Duration.ofMinutes(1);
  private static final Duration WARNING_REPEAT_INTERVAL = Duration.ofHours(1);
  private static final Duration FIRST_WAIT_IF_TEMPORARY = Duration.ofSeconds(5);
  private static final Duration LONGEST_WAIT_IF_TEMPORARY = Duration.ofSeconds(30);
  private static final int MAX_DOUBLINGS = 20;

  /** A task that takes longer than its interval still rests for a tenth of the interval. */
  private static final int REST_FRACTION = 10;

  private final String worker;
  private final String owner;
  private final Duration interval;
  private final int maxRetries;
  private final Runnable work;
  private int failures;
  private @Nullable ErrorCode warned;
  private long warnedNanos;
  private @Nullable Future<?> next;
  private volatile boolean cancelled;

  /**
   * Creates a runner. If {@code work} throws a coded error with the outcome WARN, that counts as
   * postponed until the next run, and not as failed.
   */
  public PeriodicTaskRunner(
      String worker, String owner, Duration interval, int maxRetries, Runnable work) {
    this.worker = worker;
    this.owner = owner;
    this.interval = interval;
    this.maxRetries = maxRetries;
    this.work = work;
  }

  /**
   * Runs the task once.
   *
   * @param stopping whether the task is being stopped, in which case a failure is ignored
   * @return how long to wait before the next run
   */
  Duration runOnce(BooleanSupplier stopping) {
    long start = System.nanoTime();
    try {
      work.run();
      warned = null;
    } catch (RuntimeException | Error e) {
      if (stopping.getAsBoolean()) {
        return interval;
      }
      if (!(e instanceof UrutauException coded)
          || coded.code().outcome() != ErrorCode.Outcome.WARN) {
        return backOff(e, Duration.ofNanos(System.nanoTime() - start));
      }
      logPostponed(coded);
      if (coded.is(SinkCodes.SUSPENDED)) {
        return Collections.min(List.of(interval, RESUME_CHECK_INTERVAL));
      }
    }
    failures = 0;
    Duration took = Duration.ofNanos(System.nanoTime() - start);
    if (took.compareTo(interval) > 0) {
      LOG.event(
          EngineCodes.BACKGROUND_TASK_OVERRAN.event(
              worker, owner, DurationText.text(took), DurationText.text(interval)));
    }
    return Collections.max(List.of(interval.minus(took), interval.dividedBy(REST_FRACTION)));
  }

  /**
   * Runs the task after a delay, and then again and again until it is cancelled or the pool is shut
   * down.
   */
  public synchronized void repeatOn(
      ScheduledExecutorService pool, Duration delay, BooleanSupplier stopping) {
    if (!cancelled) {
      next =
          pool.schedule(
              () -> repeatOn(pool, runOnce(() -> cancelled || stopping.getAsBoolean()), stopping),
              delay.toMillis(),
              TimeUnit.MILLISECONDS);
    }
  }

  /** Ends the repetition. A run that has begun is left to finish, and its failure is ignored. */
  synchronized void cancel() {
    cancelled = true;
    if (next != null) {
      next.cancel(false);
    }
  }

  private Duration backOff(Throwable failure, Duration took) {
    LOG.debug("{} failed", worker, failure);
    failures++;
    int doublings = Math.min(Math.min(failures, maxRetries), MAX_DOUBLINGS);
    Duration delay =
        Collections.min(List.of(interval.multipliedBy(1L << doublings), LONGEST_BACKOFF));
    if (failure instanceof UrutauException coded && coded.retryable()) {
      // An outage may end at any moment. Still, a task that fails late rests as long as it ran.
      Duration doubled =
          FIRST_WAIT_IF_TEMPORARY.multipliedBy(1L << Math.min(failures - 1, MAX_DOUBLINGS));
      Duration soon = Collections.min(List.of(doubled, LONGEST_WAIT_IF_TEMPORARY));
      delay =
          Collections.min(
              List.of(delay, Collections.max(List.of(soon, took.truncatedTo(ChronoUnit.SECONDS)))));
    }
    Object error =
        failure instanceof UrutauException ? String.valueOf(failure.getMessage()) : failure;
    ErrorCode code =
        failures > maxRetries
            ? EngineCodes.BACKGROUND_TASK_KEEPS_FAILING
            : EngineCodes.BACKGROUND_TASK_FAILED;
    LOG.event(code.event(worker, owner, failures, DurationText.text(delay), error));
    return delay;
  }

  private void logPostponed(UrutauException reason) {
    long now = System.nanoTime();
    if (reason.is(SinkCodes.MAINTENANCE_DEFERRED)) {
      LOG.debug("{}", reason.getMessage());
    } else if (!reason.code().equals(warned)
        || now - warnedNanos > WARNING_REPEAT_INTERVAL.toNanos()) {
      LOG.event(reason.event().with("worker", worker).with("owner", owner));
      warned = reason.code();
      warnedNanos = now;
    }
  }
}
