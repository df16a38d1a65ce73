package io.urutau.cli;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.state.CopyState;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import io.urutau.verify.RecordedPhase;
import io.urutau.verify.TargetCondition;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The state of one target. The components' names are the keys of {@code status --json}.
 *
 * @param reason why the table is externally modified, or waits for a new copy or a repair
 * @param chunks "finished/planned", while the table is being copied
 * @param position the log position through which the table is known to be complete
 * @param lagSeconds how long ago the source was at that position
 * @param rows null if the target cannot be read, and so is {@code files}
 * @param suspendedSince when the table's maintenance was suspended, if it is
 * @param since when the table was paused, failed, began to catch up or lost its source
 * @param error the table's last error, until it is streaming again
 * @param heldLogBytes how much log the source keeps only for this table
 * @param unreadable why this command could not read the target
 */
record TableStatus(
    String source,
    String target,
    String state,
    @Nullable String reason,
    @Nullable String chunks,
    @Nullable String position,
    @Nullable Long lagSeconds,
    @Nullable Long rows,
    @Nullable Long files,
    @Nullable String suspendedSince,
    @Nullable Instant since,
    @Nullable StoredError error,
    long heldLogBytes,
    @Nullable StoredError unreadable) {

  /** Looks the target up. The record must have been read before this call. */
  static TableStatus read(Sink sink, TableRoute route, @Nullable PipelineRecord record) {
    RecordedPhase recorded = RecordedPhase.of(route, record);
    TargetCondition condition = TargetCondition.of(route, sink, record);
    StoredTable stored = condition.stored();
    String reason =
        switch (condition.phase()) {
          case EXTERNALLY_MODIFIED, AWAITS_RECOPY, AWAITS_REPAIR -> condition.reason();
          case NOT_STARTED, COPYING, REPAIRING, MIRRORED -> null;
        };
    Sink.TableSize size = stored == null ? new Sink.TableSize(0, 0, 0) : sink.size(route);
    TableState state =
        stored == null || condition.phase() == TargetCondition.TargetPhase.EXTERNALLY_MODIFIED
            ? null
            : stored.state();
    DetachedTable.HeldPosition complete = completeThrough(route, state, record);
    boolean behind =
        condition.phase() == TargetCondition.TargetPhase.MIRRORED
            && (recorded.phase() == TablePhase.CATCHING_UP
                || recorded.phase() == TablePhase.COPYING);
    Instant dropped = stored == null || recorded.standsStill() ? null : stored.sourceDropped();
    Object phase =
        dropped != null
            ? TablePhase.SOURCE_DROPPED
            : recorded.standsStill()
                ? recorded.phase()
                : behind ? TablePhase.CATCHING_UP : condition.phase();
    return new TableStatus(
        route.source().toString(),
        route.target().toString(),
        String.valueOf(phase),
        reason,
        state == null ? null : chunks(state.copy()),
        state == null ? null : position(state, complete),
        complete == null
            ? null
            : Math.max(0, Duration.between(complete.asOf(), Instant.now()).toSeconds()),
        size.rows(),
        size.files(),
        stored == null ? null : sink.maintenanceSuspendedSince(route).orElse(null),
        phase == recorded.phase() ? recorded.since() : dropped,
        recorded.error(),
        recorded.heldBytes(),
        null);
  }

  /** Returns what the pipeline record alone says about a target that cannot be read. */
  static TableStatus unreadable(
      TableRoute route, @Nullable PipelineRecord record, UrutauException failure) {
    RecordedPhase recorded = RecordedPhase.of(route, record);
    return new TableStatus(
        route.source().toString(),
        route.target().toString(),
        recorded.standsStill() ? String.valueOf(recorded.phase()) : "unknown",
        null,
        null,
        null,
        null,
        null,
        null,
        null,
        recorded.standsStill() ? recorded.since() : null,
        recorded.error(),
        recorded.heldBytes(),
        StoredError.of(failure.event()));
  }

  /** Returns how far the record says that the published rows are complete, if it says so. */
  private static DetachedTable.@Nullable HeldPosition completeThrough(
      TableRoute route, @Nullable TableState state, @Nullable PipelineRecord record) {
    if (state == null || record == null) {
      return null;
    }
    PipelineRecord.RecordedProgress progress = record.progress();
    PipelineRecord.RecordedTable listed = PipelineRecord.recordedTable(record, route);
    if (progress != null && listed != null && listed.snapshot() != null) {
      return new DetachedTable.HeldPosition(
          progress.position(), listed.sequence(), progress.asOf(), 0);
    }
    // During a copy, the table's own position is that of the rows that readers do not see yet.
    return state.copy() == null ? RecordedPhase.of(route, record).held() : null;
  }

  private static @Nullable String position(
      TableState state, DetachedTable.@Nullable HeldPosition complete) {
    if (complete != null && complete.sequence() == state.sequence()) {
      return complete.position().label();
    }
    return state.published() == null ? null : state.published().position().label();
  }

  private static @Nullable String chunks(@Nullable CopyState copy) {
    return copy == null || copy.plan() == null
        ? null
        : copy.finishedChunks().cardinality() + "/" + copy.plan().chunks();
  }
}
