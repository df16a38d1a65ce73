package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.deadletter.DeadLetterTable;
import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.UrutauException;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.source.ChangeLog;
import io.urutau.source.LogPosition;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a table resumes, is copied or repaired, is adopted, or cannot start. It goes by
 * the state in the destination and by what the spec asks for, and changes nothing.
 */
final class TableStartPlanner {
  private final ChangeLog log;
  private final InitialLoad load;
  private final @Nullable PipelineRecord record;
  private final Map<String, RecopyRequest> requests;

  TableStartPlanner(ChangeLog log, InitialLoad load, @Nullable PipelineRecord record) {
    this.log = log;
    this.load = load;
    this.record = record;
    this.requests = record == null ? Map.of() : record.recopies();
  }

  /**
   * Returns how the table starts, or throws the error that says why it cannot.
   *
   * @param found what the sink has under the target's name
   * @param present whether the source has the table
   */
  TableStart plan(TableRoute route, TargetLookup found, boolean present) {
    DeadLetterTable.refuseAsTarget(route, found);
    RecopyRequest request = requests.get(route.target().toString());
    boolean asked = request != null && request.asked();
    if (found instanceof TargetLookup.Managed managed) {
      if (managed.unproven()
          && request == null
          && present
          && load.isStaged()
          && WriteStrategy.of(route).mirrorsPresentRows()) {
        request =
            new RecopyRequest(
                "another tool rewrote its files, and the snapshots that would show how have expired",
                false,
                true);
      }
      return planManaged(route, managed.stored(), request, present);
    }
    if (found instanceof TargetLookup.ExternallyModified externallyModified) {
      if (present && !asked) {
        throw externallyModified.refusal();
      }
      return present
          ? new TableStart.NewCopy(route, externallyModified.stored().state(), request)
          : new TableStart.SourceGone(route, true);
    }
    if (found instanceof TargetLookup.Unmanaged unmanaged) {
      return planUnmanaged(route, unmanaged, asked ? request : null);
    }
    TablePolicies policies = route.policies();
    return switch (asked ? TablePolicies.Bootstrap.SNAPSHOT : policies.bootstrap()) {
      case SNAPSHOT, ADOPT_VERIFY -> new TableStart.NewCopy(route, null, null);
      case NONE, ADOPT ->
          new TableStart.Adopt(route, List.of(), parse(policies.startAt()), false, null);
    };
  }

  /** Plans a target that has rows or a position from the Go Urutau, but no state of ours. */
  private TableStart planUnmanaged(
      TableRoute route, TargetLookup.Unmanaged table, @Nullable RecopyRequest asked) {
    TablePolicies.Bootstrap bootstrap = route.policies().bootstrap();
    String startAt = route.policies().startAt();
    boolean adopts =
        bootstrap == TablePolicies.Bootstrap.ADOPT
            || bootstrap == TablePolicies.Bootstrap.ADOPT_VERIFY;
    boolean resumable = table.position() != null && (table.copied() || !load.isStaged());
    if (!adopts && table.position() == null) {
      throw table.refusal();
    }
    if (load.canSkipGaps() && resumable && startAt == null && asked == null) {
      // No repair can bring back what such a log has lost, so only a user may decide to go on. The
      // source's own error says what is missing.
      log.checkResume(
          log.parse(Objects.requireNonNull(table.position())).only(route.source()), List.of());
    }
    RecopyRequest copy = asked;
    if (copy == null && bootstrap == TablePolicies.Bootstrap.ADOPT_VERIFY) {
      copy = new RecopyRequest("its rows are adopted, and are to be verified", true, true);
    } else if (copy == null && !adopts && !resumable) {
      copy = new RecopyRequest("its first copy was not finished", true, false);
    } else if (copy == null
        && resumable
        && startAt == null
        && !route.polled()
        && !load.canSkipGaps()) {
      copy = gapAfter(route, log.parse(Objects.requireNonNull(table.position())));
    }
    if (copy == null && route.polled() && table.position() != null) {
      copy =
          new RecopyRequest(
              "a poll cannot resume from the position that it was left at", true, true);
    }
    if (copy != null) {
      return new TableStart.Adopt(
          route, table.columns(), load.isStaged() ? null : parse(table.position()), false, copy);
    }
    String from = startAt == null && resumable ? table.position() : startAt;
    return new TableStart.Adopt(route, table.columns(), parse(from), !adopts, null);
  }

  /**
   * Returns a request for a repair if the log no longer reaches back to the position, and otherwise
   * null. The Go Urutau lets the log move past an idle table, which looks the same as a log that
   * was lost.
   */
  private @Nullable RecopyRequest gapAfter(TableRoute route, LogPosition position) {
    try {
      log.checkResume(position, List.of());
      return null;
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      if (!WriteStrategy.of(route).mayRecopyUnasked()) {
        throw EngineCodes.TAKEOVER_GAP.error(route.target(), position.label()).because(e);
      }
      return new RecopyRequest("the log no longer reaches back to its position", true, true);
    }
  }

