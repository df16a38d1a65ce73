package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.control.Control;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Where the Flink coordinators of a job's operators find the one {@link Control} of their run. It
 * lives as long as any {@link WorkerLink} does, so it outlasts a global failover, and so does its
 * HTTP server.
 */
final class Controls {
  private static final Map<String, Shared> BY_RUN = new HashMap<>();

  private record Shared(Control control, AtomicInteger users) {}

  private Controls() {}

  static synchronized Control acquire(Run run) {
    Shared shared =
        BY_RUN.computeIfAbsent(run.id(), id -> new Shared(new Control(run), new AtomicInteger()));
    shared.users().incrementAndGet();
    return shared.control();
  }

  static synchronized void release(Run run) {
    Shared shared = BY_RUN.get(run.id());
    if (shared != null && shared.users().decrementAndGet() == 0) {
      BY_RUN.remove(run.id());
      shared.control().close();
    }
  }

  static synchronized Optional<Control> find(String runId) {
    return Optional.ofNullable(BY_RUN.get(runId)).map(Shared::control);
  }
}
