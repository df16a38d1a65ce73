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

  private record Shared(Control control, Map<Task, Integer> parallelism, Set<Task> started) {
    int tasks() {
      return parallelism.values().stream().mapToInt(Integer::intValue).sum();
    }
  }

  /** {@code error} is one that was to end the job. Flink ignores it during a restart. */
  private record Closed(RestartHistory history, int tasks, @Nullable UrutauException error) {}

  private Controls() {}

  /** For a link that Flink has made. It may drop such a link without starting or closing it. */
  static synchronized Control obtain(Run run, Task task, int parallelism) {
    Shared shared =
        BY_RUN.computeIfAbsent(
            run.id(),
            id ->
                new Shared(
                    new Control(run), new EnumMap<>(Task.class), EnumSet.noneOf(Task.class)));
    shared.parallelism().put(task, parallelism);
    return shared.control();
  }

  /** Keeps the control open until this link releases it. */
  static synchronized void retain(Run run, Task task) {
    shared(run).started().add(task);
  }

  /** Begins the run, or goes on with it after a restart. */
  static synchronized void start(Run run, JobID job, List<Outlet> outlets) {
    Shared shared = shared(run);
    Closed last = LAST_CLOSED.remove(job);
    if (last != null && last.error() != null) {
      shared.control().coordinator().stop(last.error());
    } else if (last != null) {
      shared.control().resume(last.history(), shared.tasks() > last.tasks());
    }
    shared.control().start(outlets);
  }

  static synchronized void release(Run run, JobID job, Task task) {
    Shared shared = BY_RUN.get(run.id());
    if (shared == null) {
      return;
    }
    shared.started().remove(task);
    if (shared.started().isEmpty()) {
      BY_RUN.remove(run.id());
      Control control = shared.control();
      control.close();
      UrutauException error = control.coordinator().stopped().getNow(null);
      LAST_CLOSED.put(job, new Closed(control.restartHistory(), shared.tasks(), error));
    }
  }

  static synchronized Optional<Control> find(String runId) {
    return Optional.ofNullable(BY_RUN.get(runId)).map(Shared::control);
  }

  private static Shared shared(Run run) {
    return Objects.requireNonNull(BY_RUN.get(run.id()));
  }
}
