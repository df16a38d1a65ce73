package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WildcardEntry;
import io.urutau.source.Source;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TablePhase;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Works out the {@link MatchedTables} from one listing of the source's tables. */
final class TableMatcher {
  private final PipelinePlan plan;
  private final Predicate<TableRoute> holdsOtherMode;
  private final Map<TableName, DiscoveredTable> present = new HashMap<>();

  /**
   * The tables that the source has, and those that it has dropped and that may have unread changes.
   */
  private final Map<TableName, DiscoveredTable> candidates =
      new TreeMap<>(Comparator.comparing(TableName::namespace).thenComparing(TableName::name));

  /** The source table that each target belongs to, by the target's name. */
  private final Map<String, TableName> owners = new HashMap<>();

  private final List<TableRoute> routes = new ArrayList<>();
  private final List<CodedEvent> warnings = new ArrayList<>();
  private final Map<TableRoute, UrutauException> refusals = new LinkedHashMap<>();
  private final Map<TableName, UrutauException> clashes = new LinkedHashMap<>();

  /**
   * Lists the source's tables.
   *
   * @param holdsOtherMode whether a route's existing target has a key while the route has none, or
   *     the other way round
   */
  TableMatcher(
      PipelinePlan given,
      Source source,
      @Nullable PipelineRecord record,
      Predicate<TableRoute> holdsOtherMode) {
    this.plan = source.catalog().withNameRules(given);
    this.holdsOtherMode = holdsOtherMode;
    source.catalog().tablesOf(plan).forEach(table -> present.put(table.name(), table));
    candidates.putAll(present);
    if (record != null) {
      record
          .sources()
          .forEach(
              (target, table) -> {
                DetachedTable detached = record.detached().get(target);
                if ((detached == null || detached.phase() != TablePhase.SOURCE_DROPPED)
                    && plan.wildcardOf(table).isPresent()) {
                  candidates.putIfAbsent(table.name(), table);
                  owners.put(target, table.name());
                }
              });
    }
    plan.routes().forEach(route -> owners.put(route.target().toString(), route.source()));
  }

  MatchedTables match(Predicate<TableName> wanted) {
    plan.routes().stream().filter(route -> wanted.test(route.source())).forEach(routes::add);
    Map<TableName, List<TableRoute>> byTarget = new LinkedHashMap<>();
    for (DiscoveredTable table : candidates.values()) {
      plan.wildcardOf(table)
          .map(entry -> entry.route(table, true))
          .ifPresent(
              route ->
                  byTarget.computeIfAbsent(route.target(), target -> new ArrayList<>()).add(route));
    }
    List<TableRoute> asKeyed =
        byTarget.values().stream()
            .flatMap(rivals -> winner(rivals).stream())
            .filter(route -> wanted.test(route.source()))
            .toList();
    TableBatches.each(
            asKeyed,
            TableBatches.DESTINATION_THREADS,
            route -> entryOf(route).usesTableKey() && holdsOtherMode.test(route),
            refusals::put)
        .forEach(this::add);
    return new MatchedTables(routes, present, warnings, refusals, clashes);
  }

  /**
   * Chooses among the tables that want one target. The one that has it keeps it. If none has it
   * yet, none of several gets it, since only the user knows which was meant.
   */
  private Optional<TableRoute> winner(List<TableRoute> all) {
    TableName owner = owners.get(all.get(0).target().toString());
    List<TableRoute> rivals =
        all.stream()
            .filter(
                route -> route.source().equals(owner) || plan.skipReason(listed(route)).isEmpty())
            .toList();
    if (owner == null && rivals.size() <= 1) {
      return Optional.of((rivals.isEmpty() ? all : rivals).get(0));
    }
    for (TableRoute route : rivals) {
      if (!route.source().equals(owner)) {
        TableName other =
            owner != null ? owner : rivals.get(route.equals(rivals.get(0)) ? 1 : 0).source();
        clashes.put(
            route.source(), EngineCodes.SHARED_TARGET.error(route.source(), other, route.target()));
      }
    }
    return rivals.stream().filter(route -> route.source().equals(owner)).findFirst();
  }

  private void add(TableRoute asKeyed, boolean otherMode) {
    DiscoveredTable listed = listed(asKeyed);
    if (otherMode && listed.primaryKey().isEmpty()) {
      refusals.put(asKeyed, TransformCodes.KEY_LOST.error(asKeyed.source(), asKeyed.target()));
      return;
    }
    boolean staysAppend = otherMode && entryOf(asKeyed).keyless() != null;
    if (staysAppend) {
      warnings.add(TransformCodes.STAYS_APPEND.event(asKeyed.source(), asKeyed.target()));
    }
    DiscoveredTable table = staysAppend ? new DiscoveredTable(listed.name(), List.of()) : listed;
    plan.skipReason(table)
        .ifPresent(why -> warnings.add(EngineCodes.MATCH_SKIPPED.event(table.name(), why)));
    plan.match(table).ifPresent(routes::add);
  }

  private DiscoveredTable listed(TableRoute route) {
    return Objects.requireNonNull(candidates.get(route.source()));
  }

  private WildcardEntry entryOf(TableRoute route) {
    return plan.wildcardOf(listed(route)).orElseThrow();
  }
}
