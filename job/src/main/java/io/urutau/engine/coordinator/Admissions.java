package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.Run;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.watch.Roster;
import io.urutau.event.Event;
import io.urutau.journal.Log;
import io.urutau.plan.Route;
import io.urutau.plan.Settings;
import io.urutau.plan.TableName;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import io.urutau.state.Declared;
import io.urutau.state.PipelineRecord;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which tables a running pipeline takes on. It outlasts the epochs. */
final class Admissions {
  private static final Log LOG = Log.of(Admissions.class);

  private final Run run;
  private final Source source;
  private final Sink sink;
  private final WildcardColumns wildcardColumns;
  private final Set<TableName> declared = new HashSet<>();
  private final Set<Event> warnings = ConcurrentHashMap.newKeySet();
  private @Nullable Tables surveyed;

  Admissions(Run run, Source source, Sink sink) {
    this.run = run;
    this.source = source;
    this.sink = sink;
    wildcardColumns = new WildcardColumns(run.plan(), source);
  }

  Survey survey(PipelineRecord record) {
    surveyed = list(record);
    Survey survey = survey(surveyed, record);
    survey.warnings().forEach(this::warnOnce);
    return survey;
  }

  /** Called when the tables of the last survey have caught up. Fails if one was left waiting. */
  void checkCaughtUp() {
    Objects.requireNonNull(surveyed).checkNoneAwaitsKey();
  }

  /** Stores what the spec declares of a survey's tables. */
  void opened(Survey survey, String author) {
    for (Start start : survey.starts()) {
      boolean hadState =
          start instanceof Start.Resume
              || (start instanceof Start.Fresh again && again.found() != null);
      if (hadState && !declared.contains(start.route().target())) {
        declare(start.route(), author);
      }
      declared.add(start.route().target());
    }
  }

  /** Whether the source now has a table that the epoch lacks and could take. Any thread may ask. */
  boolean hasNewcomer(Epoch epoch, PipelineRecord record) {
    Set<TableName> known =
        epoch.tables().stream().map(table -> table.route().source()).collect(Collectors.toSet());
    Tables all = list(record);
    List<Route> newcomers =
        all.existing().stream().filter(route -> !known.contains(route.source())).toList();
    return !newcomers.isEmpty()
        && !survey(new Tables(newcomers, all.present(), List.of(), List.of()), record)
            .starts()
            .isEmpty();
  }

  /**
   * A wildcard's new match that cannot be mirrored is left out, so that it stops no other table.
   */
  private Survey survey(Tables tables, PipelineRecord record) {
    Placement placement = new Placement(source, record);
    return new Survey(
        tables,
        placement,
        wildcardColumns,
        source,
        sink,
        (route, refusal) -> {
          if (placement.isRecorded(route) || run.plan().routes().contains(route)) {
            throw refusal;
          }
          warnOnce(
              EngineCodes.MATCH_SKIPPED.event(
                  route.source(), String.valueOf(refusal.getMessage())));
        });
  }

  private void declare(Route route, String author) {
    Declared next = Declared.of(route, author);
    sink.declare(route, next)
        .map(old -> Settings.difference(old.settings(), next.settings()))
        .filter(change -> !change.isEmpty())
        .ifPresent(
            change ->
                LOG.event(
                    EngineCodes.REDECLARED.event(
                        route.target(),
                        Roster.workerName(run.plan().pipeline(), route.target(), 0),
                        change)));
  }

  private Tables list(PipelineRecord record) {
    Tables tables = Tables.of(run.plan(), source, sink, record);
    tables.warnings().forEach(this::warnOnce);
    return tables;
  }

  private void warnOnce(Event warning) {
    if (warnings.add(warning)) {
      LOG.event(warning);
    }
  }
}
