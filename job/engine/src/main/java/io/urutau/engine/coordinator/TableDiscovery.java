package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Adds to an epoch the tables that a wildcard newly matches, and those that the source has again.
 */
final class TableDiscovery {
  private final RunServices services;
  private final TableRoster roster;
  private Map<TableName, DiscoveredTable> lastPresent = Map.of();
  private final Map<String, UrutauException> clashes = new TreeMap<>();

  TableDiscovery(RunServices services, TableRoster roster) {
    this.services = services;
    this.roster = roster;
  }

  /** Lists the source's tables now, on this thread. */
  void discover() {
    if (isNeeded()) {
      apply(listing().get(), true);
    }
  }

  /**
   * Lists the source's tables in the background from now on, with this pause in between.
   *
   * @param addNew false for a run that is to end, which takes on no new tables
   */
  void watch(EventLoop.Scope scope, Duration pause, boolean addNew) {
    scope.later(
        pause,
        () -> {
          if (addNew
              ? !isNeeded()
              : roster.all().stream().allMatch(table -> table.possibleOrigins.isEmpty())) {
            watch(scope, pause, addNew);
            return;
          }
          scope.inBackground(
              listing()::get,
              found -> {
                apply(found, addNew);
                services
                    .telemetry()
                    .accept(new TelemetryEvent.Outage(TelemetryEvent.Duty.CATALOG_WATCH, null));
                watch(scope, pause, addNew);
              },
              error -> {
                services.reportOutage(TelemetryEvent.Duty.CATALOG_WATCH, error);
                watch(scope, pause, addNew);
              });
        });
  }

  /** Whether listing the source's tables can bring anything new. */
  private boolean isNeeded() {
    return !services.run().plan().wildcards().entries().isEmpty()
        || roster.all().stream().anyMatch(table -> table.phase() == TablePhase.SOURCE_DROPPED);
  }

  /**
   * Returns work that lists the source's tables, for any thread. {@link #apply} takes its result.
   */
  private Supplier<MatchedTables> listing() {
    PipelineRecord record = roster.describeIn(services.ownership().record());
    Set<TableName> known =
        roster.all().stream()
            .filter(table -> table.phase() != TablePhase.SOURCE_DROPPED)
            .map(table -> table.route.source())
            .collect(Collectors.toSet());
    // The table's start looks its target up, and may then give it another write mode.
    return () ->
        new TableMatcher(services.run().plan(), services.source(), record, route -> false)
            .match(table -> !known.contains(table));
  }

  /** Updates the roster. Without {@code addNew}, no table is added to it. */
  private void apply(MatchedTables found, boolean addNew) {
    Instant now = Instant.now();
    Set<CoordinatedTable> vanished =
        roster.all().stream()
            .filter(
                table -> table.followsLog() && !found.present().containsKey(table.route.source()))
            .filter(table -> services.isMatched(table.route))
            .collect(Collectors.toSet());
    for (CoordinatedTable table : roster.all()) {
      if (!table.possibleOrigins.isEmpty()) {
        table.possibleOrigins =
            table.possibleOrigins.stream().filter(vanished::contains).collect(Collectors.toSet());
      }
      TableName source = table.route.source();
      if (table.error != null
          && !Objects.equals(lastPresent.get(source), found.present().get(source))) {
        table.life = table.life.retried(now);
      }
    }
    lastPresent = found.present();
    if (addNew) {
      found.existing().forEach(route -> add(route, vanished, now));
      report(found);
    }
  }

  /** The errors of the matched tables that get no target, by the table's name. */
  Map<String, UrutauException> clashes() {
    return clashes;
  }

  private void add(TableRoute route, Set<CoordinatedTable> vanished, Instant now) {
    Optional<CoordinatedTable> known = roster.find(route.target().toString());
    if (known.isPresent() && known.get().phase() != TablePhase.SOURCE_DROPPED) {
      return;
    }
    CoordinatedTable table = roster.add(route, now);
    table.possibleOrigins = vanished;
    if (known.isPresent()) {
      table.route = route;
      table.source = new DiscoveredTable(route.source(), route.primaryKey());
      table.life = TableLifecycle.discovered(now);
      services.ownership().requestRecopy(route.target(), TableSupervisor.NAME_TAKEN);
    }
  }

  private void report(MatchedTables found) {
    found.warnings().forEach(services::warnOnce);
    clashes.clear();
    found.clashes().forEach((table, clash) -> clashes.put(table.toString(), clash));
    clashes.values().forEach(clash -> services.warnOnce(clash.event()));
    Map<String, StoredError> skipped = new TreeMap<>();
    clashes.forEach((table, clash) -> skipped.put(table, StoredError.of(clash.event())));
    roster.setSkipped(skipped);
  }
}