  /** Plans a target whose rows are the ones that its stored state describes. */
  private TableStart planManaged(
      TableRoute route, StoredTable stored, @Nullable RecopyRequest request, boolean present) {
    TableState state = stored.state();
    TableContents contents = state.followed();
    DetachedTable.HeldPosition recorded = recordedPosition(route);
    boolean asked = request != null && request.asked();
    if (request != null
        && request.repair()
        && load.canSkipGaps()
        && !contents.declaration().equals(route.declaration())) {
      checkCanReload(route, "the spec has changed what it holds, so that its rows cannot be kept");
    }
    if (asked) {
      return present
          ? new TableStart.NewCopy(route, state, request)
          : new TableStart.SourceGone(route, true);
    }
    if (state.copy() != null && !load.isStaged()) {
      return new TableStart.NewCopy(
          route,
          state,
          state.published() == null
              ? null
              : new RecopyRequest("its resync was interrupted", true, false));
    }
    if (recorded != null && state.sequence() < recorded.sequence()) {
      throw EngineCodes.BEHIND_RECORD.error(route.target(), state.sequence(), recorded.sequence());
    }
    LogPosition own = log.parse(contents.position().token());
    LogPosition from =
        recorded == null
            ? own
            : own.latest(log.parse(recorded.position().token()).only(route.source()));
    RecopyRequest why = request;
    if (!contents.declaration().equals(route.declaration())) {
      why =
          fullCopy(
              "it holds \"%s\" and the spec asks for \"%s\""
                  .formatted(contents.declaration(), route.declaration()));
    } else if (why == null
        && state.copy() != null
        && (WriteStrategy.of(route).copyMethod() == WriteStrategy.CopyMethod.CONSISTENT_SNAPSHOT
            || log.failedOverSince(own))) {
      why = fullCopy("its copy was interrupted");
    }
    if (!present) {
      boolean lastChangesUnread = why == null && recorded != null && state.copy() == null;
      return lastChangesUnread
          ? new TableStart.Resume(route, stored, from)
          : new TableStart.SourceGone(route, true);
    }
    if (why == null) {
      return new TableStart.Resume(route, stored, from);
    }
    // A repair rewrites only rows that differ, so it runs even with recopy: manual.
    return why.repair() ? new TableStart.NewCopy(route, state, why) : copyAgain(route, state, why);
  }

  /**
   * Plans a full copy that no user asked for. A copy that has already begun may always begin again.
   * Otherwise this throws if the published rows must not be replaced automatically.
   */
  private TableStart copyAgain(TableRoute route, TableState state, RecopyRequest why) {
    TableContents published = state.published();
    if (published != null && state.copy() == null) {
      checkCanReload(route, why.reason());
      if (!published.schema().hasKey()) {
        throw EngineCodes.RECOPY_NEEDED.error(
            route.target(),
            why.reason(),
            "a copy would replace the append table's history by the present rows");
      }
      if (!route.policies().autoRecopy()) {
        throw EngineCodes.RECOPY_NEEDED.error(
            route.target(), why.reason(), "it has recopy: manual");
      }
    }
    return new TableStart.NewCopy(route, state, published == null ? null : why);
  }

  /**
   * Plans a table that would resume, if the log still reached back to its position. A copy that was
   * under way begins again, and so does a table that a repair can bring up to date.
   */
  TableStart planAfterGap(TableStart.Resume start) {
    TableRoute route = start.route();
    TableState state = start.stored().state();
    String reason = "the log no longer reaches back to its position";
    if (state.copy() != null) {
      return copyAgain(route, state, new RecopyRequest(reason, false, state.copy().repair()));
    }
    if (!load.isStaged() || !WriteStrategy.of(route).mirrorsPresentRows()) {
      throw EngineCodes.LOG_GONE.error(route.target(), start.from().label());
    }
    return new TableStart.NewCopy(route, state, new RecopyRequest(reason, false, true));
  }

  /** Returns how far the pipeline record says that the table is complete, if it says so. */
  private DetachedTable.@Nullable HeldPosition recordedPosition(TableRoute route) {
    PipelineRecord.RecordedTable listed = PipelineRecord.recordedTable(record, route);
    if (listed != null) {
      PipelineRecord.RecordedProgress progress =
          Objects.requireNonNull(Objects.requireNonNull(record).progress());
      return new DetachedTable.HeldPosition(
          progress.position(), listed.sequence(), progress.asOf(), 0);
    }
    DetachedTable detached = PipelineRecord.detachedTable(record, route);
    return detached == null ? null : detached.held();
  }

  private void checkCanReload(TableRoute route, String reason) {
    load.reloadRefusal(route, reason)
        .ifPresent(
            refusal -> {
              throw refusal;
            });
  }

  private static RecopyRequest fullCopy(String reason) {
    return new RecopyRequest(reason, false, false);
  }

  private @Nullable LogPosition parse(@Nullable String position) {
    return position == null ? null : log.parse(position);
  }
}
