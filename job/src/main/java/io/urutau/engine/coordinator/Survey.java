package io.urutau.engine.coordinator;

import io.urutau.engine.Run;
import io.urutau.engine.input.Sources;
import io.urutau.engine.shape.ChangeColumns;
import io.urutau.engine.shape.ShapeCodes;
import io.urutau.event.Event;
import io.urutau.event.UrutauException;
import io.urutau.plan.FoundTable;
import io.urutau.plan.Route;
import io.urutau.plan.Selection;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.source.FollowedTable;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.state.AppendState;
import io.urutau.state.Contents;
import io.urutau.state.PipelineRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a start finds in the source and the destination. Taking one changes nothing. */
public final class Survey {
  private final Source source;
  private final Tables tables;
  private final List<Start> starts = new ArrayList<>();
  private final Map<Route, Route> standIns = new HashMap<>();
  private final Map<Route, AppendState> appendStates = new HashMap<>();
  private final List<Event> warnings = new ArrayList<>();

  /**
   * The record behind {@code placement} must have been read before, since tables move before it
   * does.
   *
   * @param refusals hears of each table that cannot start, and throws unless it is to be left out
   */
  Survey(
      Tables tables,
      Placement placement,
      WildcardColumns wildcardColumns,
      Source source,
      Sink sink,
      BiConsumer<Route, UrutauException> refusals) {
    this.source = source;
    this.tables = tables;
    Map<Route, UrutauException> faults = new HashMap<>();
    Map<Route, TableSchema> schemas =
        source.hasTables() ? check(tables.existing(), faults::put) : Map.of();
    warnings.addAll(tables.warnings());
    List<Start> placed = new ArrayList<>();
    for (Route route : tables.routes()) {
      try {
        placed.add(placement.of(route, sink.find(route), isPresent(route)));
      } catch (UrutauException e) {
        refusals.accept(route, unlessRetryable(e));
      }
    }
    Set<Route> established =
        placed.stream().filter(Survey::isEstablished).map(Start::route).collect(Collectors.toSet());
    faults.putAll(wildcardColumns.refusals(tables, schemas, established, warnings::add));
    for (Start start : placed) {
      Route route = start.route();
      try {
        UrutauException fault = faults.get(route);
        if (fault != null && !(start instanceof Start.Resume && findStandIn(route))) {
          throw fault;
        }
        if ((start instanceof Start.Fresh || start instanceof Start.Adopt)
            && !Opening.skipsGap(start, source)) {
          // For a table that is not there, the source's own check says why. A topic is looked into
          // only now.
          TableSchema schema =
              schemas.containsKey(route) ? schemas.get(route) : source.check(List.of(route)).get(0);
          checkTarget(start, Objects.requireNonNull(schema), sink);
        }
        if (start instanceof Start.Fresh fresh
            && fresh.found() != null
            && fresh.found().followed().declaration().equals(route.declaration())) {
          source.checkSuccessor(fresh.found().followed().source(), route);
        }
        starts.add(start);
      } catch (UrutauException e) {
        refusals.accept(route, unlessRetryable(e));
      }
    }
  }

  /** Finds whatever would stop a run at its start, so that a bad one displaces no good one. */
  public static void preflight(Run run) {
    take(
        run,
        (route, refusal) -> {
          throw refusal;
        });
  }

  List<Start> starts() {
    return starts;
  }

  List<Event> warnings() {
    return warnings;
  }

  /** How the numbers of a table that is copied or adopted begin; null if it is not to have any. */
  @Nullable AppendState appendState(Route route) {
    return appendStates.get(route);
  }

  /** The route by which the source is to log a table. */
  Route toAttach(Route route) {
    return standIns.getOrDefault(route, route);
  }

  boolean isPresent(Route route) {
    return tables.present().containsKey(route.source());
  }

  /** Checks that the log reaches back to each table that goes on; false if there is none. */
  boolean checkLog() {
    List<FollowedTable> followed = new ArrayList<>();
    List<Position> needed = new ArrayList<>();
    for (Start start : starts) {
      if (start instanceof Start.Resume resume && !start.route().polled()) {
        followed.add(new FollowedTable(resume.stored().state().followed().source(), resume.from()));
        needed.add(resume.from());
      } else if (start instanceof Start.Adopt adopt
          && adopt.from() != null
          && adopt.then() == null) {
        needed.add(adopt.from());
      }
    }
    needed.stream()
        .reduce(Position::earliest)
        .ifPresent(from -> source.checkResume(from, followed));
    return !needed.isEmpty();
  }

