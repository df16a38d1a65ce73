package io.urutau.cli;

import io.urutau.state.PipelineRecord;
import io.urutau.verify.HeartbeatCheck;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Puts what the pipeline record says into the words that several commands print. */
final class RecordPhrases {
  private RecordPhrases() {}

  /**
   * Returns a phrase such as "failed since 2025-03-01T08:00:00Z (2h5m), holding 1.5 GiB of log".
   */
  static String phase(String phase, @Nullable Instant since, long heldBytes) {
    return phase
        + (since == null ? "" : " since %s (%s)".formatted(time(since), HumanUnits.since(since)))
        + (heldBytes == 0 ? "" : ", holding " + HumanUnits.bytes(heldBytes) + " of log");
  }

  static String runEnded(PipelineRecord.RunError ended) {
    return "run %s ended with an error at %s (%s ago)"
        .formatted(ended.run(), time(ended.at()), HumanUnits.since(ended.at()));
  }

  /** Says which run will carry out a request that was just stored. */
  static String whoWillAct(@Nullable PipelineRecord record) {
    return record != null && HeartbeatCheck.isFresh(record)
        ? "Run %s, whose last heartbeat was %s ago, will do it. If that run has ended, the next one will."
            .formatted(record.owner(), HumanUnits.since(record.heartbeat()))
        : "No run is alive, so the next one will do it.";
  }

  private static Instant time(Instant exact) {
    return exact.truncatedTo(ChronoUnit.SECONDS);
  }
}
