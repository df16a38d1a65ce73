package io.urutau.verify;

import io.urutau.plan.TableRoute;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the pipeline record says about one table's life, together with the pauses that users have
 * asked for and that no run has seen yet.
 *
 * @param phase null if the record does not know the table
 * @param since when the table entered its phase; null if no run has recorded that
 * @param error the table's last error, until it is streaming again
 * @param held the table's own position, if it is not at the pipeline's and needs the log
 * @param pauseRequested whether a user has paused it, which is remembered while its source is gone
 */
public record RecordedPhase(
    @Nullable TablePhase phase,
    @Nullable Instant since,
    @Nullable StoredError error,
    DetachedTable.@Nullable HeldPosition held,
    boolean pauseRequested) {

  public static RecordedPhase of(TableRoute route, @Nullable PipelineRecord record) {
    boolean paused = record != null && record.paused().contains(route.target().toString());
    DetachedTable detached = PipelineRecord.detachedTable(record, route);
    if (detached == null) {
      TablePhase unpaused =
          PipelineRecord.recordedTable(record, route) == null ? null : TablePhase.STREAMING;
      return new RecordedPhase(paused ? TablePhase.PAUSED : unpaused, null, null, null, paused);
    }
    TablePhase phase = detached.phase();
    if (paused && phase != TablePhase.SOURCE_DROPPED) {
      phase = TablePhase.PAUSED;
    } else if (phase == TablePhase.PAUSED) {
      phase = TablePhase.CATCHING_UP;
    }
    return new RecordedPhase(
        phase,
        phase == detached.phase() ? detached.since() : null,
        detached.error(),
        detached.held(),
        paused);
  }

  /** Whether the table takes no changes, because it is paused, has failed or has no source. */
  public boolean standsStill() {
    return phase == TablePhase.PAUSED
        || phase == TablePhase.FAILED
        || phase == TablePhase.SOURCE_DROPPED;
  }

  /** How much log the source keeps only for this table, as a run last measured it. */
  public long heldBytes() {
    return held == null ? 0 : held.bytes();
  }
}
