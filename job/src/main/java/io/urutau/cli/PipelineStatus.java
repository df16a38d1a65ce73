package io.urutau.cli;

import io.urutau.engine.InstalledDrivers;
import io.urutau.engine.Run;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.state.Copy;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the destination says of a pipeline. The owner and heartbeat are null before its first run.
 */
record PipelineStatus(
    String pipeline, @Nullable String owner, @Nullable Instant heartbeat, List<Table> tables) {

  /**
   * One target.
   *
   * @param chunks finished and planned, while it is being copied
   * @param position through which it is known to be complete
   * @param lagSeconds how long ago the source stood at the pipeline record's position
   */
  record Table(
      String source,
      String target,
      String state,
      @Nullable String chunks,
      @Nullable String position,
      @Nullable Long lagSeconds,
      long rows,
      long files) {}

  static PipelineStatus read(Plan plan) {
    try (Sink sink = InstalledDrivers.sink(plan, Run.defaultScratch())) {
      Optional<PipelineRecord> record = sink.record();
      PipelineRecord.Progress progress = record.map(PipelineRecord::progress).orElse(null);
      return new PipelineStatus(
          plan.pipeline(),
          record.map(PipelineRecord::owner).orElse(null),
          record.map(PipelineRecord::heartbeat).orElse(null),
          plan.routes().stream().map(route -> table(sink, route, progress)).toList());
    }
  }

  private static Table table(Sink sink, Route route, PipelineRecord.@Nullable Progress progress) {
    String source = route.source().toString();
    String target = route.target().toString();
    TableState state = sink.inspect(route).map(StoredTable::state).orElse(null);
    if (state == null) {
      return new Table(source, target, "not started", null, null, null, 0, 0);
    }
    String position = state.shown() == null ? null : state.shown().position().label();
    Long lag = null;
    PipelineRecord.Mark mark = progress == null ? null : progress.tables().get(target);
    if (progress != null && mark != null && mark.snapshot() != null) {
      lag = Math.max(0, Duration.between(progress.asOf(), Instant.now()).toSeconds());
      position = mark.sequence() == state.sequence() ? progress.position().label() : position;
    }
    Copy copy = state.copy();
    String chunks =
        copy == null || copy.plan() == null
            ? null
            : copy.finishedChunks().cardinality() + "/" + copy.plan().chunks();
    Sink.Size size = sink.size(route);
    String phase = copy == null ? "mirrored" : "copying";
    return new Table(source, target, phase, chunks, position, lag, size.rows(), size.files());
  }
}
