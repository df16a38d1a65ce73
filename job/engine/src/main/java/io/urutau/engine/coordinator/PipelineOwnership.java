package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Claims the pipeline for this run, and makes the run's writes to the pipeline record. Each write
 * is a compare-and-set, so the run finds out when a newer one has taken over.
 */
final class PipelineOwnership {
  private static final Log LOG = Log.of(PipelineOwnership.class);
  private static final int FORMER_OWNERS_KEPT = 100;

  private final String runId;
  private final Sink sink;

  /** The requests for new copies that this run has made, and that its next write will store. */
  private final Map<String, RecopyRequest> unsavedRequests = new HashMap<>();

  private @Nullable PipelineRecord record;

  PipelineOwnership(String runId, Sink sink) {
    this.runId = runId;
    this.sink = sink;
  }

  /**
   * Takes the pipeline over, or confirms that this run still owns it. A run that another has
   * displaced fails with {@link EngineCodes#DISPLACED}.
   */
  void claim() {
    PipelineRecord found = sink.record().orElse(null);
    if (found != null && found.owner().equals(runId)) {
      record = found;
      return;
    }
    if (found != null && (record != null || found.formerOwners().contains(runId))) {
      throw EngineCodes.DISPLACED.error(found.owner(), runId);
    }
    try {
      replace(
          found,
          found == null
              ? PipelineRecord.UNOWNED.next(runId, List.of(), Instant.now())
              : takenOver(found));
    } catch (UrutauException e) {
      // The first write is part of the start. There, an unreachable server stops the run.
      throw record == null && !e.is(SinkCodes.MOVED) ? e.asStop() : e;
    }
  }

  /**
   * Returns the record as this run last saw it, together with the requests that it has not stored
   * yet.
   */
  PipelineRecord record() {
    PipelineRecord stored = Objects.requireNonNull(record);
    Map<String, RecopyRequest> recopies = new TreeMap<>(stored.recopies());
    unsavedRequests.forEach(
        (target, request) -> recopies.merge(target, request, PipelineOwnership::stronger));
    return stored.withRecopies(recopies);
  }

  /**
   * Asks for a new copy of the target. The next write stores the request, so the record never lets
   * go of the table's position without it.
   */
  void requestRecopy(TableName target, RecopyRequest request) {
    unsavedRequests.merge(target.toString(), request, PipelineOwnership::stronger);
  }

  /**
   * Writes the record with a fresh heartbeat. {@code change} is called again if a user's command
   * has written the record meanwhile.
   */
  void update(UnaryOperator<PipelineRecord> change) {
    try {
      write(change.apply(record()));
    } catch (UrutauException e) {
      if (!e.is(SinkCodes.MOVED)) {
        throw e;
      }
      // Another run has claimed the pipeline, or a user has added a request, or one of our own
      // writes succeeded although it seemed to fail. Only in the first case does claim() throw.
      claim();
      write(change.apply(record()));
    }
  }

  /**
   * Chooses between two requests for one target. A user's request wins over an automatic one, and
   * an automatic full copy wins over an automatic repair.
   */
  private static RecopyRequest stronger(RecopyRequest old, RecopyRequest next) {
    return !old.asked() && (next.asked() || (old.repair() && !next.repair())) ? next : old;
  }

  private void write(PipelineRecord next) {
    replace(record, next.next(runId, next.formerOwners(), Instant.now()));
    unsavedRequests.clear();
  }

  private PipelineRecord takenOver(PipelineRecord found) {
    LOG.debug("taking over from run {}, last heard of at {}", found.owner(), found.heartbeat());
    List<String> formerOwners =
        Stream.concat(Stream.of(found.owner()), found.formerOwners().stream())
            .limit(FORMER_OWNERS_KEPT)
            .toList();
    PipelineRecord.RunError error = found.lastError();
    return found
        .next(runId, formerOwners, Instant.now())
        .withLastError(error != null && error.run().equals(found.owner()) ? error : null);
  }

  private void replace(@Nullable PipelineRecord expected, PipelineRecord next) {
    sink.replaceRecord(expected, next);
    record = next;
  }
}
