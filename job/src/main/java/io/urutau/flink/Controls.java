package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.control.Control;
import io.urutau.engine.control.Outlet;
import io.urutau.engine.watch.RestartHistory;
import io.urutau.event.UrutauException;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.common.JobID;
import org.jspecify.annotations.Nullable;

/**
 * Where the Flink coordinators of a job's operators find the one {@link Control} of their run. It
 * lives as long as any {@link WorkerLink} does, so it outlasts a global failover, and so does its
 * HTTP server. The adaptive scheduler closes all links at each restart, and does not tell them why.
 * The next control then goes on with what the last one had counted.
 */
final class Controls {
  private static final Map<String, Shared> BY_RUN = new HashMap<>();
  private static final Map<JobID, Closed> LAST_CLOSED = new HashMap<>();

  /** {@code started} has the parallelism of each link that Flink has started. */
  private record Shared(Control control, Map<Task, Integer> started, Set<Task> released) {}

  /** {@code error} is one that was to end the job. Flink ignores it during a restart. */
  private record Closed(RestartHistory history, int parallelism, @Nullable UrutauException error) {}

  private Controls() {}

  /**
   * Only for what Flink starts. It makes the next coordinators while it closes the last ones, so
   * until then this may be the control that is about to be closed.
   */
  static synchronized Control obtain(Run run) {
    return BY_RUN
        .computeIfAbsent(
            run.id(),
            id ->
                new Shared(new Control(run), new EnumMap<>(Task.class), EnumSet.noneOf(Task.class)))
        .control();
  }

  /** Like {@link #obtain}, and keeps the control open until this link releases it. */
  static synchronized Control retain(Run run, Task task, int parallelism) {
    Control control = obtain(run);
    shared(run).started().put(task, parallelism);
    return control;
  }

  /** Begins the run, or goes on with it after a restart. */
  static synchronized void start(Run run, JobID job, int parallelism, List<Outlet> outlets) {
    Control control = shared(run).control();
    Closed last = LAST_CLOSED.remove(job);
    if (last != null && last.error() != null) {
      control.coordinator().stop(last.error());
    } else if (last != null) {
      control.resume(last.history(), parallelism > last.parallelism());
    }
    control.start(outlets);
  }

  static synchronized void release(Run run, JobID job, Task task) {
    Shared shared = shared(run);
    shared.released().add(task);
    if (shared.released().equals(shared.started().keySet())) {
      BY_RUN.remove(run.id());
      Control control = shared.control();
      control.close();
      UrutauException error = control.coordinator().stopped().getNow(null);
      int parallelism = shared.started().getOrDefault(Task.COMMITTER, 0);
      LAST_CLOSED.put(job, new Closed(control.restartHistory(), parallelism, error));
    }
  }

  static synchronized Optional<Control> find(String runId) {
    return Optional.ofNullable(BY_RUN.get(runId)).map(Shared::control);
  }

  private static Shared shared(Run run) {
    return Objects.requireNonNull(BY_RUN.get(run.id()));
  }
}
