package io.urutau.engine.coordinator;

import io.urutau.engine.PipelineRun;
import io.urutau.engine.input.SourceFactory;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.error.UrutauException;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Looks at what a start would do, on connections of its own and without claiming the pipeline. */
public final class StartupPreflight {
  private StartupPreflight() {}

  /** A plan, and the pipeline record that it was made from. */
  record InspectedStart(StartupPlan plan, @Nullable PipelineRecord record) {}

  /**
   * Throws any error that is to keep the run from starting. This is called before the run claims
   * the pipeline, so that a run that cannot work does not displace one that does.
   */
  public static void check(PipelineRun run) {
    InspectedStart start = inspect(run);
    start
        .plan()
        .refusals()
        .forEach(
            (route, refusal) -> {
              if (refusesStart(run.plan(), start, route, refusal)) {
                throw refusal;
              }
            });
    if (run.plan().onTableError() == PipelinePlan.OnTableError.STOP) {
      for (UrutauException clash : start.plan().tables().clashes().values()) {
        throw clash;
      }
    }
  }

  /**
   * Whether one table's error keeps the whole run from starting. With {@code onTableError: isolate}
   * only a mistake in the spec does: a named table that is wrong at its first start, or right after
   * its entry was edited. So does a first start at which no table works.
   */
  static boolean refusesStart(
      PipelinePlan spec, InspectedStart start, TableRoute route, UrutauException refusal) {
    PipelineRecord record = start.record();
    boolean known =
        PipelineRecord.recordedTable(record, route) != null
            || PipelineRecord.detachedTable(record, route) != null;
    if (refusal.retryable()) {
      return refusal.concernsPipeline() && record == null;
    }
    if (record != null && record.paused().contains(route.target().toString())) {
      return false;
    }
    if (spec.onTableError() == PipelinePlan.OnTableError.STOP
        || refusal.is(TransformCodes.NO_MATCH_HAS)
        || (record == null
            && (start.plan().starts().isEmpty()
                || refusal.is(TransformCodes.EXCLUDED_IN_OTHER_CASE)))) {
      return true;
    }
    TableState found = start.plan().foundState(route);
    return spec.routes().contains(route)
        && start.plan().blamesSpec(refusal)
        && (found == null ? !known : !found.followed().declaration().equals(route.declaration()));
  }

  static InspectedStart inspect(PipelineRun run) {
    try (Sink sink = run.openSink();
        Source source = SourceFactory.open(run)) {
      PipelineRecord record = sink.record().orElse(null);
      StartupPlan plan =
          new StartupPlan(
              run.plan(),
              MatchedTables.of(run.plan(), source, sink, record),
              record,
              new WildcardColumnCheck(run.plan(), source),
              source,
              sink);
      try {
        plan.checkLog();
      } catch (UrutauException e) {
        // If the record has changed, a live run has moved the log on since we read it. The check is
        // repeated after that run is displaced.
        if (Objects.equals(record, sink.record().orElse(null))) {
          throw e;
        }
      }
      return new InspectedStart(plan, record);
    }
  }
}
