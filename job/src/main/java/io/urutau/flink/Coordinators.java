package io.urutau.flink;

import io.urutau.engine.Run;
import io.urutau.engine.coordinator.Coordinator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Where the Flink coordinators of a job's operators find the one {@link Coordinator} of their run.
 * It lives as long as any does, so it outlasts a global failover.
 */
final class Coordinators {
  private static final Map<String, Shared> BY_RUN = new HashMap<>();

  private record Shared(Coordinator coordinator, AtomicInteger users) {}

  private Coordinators() {}

  static synchronized Coordinator acquire(Run run) {
    Shared shared =
        BY_RUN.computeIfAbsent(
            run.id(), id -> new Shared(new Coordinator(run), new AtomicInteger()));
    shared.users().incrementAndGet();
    return shared.coordinator();
  }

  static synchronized void release(Run run) {
    Shared shared = BY_RUN.get(run.id());
    if (shared != null && shared.users().decrementAndGet() == 0) {
      BY_RUN.remove(run.id());
      shared.coordinator().close();
    }
  }

  static synchronized Optional<Coordinator> find(String runId) {
    return Optional.ofNullable(BY_RUN.get(runId)).map(Shared::coordinator);
  }
}
