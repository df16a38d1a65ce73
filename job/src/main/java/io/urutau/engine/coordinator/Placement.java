package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.event.UrutauException;
import io.urutau.plan.Policies;
import io.urutau.plan.Route;
import io.urutau.sink.Found;
import io.urutau.sink.StoredTable;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.state.Contents;
import io.urutau.state.PipelineRecord;
import io.urutau.state.Recopy;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decides how each table starts, from what the destination holds and what the spec asks for. */
final class Placement {
  private final Source source;
  private final @Nullable PipelineRecord record;
  private final Map<String, Recopy> requests;

  Placement(Source source, @Nullable PipelineRecord record) {
    this.source = source;
    this.record = record;
    this.requests = record == null ? Map.of() : record.recopies();
  }

  /** {@code present} says whether the source has the table. */
  Start of(Route route, Found found, boolean present) {
    Recopy request = requests.get(route.target().toString());
    boolean asked = request != null && request.asked();
    if (found instanceof Found.Ours ours) {
      return ofOurs(route, ours.stored(), request, present);
    }
    if (found instanceof Found.Disturbed disturbed) {
      if (present && !asked) {
        throw disturbed.refusal();
      }
      return present
          ? new Start.Fresh(route, disturbed.stored().state(), request)
          : new Start.Gone(route);
    }
    if (found instanceof Found.Foreign foreign) {
      return ofForeign(route, foreign, asked ? request : null);
    }
    Policies policies = route.policies();
    return switch (asked ? Policies.Bootstrap.SNAPSHOT : policies.bootstrap()) {
      case SNAPSHOT, ADOPT_VERIFY -> new Start.Fresh(route, null, null);
      case NONE, ADOPT -> new Start.Adopt(route, List.of(), parse(policies.startAt()), false, null);
    };
  }

  boolean isRecorded(Route route) {
    return PipelineRecord.mark(record, route) != null
        || requests.containsKey(route.target().toString());
  }

  private Start ofForeign(Route route, Found.Foreign table, @Nullable Recopy asked) {
    Policies.Bootstrap bootstrap = route.policies().bootstrap();
    String startAt = route.policies().startAt();
    boolean adopts =
        bootstrap == Policies.Bootstrap.ADOPT || bootstrap == Policies.Bootstrap.ADOPT_VERIFY;
    boolean resumable = table.position() != null && (table.copied() || !source.hasTables());
    if (!adopts && table.position() == null) {
      throw table.refusal();
    }
    Recopy copy = asked;
    if (copy == null && bootstrap == Policies.Bootstrap.ADOPT_VERIFY) {
      copy = new Recopy("its rows are adopted, and are to be verified", true, true);
    } else if (copy == null && !adopts && !resumable) {
      copy = new Recopy("its first copy was not finished", true, false);
    } else if (copy == null && resumable && startAt == null && !route.polled()) {
      copy = gapAfter(route, source.parse(Objects.requireNonNull(table.position())));
    }
    if (copy == null && route.polled() && table.position() != null) {
      copy = new Recopy("the position that it was left at is not one of a poll", true, true);
    }
    if (copy != null) {
      return new Start.Adopt(
          route, table.columns(), source.hasTables() ? null : parse(table.position()), false, copy);
    }
    String from = startAt == null && resumable ? table.position() : startAt;
    return new Start.Adopt(route, table.columns(), parse(from), !adopts, null);
  }

  /**
   * The Go Urutau lets the log move past an idle table. That cannot be told from a log that was
   * lost, so such a table is compared with its source.
   */
  private @Nullable Recopy gapAfter(Route route, Position position) {
    try {
      source.checkResume(position, List.of());
      return null;
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      if (!route.keyed() || !route.policies().autoRecopy()) {
        throw EngineCodes.TAKEOVER_GAP.error(route.target(), position.label()).because(e);
      }
      return new Recopy("the log no longer reaches back to its position", true, true);
    }
  }

  private Start ofOurs(Route route, StoredTable stored, @Nullable Recopy request, boolean present) {
    TableState state = stored.state();
    Contents contents = state.followed();
    PipelineRecord.Mark mark = PipelineRecord.mark(record, route);
    boolean asked = request != null && request.asked();
    if (request != null
        && request.mend()
        && !source.hasTables()
        && !contents.declaration().equals(route.declaration())) {
      throw Recopies.refused(
          route, "the spec has changed what it holds, so that its rows cannot be kept");
    }
    if (asked) {
      return present ? new Start.Fresh(route, state, request) : new Start.Gone(route);
    }
    if (state.copy() != null && !source.hasTables()) {
      return new Start.Fresh(
          route,
          state,
          state.shown() == null ? null : new Recopy("its new start was interrupted", true, false));
    }
    if (mark != null && state.sequence() < mark.sequence()) {
      throw EngineCodes.BEHIND_RECORD.error(route.target(), state.sequence(), mark.sequence());
    }
    Position from = source.parse(contents.position().token());
    PipelineRecord.Progress progress = record == null ? null : record.progress();
    Position recorded =
        progress == null ? from : source.parse(progress.position().token()).only(route.source());
    Recopy why = request;
    if (!contents.declaration().equals(route.declaration())) {
      why =
          because(
              "it holds \"%s\" and the spec asks for \"%s\""
                  .formatted(contents.declaration(), route.declaration()));
    } else if (why == null
        && mark == null
        && !from.covers(recorded)
        && route.keyed()
        && route.policies().autoRecopy()) {
      // Any other such table goes on only if the source's log turns out to have its changes.
      why = new Recopy("the pipeline has gone on without it", false, true);
    } else if (why == null
        && state.copy() != null
        && (!route.keyed() || source.failedOverSince(from))) {
      why = because("its copy was interrupted");
    }
    if (!present) {
      boolean lastChangesUnread = why == null && mark != null && state.copy() == null;
      return lastChangesUnread
          ? new Start.Resume(route, stored, from.latest(recorded))
          : new Start.Gone(route);
    }
    if (why == null) {
      return new Start.Resume(route, stored, mark == null ? from : from.latest(recorded));
    }
    // A repair rewrites only rows that differ, so it runs even with recopy: manual.
    return why.mend() ? new Start.Fresh(route, state, why) : copyAgain(route, state, why);
  }

  /** A copy that was allowed to begin may begin again. Any other needs leave to replace rows. */
  private Start copyAgain(Route route, TableState state, Recopy why) {
    Contents shown = state.shown();
    if (shown != null && state.copy() == null) {
      if (!source.hasTables()) {
        throw Recopies.refused(route, why.reason());
      }
      if (shown.schema().key().isEmpty()) {
        throw EngineCodes.RECOPY_NEEDED.error(
            route.target(),
            why.reason(),
            "that replaces an append table's history by the present rows");
      }
      if (!route.policies().autoRecopy()) {
        throw EngineCodes.RECOPY_NEEDED.error(route.target(), why.reason(), "its recopy is manual");
      }
    }
    return new Start.Fresh(route, state, shown == null ? null : why);
  }

  private static Recopy because(String reason) {
    return new Recopy(reason, false, false);
  }

  private @Nullable Position parse(@Nullable String position) {
    return position == null ? null : source.parse(position);
  }
}
