package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.event.UrutauException;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This run's hold on the pipeline record. */
final class Ownership {
  private static final Logger LOG = LoggerFactory.getLogger(Ownership.class);
  private static final int FORMER_OWNERS_KEPT = 100;

  private final String runId;
  private final Sink sink;
  private @Nullable PipelineRecord record;

  Ownership(String runId, Sink sink) {
    this.runId = runId;
    this.sink = sink;
  }

  /** Takes the pipeline over, or finds that this run still has it. A displaced run never does. */
  PipelineRecord claim() {
    PipelineRecord found = sink.record().orElse(null);
    if (found == null) {
      return replace(null, new PipelineRecord(1, runId, List.of(), Instant.now(), null));
    }
    if (found.owner().equals(runId)) {
      record = found;
      return found;
    }
    if (record != null || found.formerOwners().contains(runId)) {
      throw EngineCodes.DISPLACED.error(found.owner(), runId);
    }
    LOG.debug("taking over from run {}, last heard of at {}", found.owner(), found.heartbeat());
    List<String> formerOwners =
        Stream.concat(Stream.of(found.owner()), found.formerOwners().stream())
            .limit(FORMER_OWNERS_KEPT)
            .toList();
    return replace(
        found,
        new PipelineRecord(
            found.sequence() + 1, runId, formerOwners, Instant.now(), found.progress()));
  }

  /** Writes a heartbeat, with new progress if there is any. */
  void beat(PipelineRecord.@Nullable Progress progress) {
    PipelineRecord last = Objects.requireNonNull(record);
    try {
      beat(last, progress);
    } catch (UrutauException e) {
      if (!e.is(SinkCodes.MOVED)) {
        throw e;
      }
      // Either another run has claimed it, or a heartbeat that seemed to fail did land.
      beat(claim(), progress);
    }
  }

  private void beat(PipelineRecord last, PipelineRecord.@Nullable Progress progress) {
    replace(
        last,
        new PipelineRecord(
            last.sequence() + 1,
            runId,
            last.formerOwners(),
            Instant.now(),
            progress != null ? progress : last.progress()));
  }

  private PipelineRecord replace(@Nullable PipelineRecord expected, PipelineRecord next) {
    sink.replaceRecord(expected, next);
    record = next;
    return next;
  }
}
