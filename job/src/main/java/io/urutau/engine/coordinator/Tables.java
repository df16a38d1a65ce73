package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.event.Event;
import io.urutau.plan.FoundTable;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.source.Source;
import io.urutau.state.PipelineRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The routes of a pipeline as the source's catalog has them now: named ones, then wildcards'
 * matches.
 *
 * @param warnings one for each table that a wildcard matches and cannot give a route
 */
public record Tables(List<Route> routes, Map<TableName, FoundTable> present, List<Event> warnings) {

  /**
   * Lists the source. A match that is gone stays for as long as the record has it, so that its last
   * changes are read.
   */
  public static Tables of(Plan given, Source source, @Nullable PipelineRecord record) {
    Plan plan = source.withNameRules(given);
    Map<TableName, FoundTable> found =
        new TreeMap<>(Comparator.comparing(TableName::namespace).thenComparing(TableName::name));
    source.tablesOf(plan).forEach(table -> found.put(table.name(), table));
    Map<TableName, FoundTable> present = Map.copyOf(found);
    if (record != null && record.progress() != null) {
      record
          .progress()
          .tables()
          .values()
          .forEach(mark -> found.putIfAbsent(mark.source().name(), mark.source()));
    }
    Map<TableName, Route> byTarget = new LinkedHashMap<>();
    plan.routes().forEach(route -> byTarget.put(route.target(), route));
    List<Event> warnings = new ArrayList<>();
    for (FoundTable table : found.values()) {
      plan.obstacle(table)
          .ifPresent(why -> warnings.add(EngineCodes.MATCH_SKIPPED.event(table.name(), why)));
      plan.match(table)
          .ifPresent(
              route -> {
                Route rival = byTarget.putIfAbsent(route.target(), route);
                if (rival != null) {
                  throw EngineCodes.SHARED_TARGET.error(
                      rival.source(), route.source(), route.target());
                }
              });
    }
    return new Tables(List.copyOf(byTarget.values()), present, warnings);
  }

  /** Without asking the source: the named tables, then the matches that the record knows of. */
  public static List<Route> recorded(Plan plan, @Nullable PipelineRecord record) {
    List<Route> routes = new ArrayList<>(plan.routes());
    PipelineRecord.Progress progress = record == null ? null : record.progress();
    if (progress != null) {
      new TreeMap<>(progress.tables())
          .values()
          .forEach(
              mark ->
                  plan.match(mark.source())
                      .or(() -> plan.ignoringCase().match(mark.source()))
                      .ifPresent(routes::add));
    }
    return routes;
  }

  /** The routes whose source table exists. */
  public List<Route> existing() {
    return routes.stream().filter(route -> present.containsKey(route.source())).toList();
  }
}
