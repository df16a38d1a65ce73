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

  static String runEnded(PipelineRecord.RunError ended, @Nullable String owner) {
    String run =
        ended.run().equals(owner) ? "run " + owner : "the previous run, " + ended.run() + ",";
    return "%s ended with an error at %s (%s ago)"
        .formatted(run, time(ended.at()), HumanUnits.since(ended.at()));
  }

  /** Whether the owning run has a recent heartbeat, and has not stored an error that ended it. */
  static boolean mayBeAlive(PipelineRecord record) {
    PipelineRecord.RunError ended = record.lastError();
    return HeartbeatCheck.isFresh(record) && (ended == null || !ended.run().equals(record.owner()));
  }

  /** Says which run will carry out a request that was just stored. */
  static String whoWillAct(@Nullable PipelineRecord record) {
    return record != null && mayBeAlive(record)
        ? "Run %s, whose last heartbeat was %s ago, will do it. If that run has ended, the next one will."
            .formatted(record.owner(), HumanUnits.since(record.heartbeat()))
        : "No run is alive, so the next one will do it.";
  }

  private static Instant time(Instant exact) {
    return exact.truncatedTo(ChronoUnit.SECONDS);
  }
}
