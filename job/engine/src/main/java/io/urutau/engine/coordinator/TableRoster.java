package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.TableSummary;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.ChangeLog;
import io.urutau.source.LogPosition;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredError;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TablePhase;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All tables of an epoch, with the position through which each is complete. It is loaded from the
 * pipeline record, and gives what the next record is to say about them.
 *
 * <p>A table is either <i>listed</i> at the pipeline's position, or <i>detached</i> with a position
 * of its own. Only the coordinator's thread uses this class.
 */
final class TableRoster {
  /** Scratch tables come and go without end, so only the latest to be dropped are remembered. */
  private static final int MAX_DROPPED = 200;

  private final ChangeLog log;
  private final Map<String, CoordinatedTable> byName = new LinkedHashMap<>();
  private final Map<Integer, CoordinatedTable> byId = new HashMap<>();
  private PipelineRecord.@Nullable RecordedProgress progress;
  private Map<String, StoredError> skipped;
  private int nextId;

  TableRoster(PipelinePlan plan, ChangeLog log, PipelineRecord record, Instant now) {
    this.log = log;
    progress = record.progress();
    skipped = record.skipped();
    Map<String, DiscoveredTable> sources = record.sources();
    for (TableRoute route : MatchedTables.recorded(plan, record)) {
      CoordinatedTable table = add(route, now);
      DetachedTable detached = PipelineRecord.detachedTable(record, route);
      DiscoveredTable source = sources.get(table.name());
      // An edit of the spec may have given the target another source table.
      boolean sameSource = source != null && source.name().equals(route.source());
      table.source = source != null && sameSource ? source : table.source;
      table.listed = PipelineRecord.recordedTable(record, route) != null;
      if (table.listed) {
        table.life = TableLifecycle.resumed(TablePhase.STREAMING, now, null, now);
      } else if (detached != null && sameSource) {
        table.life =
            TableLifecycle.resumed(detached.phase(), detached.since(), detached.error(), now);
        table.held = detached.held();
      }
    }
  }

  Collection<CoordinatedTable> all() {
    return byName.values();
  }

  Optional<CoordinatedTable> find(String target) {
    return Optional.ofNullable(byName.get(target));
  }

  /** Returns the table, unless that generation of it has been closed. */
  Optional<CoordinatedTable> find(TableGeneration generation) {
    return Optional.ofNullable(byId.get(generation.id()))
        .filter(table -> table.generation == generation.generation())
        .filter(
            table ->
                table.activity == CoordinatedTable.Activity.RUNNING
                    || table.activity == CoordinatedTable.Activity.CLOSING);
  }

  /** Returns the table that has the route's target, and adds it if there is none. */
  CoordinatedTable add(TableRoute route, Instant now) {
    return byName.computeIfAbsent(
        route.target().toString(),
        name -> {
          CoordinatedTable table =
              new CoordinatedTable(
                  nextId++,
                  route,
                  new DiscoveredTable(route.source(), route.primaryKey()),
                  TableLifecycle.discovered(now));
          byId.put(table.id, table);
          return table;
        });
  }

  /** Forgets a table, which has no target or has left it to another table. */
  void remove(CoordinatedTable table, Instant now) {
    table.life = table.life.sourceDropped(now);
    byName.remove(table.name());
    byId.remove(table.id);
  }

  /** Notes that the table's source is gone, and that its target needs no more log. */
  void markDropped(CoordinatedTable table, Instant now) {
    release(table);
    table.life = table.life.sourceDropped(now);
    table.error = null;
    all().stream()
        .filter(each -> each.phase() == TablePhase.SOURCE_DROPPED)
        .sorted(Comparator.comparing((CoordinatedTable each) -> each.life.since()).reversed())
        .skip(MAX_DROPPED)
        .toList()
        .forEach(oldest -> remove(oldest, now));
  }

  /** Moves the pipeline's position forward, with the tables that are complete there. */
  void advanceTo(PipelineRecord.RecordedProgress next) {
    all().stream().filter(table -> !next.tables().containsKey(table.name())).forEach(this::detach);
    progress = next;
    for (CoordinatedTable table : all()) {

      table.listed = next.tables().containsKey(table.name());
      // A table may have been closed since the position was found. And a failed one stays detached
      // while it tries again, since only a detached table has its error in the record.
      if (!table.isRunning() || table.phase() == TablePhase.FAILED) {
        detach(table);
      }
    }
  }

