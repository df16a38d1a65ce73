package io.urutau.engine.deadletter;

import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TargetLookup;
import io.urutau.source.SourceTable;
import io.urutau.state.CopyState;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Creates a target's table of dead letters, and hands it to each generation of that target. */
public final class DeadLetterTable {
  /** Marks the table's stored state. No target has this declaration. */
  private static final String DECLARATION = "dead letters";

  private final PipelinePlan plan;
  private final Sink sink;
  private final TableRoute route;
  private final TableRoute letters;

  private DeadLetterTable(PipelinePlan plan, Sink sink, TableRoute route, TableRoute letters) {
    this.plan = plan;
    this.sink = sink;
    this.route = route;
    this.letters = letters;
  }

  /** Empty if the spec asks for no dead letters of this table. */
  public static Optional<DeadLetterTable> of(PipelinePlan plan, Sink sink, TableRoute route) {
    return DeadLetterRoute.of(route)
        .map(letters -> new DeadLetterTable(plan, sink, route, letters));
  }

  /** Refuses a route whose target turns out to hold the dead letters of another. */
  public static void refuseAsTarget(TableRoute route, TargetLookup found) {
    if (holdsLetters(stateOf(found))) {
      throw DeadLetterCodes.NAME_TAKEN.error(route.target());
    }
  }

  /**
   * Makes the table ready for the commits of one generation, and returns its state.
   *
   * @param target the state with which the target starts
   * @param copyBegins whether a new copy of the target begins
   */
  public TableState open(TableState target, boolean copyBegins, String author) {
    TableState found = find();
    // Nothing tells which of an append table's old letters its new copy will meet again.
    boolean replaced =
        copyBegins
            && WriteStrategy.of(route).copyMethod() == WriteStrategy.CopyMethod.CONSISTENT_SNAPSHOT;
    if (found != null && found.copy() == null && !replaced) {
      sink.resume(letters, found, author);
      return found;
    }

    TableContents empty =
        new TableContents(
            target.followed().position(),
            new SourceTable(route.source(), DeadLetterColumn.SCHEMA, ""),
            DECLARATION);
    TableState begun =
        found == null
            ? new TableState(plan.originalName(), 1, author, null, CopyState.begin(empty))
            : found.next(author, found.published(), CopyState.begin(empty));
    sink.beginCopy(letters, found, begun);
    try (TableCommitter committer = sink.openCommitter(letters, begun)) {
      return committer
          .commit(new TableCommit(List.of(), List.of(), begun.next(author, empty, null)))
          .state();
    }
  }

  /** Gives the table the name that goes with another target, if that name is free. */
  public void renameFor(TableRoute next) {
    DeadLetterRoute.of(next)
        .filter(renamed -> sink.find(renamed) instanceof TargetLookup.Absent)
        .filter(renamed -> holdsLetters(stateOf(sink.find(letters))))
        .ifPresent(renamed -> sink.rename(letters, renamed));
  }

  private @Nullable TableState find() {
    TargetLookup found = sink.find(letters);
    TableState state = stateOf(found);
    if ((state != null && !holdsLetters(state))
        || plan.routes().stream().anyMatch(named -> named.target().equals(letters.target()))) {
      throw DeadLetterCodes.NAME_TAKEN.error(letters.target());
    }
    if (found instanceof TargetLookup.Absent || found instanceof TargetLookup.Managed) {
      return state;
    }

    throw DeadLetterCodes.FOREIGN_ROWS.error(letters.target(), route.target());
  }

  private static boolean holdsLetters(@Nullable TableState state) {
    return state != null && state.followed().declaration().equals(DECLARATION);
  }

  private static @Nullable TableState stateOf(TargetLookup found) {
    if (found instanceof TargetLookup.ExternallyModified modified) {
      return modified.stored().state();
    }
    return found instanceof TargetLookup.Managed managed ? managed.stored().state() : null;
  }
}
