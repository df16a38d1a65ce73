package io.urutau.engine.coordinator;

import io.urutau.engine.Run;
import io.urutau.engine.input.Sources;
import io.urutau.event.Event;
import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import io.urutau.plan.Selection;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.source.FollowedTable;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** What a start finds in the source and the destination. Taking one changes nothing. */
public final class Survey {
  private final Source source;
  private final Tables tables;
  private final List<Start> starts = new ArrayList<>();
  private final Map<Route, Route> standIns = new HashMap<>();

  /**
   * The record behind {@code placement} must have been read before, since tables move before it
   * does.
   *
   * @param refusals hears of each table that cannot start, and throws unless it is to be left out
   */
  Survey(
      Tables tables,
      Placement placement,
      Source source,
      Sink sink,
      BiConsumer<Route, UrutauException> refusals) {
    this.source = source;
    this.tables = tables;
    Map<Route, UrutauException> faults = new HashMap<>();
    Map<Route, TableSchema> schemas =
        source.hasTables() ? check(tables.existing(), faults::put) : Map.of();
    for (Route route : tables.routes()) {
      boolean exists = isPresent(route);
      try {
        Start start = placement.of(route, sink.find(route), exists);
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
          sink.check(route, Opening.schemaFor(start, Objects.requireNonNull(schema)));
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
    return tables.warnings();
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
          new Survey(Tables.of(run.plan(), source, record), placement, source, sink, refusals);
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