  /** Leaves the table at the pipeline's present position, which goes on without it. */
  void detach(CoordinatedTable table) {
    if (table.listed) {
      PipelineRecord.RecordedProgress at = Objects.requireNonNull(progress);
      table.listed = false;
      table.held =
          new DetachedTable.HeldPosition(
              StoredPosition.of(log.parse(at.position().token()).only(table.source.name())),
              Objects.requireNonNull(at.tables().get(table.name())).sequence(),
              at.asOf(),
              0);
    }
  }

  /** Gives up the table's position, so that it holds no log. */
  void release(CoordinatedTable table) {
    table.listed = false;
    table.held = null;
  }

  /** Notes that a detached table is complete through a position, if that is further than before. */
  void hold(CoordinatedTable table, LogPosition position, long sequence, Instant asOf) {
    if (!table.listed && (table.held == null || position.covers(heldBy(table.held)))) {
      // The last measure stands until the next, so that the metric does not dip at each attempt.
      long bytes = table.held == null ? 0 : table.held.bytes();
      table.held =
          new DetachedTable.HeldPosition(StoredPosition.of(position), sequence, asOf, bytes);
    }
  }

  /**
   * Works out how much log each detached table holds back, now that the others have got this far.
   */
  void measureHeldLog(LogPosition reached) {
    for (CoordinatedTable table : all()) {
      if (!table.listed && table.held != null) {
        table.held = table.held.withBytes(log.heldBytes(heldBy(table.held), reached));
      }
    }
  }

  /** The source tables that the pipeline needs the log of, now or later. */
  Set<TableName> sources() {
    return all().stream()
        .filter(table -> !table.route.polled() && table.phase() != TablePhase.SOURCE_DROPPED)
        .map(table -> table.route.source())
        .collect(Collectors.toSet());
  }

  boolean anyHoldsLog() {
    return all().stream()
        .anyMatch(table -> !table.route.polled() && (table.listed || table.held != null));
  }

  void setSkipped(Map<String, StoredError> next) {
    skipped = next;
  }

  /** Returns the record with what is known of the tables now. */
  PipelineRecord describeIn(PipelineRecord record) {
    Map<String, PipelineRecord.RecordedTable> listed = new TreeMap<>();
    Map<String, DetachedTable> detached = new TreeMap<>();
    for (CoordinatedTable table : all()) {
      if (table.listed) {
        listed.put(
            table.name(),
            Objects.requireNonNull(Objects.requireNonNull(progress).tables().get(table.name())));
      } else {
        detached.put(
            table.name(),
            new DetachedTable(
                table.source, table.phase(), table.life.since(), table.life.error(), table.held));
      }
    }
    return record.withTables(
        progress == null
            ? null
            : new PipelineRecord.RecordedProgress(progress.position(), progress.asOf(), listed),
        detached,
        skipped);
  }

  /**
   * Returns the earliest position that a table needs, if the listed ones are at {@code reached}.
   */
  LogPosition oldestNeeded(LogPosition reached) {
    return all().stream()
        .filter(table -> !table.listed)
        .flatMap(table -> Stream.ofNullable(table.held))
        .map(this::heldBy)
        .reduce(reached, LogPosition::earliest);
  }

  TelemetryEvent.TablesChanged summary() {
    return new TelemetryEvent.TablesChanged(
        all().stream().map(TableRoster::summaryOf).toList(), skipped);
  }

  private static TableSummary summaryOf(CoordinatedTable table) {
    TableContents published = table.state == null ? null : table.state.published();
    return new TableSummary(
        table.id,
        table.route,
        table.phase(),
        table.life.since(),
        table.life.error(),
        table.waitingFor,
        table.life.dueAt(),
        table.listed ? null : table.held,
        table.state == null ? 0 : table.state.sequence(),
        published == null ? null : published.position().label());
  }

  private LogPosition heldBy(DetachedTable.HeldPosition held) {
    return log.parse(held.position().token());
  }
}
