package io.urutau.verify;

import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.state.CopyState;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import org.jspecify.annotations.Nullable;

/**
 * The phase that one target is in, such as copying or mirrored, according to its stored state and
 * the pipeline record.
 *
 * @param reason a phrase for the user; empty if the target is mirrored
 * @param stored null if the target has no stored state
 */
public record TargetCondition(TargetPhase phase, String reason, @Nullable StoredTable stored) {

  public enum TargetPhase {
    NOT_STARTED("not started"),
    /** The target was rolled back, or written by someone else. */
    EXTERNALLY_MODIFIED("disturbed"),
    AWAITS_RECOPY("awaits a re-copy"),
    AWAITS_REPAIR("awaits a mend"),
    COPYING("copying"),
    REPAIRING("mending"),
    MIRRORED("mirrored");

    private final String label;

    TargetPhase(String label) {
      this.label = label;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  /**
   * Looks a target up. The record must have been read before this call, because tables are
   * committed before the record is updated.
   */
  public static TargetCondition of(TableRoute route, Sink sink, @Nullable PipelineRecord record) {
    TargetLookup found = sink.find(route);
    if (found instanceof TargetLookup.Managed managed) {
      return of(route, managed.stored(), null, record);
    }
    if (found instanceof TargetLookup.ExternallyModified externallyModified) {
      return of(
          route, externallyModified.stored(), externallyModified.refusal().getMessage(), record);
    }
    String reason =
        found instanceof TargetLookup.Unmanaged
            ? "the target is not this pipeline's yet"
            : "it has not been copied yet";
    return new TargetCondition(TargetPhase.NOT_STARTED, reason, null);
  }

  private static TargetCondition of(
      TableRoute route,
      StoredTable stored,
      @Nullable String externalChange,
      @Nullable PipelineRecord record) {
    TableState state = stored.state();
    RecopyRequest request =
        record == null ? null : record.recopies().get(route.target().toString());
    PipelineRecord.RecordedTable mark = PipelineRecord.recordedTable(record, route);
    if (request != null && (request.asked() || externalChange == null)) {
      TargetPhase phase = request.repair() ? TargetPhase.AWAITS_REPAIR : TargetPhase.AWAITS_RECOPY;
      return awaiting(phase, request.reason(), stored);
    }
    if (externalChange != null) {
      return new TargetCondition(TargetPhase.EXTERNALLY_MODIFIED, externalChange, stored);
    }
    DetachedTable.HeldPosition held = RecordedPhase.of(route, record).held();
    if ((mark != null && state.sequence() < mark.sequence())
        || (held != null && state.sequence() < held.sequence())) {
      return new TargetCondition(
          TargetPhase.EXTERNALLY_MODIFIED, "an older version of the table was restored", stored);
    }
    CopyState copy = state.copy();
    if (copy != null) {
      return copy.repair()
          ? new TargetCondition(TargetPhase.REPAIRING, "it is being repaired", stored)
          : new TargetCondition(TargetPhase.COPYING, "it is being copied", stored);
    }
    if (!state.followed().declaration().equals(route.declaration())) {
      return awaiting(TargetPhase.AWAITS_RECOPY, "the spec now asks for other contents", stored);
    }
    TableContents.RepairReason repairReason = state.followed().repairReason();
    return repairReason != null
        ? awaiting(TargetPhase.AWAITS_REPAIR, repairReason.reason(), stored)
        : new TargetCondition(TargetPhase.MIRRORED, "", stored);
  }

  private static TargetCondition awaiting(TargetPhase phase, String why, StoredTable stored) {
    return new TargetCondition(phase, "it " + phase + ": " + why, stored);
  }
}
