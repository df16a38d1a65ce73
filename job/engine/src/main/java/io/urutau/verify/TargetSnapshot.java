package io.urutau.verify;

import io.urutau.plan.TableRoute;
import io.urutau.sink.StoredTable;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableContents;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The published rows of a target, and the source position that they match.
 *
 * @param position the latest position at which the rows are known to equal the source's. An idle
 *     table gets no commits, so this is often the position that the pipeline record has for it
 */
record TargetSnapshot(TableRoute route, StoredTable stored, LogPosition position) {

  /** The record must have been read before the table's stored state. */
  static TargetSnapshot of(
      TableRoute route, StoredTable stored, @Nullable PipelineRecord record, Source source) {
    LogPosition position = source.log().parse(stored.state().followed().position().token());
    PipelineRecord.RecordedTable mark = PipelineRecord.recordedTable(record, route);
    if (mark != null && mark.snapshot() != null) {
      position = position.latest(recorded(record, source).orElseThrow().only(route.source()));
    }
    DetachedTable.HeldPosition held = RecordedPhase.of(route, record).held();
    if (held != null) {
      position = position.latest(source.log().parse(held.position().token()).only(route.source()));
    }
    return new TargetSnapshot(route, stored, position);
  }

  /** The pipeline record's position. The source keeps earlier log only for detached tables. */
  static Optional<LogPosition> recorded(@Nullable PipelineRecord record, Source source) {
    return Optional.ofNullable(record)
        .map(PipelineRecord::progress)
        .map(progress -> source.log().parse(progress.position().token()));
  }

  TableContents contents() {
    return stored.state().followed();
  }
}
