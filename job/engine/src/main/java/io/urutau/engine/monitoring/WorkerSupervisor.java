package io.urutau.engine.monitoring;

import io.urutau.engine.MonitoringSettings;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.metrics.Metric;
import io.urutau.metrics.MetricTotals;
import io.urutau.plan.DurationText;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Resets workers that fail or fall silent, and stops the run when they exceed its {@link
 * MonitoringSettings.SupervisionLimits}. It measures waits by counting calls of {@link #check} and
 * not by a clock, so a pause of the JobManager is not blamed on a worker. Only one thread may use
 * it.
 */
public final class WorkerSupervisor {
  /** How often {@link #check} is to be called. */
  public static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  private static final Log LOG = Log.of(WorkerSupervisor.class);
  private static final List<String> REASONS = List.of("failure", "ack_timeout", "requested");
  private static final int CHECKS_BEFORE_WARNING = 10;

  private final MonitoringSettings.SupervisionLimits limits;
  private final WorkerRoster roster;
  private final MetricTotals totals;
  private final InstantSource clock;
  private final SupervisorActions actions;
  private final Map<Integer, SlotHealth> present = new HashMap<>();
  private final Deque<Instant> resets = new ArrayDeque<>();
  private final Set<String> announced = new HashSet<>();
  private boolean restarting = true;
  private int secondsWaited;
  private String whyAbsent = "Flink has not started its tasks";

  /** What the supervisor can do about a worker. */
  public interface SupervisorActions {
    /** Makes Flink restart all tasks. */
    void restart(String reason);

    /** Ends the job without a restart. */
    void stop(UrutauException error);
  }

  /** A slot whose tasks are running, and how long it has been silent. */
  record SlotHealth(String host, int silentSeconds) {}

  public WorkerSupervisor(
      MonitoringSettings.SupervisionLimits limits,
      WorkerRoster roster,
      MetricTotals totals,
      InstantSource clock,
      SupervisorActions actions) {
    this.limits = limits;
    this.roster = roster;
    this.totals = totals;
    this.clock = clock;
    this.actions = actions;
  }

  public void expect(int parallelism) {
    roster.resize(parallelism);
  }

  public RestartHistory history() {
    return new RestartHistory(List.copyOf(resets), restarting, secondsWaited);
  }

  /**
   * Takes over from the run's previous supervisor, after a restart whose cause Flink does not tell.
   *
   * @param grown whether the job has more tasks than before. It then restarted to use new slots,
   *     which does not count as a reset
   */
  public void resume(RestartHistory history, boolean grown) {
    resets.addAll(history.resets());
    secondsWaited = history.secondsWaited();
    restarting = history.restarting() || grown;
    whyAbsent = "Flink restarted the job; its web UI has the cause under Exceptions";
    reset(0, "failure", whyAbsent);
    // Count the restart as one second of waiting, since the next restart may come before this
    // supervisor's first check.
    check(false);
  }

  /** Notes that Flink has started a slot's tasks. */
  public void arrived(int slot) {
    present.put(slot, new SlotHealth("", 0));
    // The restart lasts until all slots are back. Until Flink gives up on a dead TaskManager it
    // keeps deploying to it, and those failures are no new resets.
    restarting &= !absent().isEmpty();
  }

  public void lost(int slot) {
    present.remove(slot);
    announced.removeAll(roster.namesIn(slot));
  }

  /**
   * Notes the failure of a task, after which Flink restarts all tasks. Only the first failure of
   * each restart counts as a reset.
   */
  public void failed(int slot, boolean timedOut, String error) {
    whyAbsent = error;
    reset(slot, timedOut ? "ack_timeout" : "failure", error);
  }

  /** Notes that Flink has no free slot for a task, and will try again. */
  public void unscheduled() {
    whyAbsent = "the cluster has no free slot for it";
  }

  /** Notes that a user has restarted a worker. That counts against no limit. */
  public void requested(String worker) {
    totals.add(Metric.WORKER_RESETS.sample(1, worker, "requested"));
    LOG.lifecycle(
        LifecycleEventType.WORKER_RESET,
        Map.of("worker", worker),
        "coordinator: reset worker {}, as a user asked",
        worker);
  }

  /**
   * Checks for workers that have been missing or silent for too long.
   *
   * @param ending whether the tasks have been told to end, so that they may be silent
   */
  public void check(boolean ending) {
    List<Integer> absent = absent();
    secondsWaited = absent.isEmpty() ? 0 : secondsWaited + 1;
    if (exceeds(secondsWaited, limits.waitWorker())) {
      actions.stop(
          SupervisionCodes.NEVER_ARRIVED.error(
              roster.describe(absent),
              DurationText.text(limits.waitWorker()),
              whyAbsent,
              roster.slots()));
    }
    missingWorkersWarning().ifPresent(LOG::event);
    present.replaceAll(
        (number, slot) -> new SlotHealth(slot.host(), ending ? 0 : slot.silentSeconds() + 1));
    String silence = "it has been silent for " + DurationText.text(limits.ackTimeout());
    present.forEach(
        (number, slot) -> {
          if (exceeds(slot.silentSeconds(), limits.ackTimeout())
              && reset(number, "ack_timeout", silence)) {
            whyAbsent = silence;
            actions.restart(
                "worker " + roster.describe(List.of(number)) + " is reset, because " + silence);
          }
        });
  }

  void onHeartbeat(int slot, String host) {
    if (present.replace(slot, new SlotHealth(host, 0)) != null) {
      announce(slot, host);
    }
  }

  /** Forgets workers whose tables have left the pipeline. */
  void forget(Set<String> workers) {
    announced.removeAll(workers);
  }

  Optional<SlotHealth> slot(int number) {
    return Optional.ofNullable(present.get(number));
  }

  /** Returns a warning if workers have been missing for ten seconds or more. */
  Optional<CodedEvent> missingWorkersWarning() {
    List<Integer> absent = absent();
    return secondsWaited < CHECKS_BEFORE_WARNING || absent.isEmpty()
        ? Optional.empty()
        : Optional.of(SupervisionCodes.AWAITED.event(roster.describe(absent), roster.slots()));
  }

  long resetsOf(String worker) {
    return REASONS.stream()
        .mapToLong(reason -> (long) totals.value(Metric.WORKER_RESETS.series(worker, reason)))
        .sum();
  }

  private void announce(int slot, String host) {
    for (String worker : roster.workersIn(slot)) {
      if (announced.add(worker)) {
        REASONS.forEach(reason -> totals.expect(Metric.WORKER_RESETS.series(worker, reason)));
        LOG.lifecycle(
            LifecycleEventType.WORKER_CREATED,
            Map.of("worker", worker, "host", host),
            "coordinator: worker {} arrived{}",
            worker,
            host.isEmpty() ? "" : " on " + host);
      }
    }
  }

  /**
   * Counts a reset, and stops the run if there have been too many. Returns whether the job should
   * be restarted.
   */
  private boolean reset(int slot, String reason, String error) {
    if (restarting) {
      return false;
    }
    restarting = true;
    Instant now = clock.instant();
    resets.removeIf(time -> time.plus(limits.resetWindow()).isBefore(now));
    resets.add(now);
    String workers = roster.describe(List.of(slot));
    String window = DurationText.text(limits.resetWindow());
    if (resets.size() > limits.maxResets()) {
      actions.stop(
          SupervisionCodes.KEEPS_RESETTING.error(workers, limits.maxResets(), window, error));
      return false;
    }
    roster
        .namesIn(slot)
        .forEach(worker -> totals.add(Metric.WORKER_RESETS.sample(1, worker, reason)));
    LOG.event(
        LifecycleEventType.WORKER_RESET,
        SupervisionCodes.WORKER_RESET
            .event(workers, error, resets.size(), limits.maxResets(), window)
            .with("reason", reason));
    return true;
  }

  private List<Integer> absent() {
    return IntStream.range(0, roster.slots())
        .filter(slot -> !present.containsKey(slot))
        .boxed()
        .toList();
  }

  private static boolean exceeds(int seconds, Duration limit) {
    return CHECK_INTERVAL.multipliedBy(seconds).compareTo(limit) > 0;
  }
}
