package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.event.UrutauException;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.source.FollowedTable;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a start finds in the source and the destination. Taking one changes nothing. */
public final class Survey {
  private final Plan plan;
  private final Source source;
  private final List<Target> targets = new ArrayList<>();

  /**
   * One table.
   *
   * @param stored null if the target has no state
   * @param from the position through which it is complete; null if it is to be copied from the
   *     start
   * @param sequence the highest that any commit to it is known to have had
   */
  record Target(
      Route route, @Nullable StoredTable stored, @Nullable Position from, long sequence) {}

  /** The record must have been read before, since tables move before the record does. */
  Survey(
      Plan plan,
      Source source,
      Sink sink,
      @Nullable PipelineRecord record,
      Set<TableName> restart) {
    this.plan = plan;
    this.source = source;
    List<TableSchema> schemas = source.check(plan.routes());
    PipelineRecord.Progress progress = record == null ? null : record.progress();
    for (int table = 0; table < schemas.size(); table++) {
      Route route = plan.routes().get(table);
      StoredTable stored = sink.inspect(route).orElse(null);
      Target target = place(route, stored, progress, restart.contains(route.target()));
      if (target.from() == null) {
        checkKey(route, schemas.get(table));
        sink.check(route, schemas.get(table));
      }
      targets.add(target);
    }
  }

  /** Finds whatever would stop a run at its start, so that a bad one displaces no good one. */
  public static void preflight(Run run) {
    try (Sink sink = run.openSink()) {
      PipelineRecord record = sink.record().orElse(null);
      Survey survey = new Survey(run.plan(), run.openSource(), sink, record, Set.of());
      try {
        survey.checkLog();
      } catch (UrutauException e) {
        // A run that is still alive moves the log on. This is checked again once it is displaced.
        if (Objects.equals(record, sink.record().orElse(null))) {
          throw e;
        }
      }
    }
  }

  List<Target> targets() {
    return targets;
  }

  /** Checks that the log reaches back to each table that goes on; false if there is none. */
  boolean checkLog() {
    List<FollowedTable> followed = new ArrayList<>();
    for (Target target : targets) {
      if (target.stored() != null && target.from() != null) {
        followed.add(new FollowedTable(target.stored().state().followed().source(), target.from()));
      }
    }
    followed.stream()
        .map(FollowedTable::position)
        .reduce(Position::earliest)
        .ifPresent(from -> source.checkResume(from, followed));
    return !followed.isEmpty();
  }

  /** The part of the spec that decides what a table's rows are. */
  String declaration(Route route) {
    String mode = route.keyed() ? "upsert by " + route.primaryKey() : "append";
    return plan.source().kind() + " " + route.source() + ", " + mode;
  }

  private Target place(
      Route route,
      @Nullable StoredTable stored,
      PipelineRecord.@Nullable Progress progress,
      boolean restart) {
    PipelineRecord.Mark mark =
        progress == null ? null : progress.tables().get(route.target().toString());
    long recorded = mark == null ? 0 : mark.sequence();
    if (stored == null) {
      return new Target(route, null, null, recorded);
    }
    TableState state = stored.state();
    if (state.sequence() < recorded) {
      throw EngineCodes.BEHIND_RECORD.error(route.target(), state.sequence(), recorded);
    }
    boolean sameDeclaration = state.followed().declaration().equals(declaration(route));
    if (state.copy() != null && (restart || !route.keyed() || !sameDeclaration)) {
      return new Target(route, stored, null, state.sequence());
    }
    if (!sameDeclaration) {
      throw EngineCodes.DECLARATION_CHANGED.error(
          route.target(), state.followed().declaration(), declaration(route));
    }
    Position from = source.parse(state.followed().position().token());
    if (progress != null && mark != null) {
      from = from.latest(source.parse(progress.position().token()));
    }
    return new Target(route, stored, from, state.sequence());
  }

  private static void checkKey(Route route, TableSchema schema) {
    for (Column column : schema.keyColumns()) {
      switch (column.type().kind()) {
        case FLOAT, DOUBLE, LIST ->
            throw EngineCodes.KEY_TYPE.error(column.name(), route.source(), column.type());
        default -> {}
      }
    }
  }
}