  static Survey take(Run run, BiConsumer<Route, UrutauException> refusals) {
    try (Sink sink = run.openSink();
        Source source = Sources.open(run)) {
      PipelineRecord record = sink.record().orElse(null);
      Placement placement = new Placement(source, record);
      Survey survey =
          new Survey(
              Tables.of(run.plan(), source, sink, record),
              placement,
              new WildcardColumns(run.plan(), source),
              source,
              sink,
              refusals);
      try {
        survey.checkLog();
      } catch (UrutauException e) {
        // A run that is still alive moves the log on. This is checked again once it is displaced.
        if (Objects.equals(record, sink.record().orElse(null))) {
          throw e;
        }
      }
      return survey;
    }
  }

  /** Whether the target has rows of the kind that the spec asks for now. */
  private static boolean isEstablished(Start start) {
    Contents shown = start.shown();
    return start instanceof Start.Resume
        || (shown != null && shown.declaration().equals(start.route().declaration()));
  }

  /** Checks that the sink takes the target's columns, and settles whether it is numbered. */
  private void checkTarget(Start start, TableSchema schema, Sink sink) {
    Route route = start.route();
    Contents shown = start.shown();
    AppendState before = shown == null ? null : shown.append();
    boolean keepsColumns =
        isEstablished(start) || (start instanceof Start.Adopt adopt && !adopt.columns().isEmpty());
    if (route.keyed() || (keepsColumns ? before == null : source.onlyInserts(route))) {
      sink.check(route, Opening.schemaFor(start, schema, false));
      return;
    }
    FoundTable table = tables.present().get(route.source());
    List<Integer> key =
        ChangeColumns.keyIds(route, schema, table == null ? List.of() : table.primaryKey());
    try {
      sink.check(route, Opening.schemaFor(start, schema, true));
      appendStates.put(route, new AppendState(before == null ? 0 : before.lastSeq(), 0, key));
    } catch (UrutauException e) {
      if (e.retryable() || keepsColumns) {
        throw e;
      }
      // A table that the user made beforehand may have only the source's columns.
      sink.check(route, Opening.schemaFor(start, schema, false));
      warnings.add(ShapeCodes.NOT_NUMBERED.event(route.target(), e.event().message()));
    }
  }

  /**
   * A column that the spec names may have been renamed or dropped since the copy. The stored
   * definition follows it by its id, so a table that goes on needs only to be logged.
   */
  private boolean findStandIn(Route route) {
    if (route.polled()) {
      return false;
    }
    List<String> key = Objects.requireNonNull(tables.present().get(route.source())).primaryKey();
    Route standIn =
        new Route(
                route.source(),
                route.target(),
                route.writeMode(),
                route.keyed() && !key.isEmpty() ? key : route.primaryKey(),
                List.of(),
                false,
                1)
            .with(
                new Selection(
                    List.of(), List.of(), null, Map.of(), route.selection().skipDeletes(), null));
    try {
      source.check(List.of(standIn));
    } catch (UrutauException e) {
      unlessRetryable(e);
      return false;
    }
    standIns.put(route, standIn);
    return true;
  }

  /** All at once; one by one only to find which are at fault. */
  private Map<Route, TableSchema> check(
      List<Route> routes, BiConsumer<Route, UrutauException> refusals) {
    Map<Route, TableSchema> schemas = new HashMap<>();
    try {
      List<TableSchema> all = source.check(routes);
      routes.forEach(route -> schemas.put(route, all.get(schemas.size())));
    } catch (UrutauException e) {
      if (e.retryable() || routes.isEmpty()) {
        throw e;
      }
      try {
        source.check(List.of());
      } catch (UrutauException ofServer) {
        // The first knows the tables, which the statement that fixes it may have to name.
        throw ofServer.is(e.code()) ? e : ofServer;
      }
      for (Route route : routes) {
        try {
          schemas.put(route, source.check(List.of(route)).get(0));
        } catch (UrutauException own) {
          refusals.accept(route, unlessRetryable(own));
        }
      }
      if (schemas.size() == routes.size()) {
        throw e;
      }
    }
    return schemas;
  }

  private static UrutauException unlessRetryable(UrutauException error) {
    if (error.retryable()) {
      throw error;
    }
    return error;
  }
}
