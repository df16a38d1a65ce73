package io.urutau.engine.coordinator;

import dev.failsafe.Failsafe;
import io.urutau.concurrent.RetryPolicies;
import io.urutau.error.CodedEvent;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.StoredError;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Stores what users ask for in the pipeline record, where the running job or the next one finds it.
 * This does not take the pipeline over, and tries again if a run writes the record at the same
 * moment.
 */
public final class RecordRequests {
  private static final int ATTEMPTS = 20;

  private RecordRequests() {}

  /**
   * Asks for new copies. A table that has failed gets its copy without waiting for its next
   * attempt.
   */
  public static void recopy(Sink sink, Map<TableName, RecopyRequest> requests) {
    edit(
        sink,
        record -> {
          Map<String, RecopyRequest> all = new TreeMap<>(record.recopies());
          requests.forEach((target, request) -> all.put(target.toString(), request));
          return record.withRecopies(all).withRetries(union(record.retries(), requests.keySet()));
        });
  }

  /** Has the targets stand still until they are unpaused. */
  public static void pause(Sink sink, Collection<TableName> targets) {
    edit(sink, record -> record.withPaused(union(record.paused(), targets)));
  }

  public static void unpause(Sink sink, Collection<TableName> targets) {
    edit(
        sink,
        record -> {
          Set<String> paused = new HashSet<>(record.paused());
          targets.forEach(target -> paused.remove(target.toString()));
          return record.withPaused(paused);
        });
  }

  /** Has the targets try again now, if they have failed. */
  public static void retry(Sink sink, Collection<TableName> targets) {
    edit(sink, record -> record.withRetries(union(record.retries(), targets)));
  }

  /** Stores the error with which a run ends, unless that run does not own the pipeline. */
  static void runEnded(Sink sink, String runId, CodedEvent error) {
    PipelineRecord.RunError ended =
        new PipelineRecord.RunError(runId, Instant.now(), StoredError.of(error));
    edit(sink, record -> record.owner().equals(runId) ? record.withLastError(ended) : record);
  }

  private static void edit(Sink sink, UnaryOperator<PipelineRecord> change) {
    Failsafe.with(RetryPolicies.on(SinkCodes.MOVED, ATTEMPTS).build())
        .run(
            () -> {
              PipelineRecord found = sink.record().orElse(null);
              PipelineRecord current = Objects.requireNonNullElse(found, PipelineRecord.UNOWNED);
              PipelineRecord changed = change.apply(current);
              if (!changed.equals(current)) {
                sink.replaceRecord(
                    found,
                    changed.next(current.owner(), current.formerOwners(), current.heartbeat()));
              }
            });
  }

  private static Set<String> union(Set<String> names, Collection<TableName> targets) {
    return Stream.concat(names.stream(), targets.stream().map(TableName::toString))
        .collect(Collectors.toSet());
  }
}
