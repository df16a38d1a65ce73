package io.urutau.cli;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import io.urutau.verify.TargetCondition;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides which tables the commands about maintenance leave out, when no table is named. */
final class MaintainedTables {
  private MaintainedTables() {}

  /**
   * Says why a table is left out, as the rest of a sentence that begins with its name. The record
   * also lists tables that failed at their first start, and their targets may be someone else's.
   */
  static Optional<String> whyLeftOut(
      PipelinePlan plan, Sink sink, TableRoute route, @Nullable PipelineRecord record) {
    DetachedTable detached = PipelineRecord.detachedTable(record, route);
    if (detached == null || detached.held() != null) {
      return Optional.empty();
    }
    if (detached.phase() == TablePhase.SOURCE_DROPPED && !plan.routes().contains(route)) {
      return Optional.of("has no source table any more");
    }
    return TargetCondition.of(route, sink, record).stored() == null
        ? Optional.of("has not been written by this pipeline yet")
        : Optional.empty();
  }
}
