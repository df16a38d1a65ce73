package io.urutau.engine.coordinator;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.LogPosition;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TablePhase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Starts the tables that are due, in batches. A batch goes through four steps, of which the slow
 * two run in the background:
 *
 * <ol>
 *   <li>A {@link StartupPlan} decides how each table starts.
 *   <li>The pipeline record gives up the positions of the tables that start anew, and stores why.
 *   <li>A {@link TableInitializer} prepares the source and the targets.
 *   <li>The tables are given to the workers.
 * </ol>
 */
final class TableStarter {
  private static final Log LOG = Log.of(TableStarter.class);

  /** More than one, so that a batch that waits for a lock keeps no later table waiting. */
  private static final int MAX_BATCHES = 3;

  private final RunServices services;
  private final TableRoster roster;
  private final TableSupervisor supervisor;
  private final EventLoop.Scope scope;
  private final List<StartBatch> batches = new ArrayList<>();

  private static final class StartBatch {
    /** The tables that are still starting, by name. */
    private final Map<String, CoordinatedTable> tables = new LinkedHashMap<>();

    /** The pipeline record when the batch began. */
    private final PipelineRecord record;

    /** The requests for the copies that the batch begins, by the target's name. */
    private final Map<String, RecopyRequest> granted = new HashMap<>();

    /** Where the main log stream was when the batch began; null if that is not known. */
    private final @Nullable LogPosition beganAt;

    StartBatch(List<CoordinatedTable> due, PipelineRecord record, @Nullable LogPosition beganAt) {
      due.forEach(table -> tables.put(table.name(), table));
      this.record = record;
      this.beganAt = beganAt;
    }
  }

  /** The tables with which an epoch opens, and the source's position after they were started. */
  record FirstTables(List<TableAssignment> assignments, LogPosition mark) {}

  TableStarter(
      RunServices services, TableRoster roster, TableSupervisor supervisor, EventLoop.Scope scope) {
    this.services = services;
    this.roster = roster;
    this.supervisor = supervisor;
    this.scope = scope;
  }

  /**
   * Starts the tables with which the log is opened, on this thread. Those are the tables at the
   * pipeline's position, so that they wait for no other. If there are none, it is all that are due.
   * An error that is not one table's is thrown.
   */
  FirstTables startFirst() {
    List<CoordinatedTable> due = due();
    List<CoordinatedTable> listed = due.stream().filter(table -> table.listed).toList();
    StartBatch batch = begin(listed.isEmpty() ? due : listed, null);
    StartupPlan plan = planning(batch).get();
    Map<TableRoute, TableGeneration> generations = prepare(batch, plan);
    boolean resuming =
        roster.anyHoldsLog()
            || plan.starts().stream()
                .anyMatch(start -> LogReachCheck.neededFrom(start).isPresent());
    TableInitializer.InitializedTables result = initialize(plan, generations, resuming);
    return new FirstTables(finish(batch, plan, result), result.mark());
  }

  /**
   * Begins a batch with the tables that are due, if there are any.
   *
   * @param position where the main log stream is; null if that is not known yet
   */
  void startDue(@Nullable LogPosition position, Consumer<List<TableAssignment>> started) {
    List<CoordinatedTable> due = batches.size() < MAX_BATCHES ? due() : List.of();
    if (due.isEmpty()) {
      return;
    }
    due.forEach(roster::detach);
    StartBatch batch = begin(due, position);
    scope.inBackground(
        planning(batch)::get,
        plan -> {
          Map<TableRoute, TableGeneration> generations;
          try {
            generations = prepare(batch, plan);
          } catch (UrutauException e) {
            if (!e.retryable()) {
              throw e;
            }
            failAll(batch, e);
            return;
          }
          scope.inBackground(
              () -> initialize(plan, generations, true),
              result -> started.accept(finish(batch, plan, result)),
              error -> failAll(batch, error));
        },
        error -> failAll(batch, error));
  }

  /**
   * Returns how far the log may be let go, or empty if not at all. A table that is starting will
   * need the log from some position after its batch began, which is not known yet.
   */
  Optional<LogPosition> limit(LogPosition wanted) {
    LogPosition limit = wanted;
    for (StartBatch batch : batches) {
      if (batch.beganAt == null) {
        return Optional.empty();
      }
      limit = limit.earliest(batch.beganAt);
    }
    return Optional.of(limit);
  }

  private List<CoordinatedTable> due() {
    Instant now = Instant.now();
    return roster.all().stream()
        .filter(table -> table.isDue(now) && !supervisor.hasGivenUp(table))
        .toList();
  }

  private StartBatch begin(List<CoordinatedTable> due, @Nullable LogPosition position) {
    for (CoordinatedTable table : due) {
      table.activity = CoordinatedTable.Activity.STARTING;
      table.generation++;
      table.generationFailed = false;
      table.endedEarly = false;
      table.possibleOrigins = Set.of();
      table.life = table.life.attempting(Instant.now());
    }
    StartBatch batch =
        new StartBatch(due, roster.describeIn(services.ownership().record()), position);
    batches.add(batch);
    return batch;
  }

  /** Returns work that plans the batch, for any thread. */
  private Supplier<StartupPlan> planning(StartBatch batch) {
    Set<TableName> sources =
        batch.tables.values().stream()
            .map(table -> table.route.source())
            .collect(Collectors.toSet());
    PipelinePlan spec = services.run().plan();
    return () -> {
      MatchedTables tables =
          MatchedTables.of(
              spec, services.source(), services.sink(), batch.record, sources::contains);
      StartupPlan plan =
          new StartupPlan(
              spec,
              tables,
              batch.record,
              services.wildcardColumns(),
              services.source(),
              services.sink());
      plan.checkLog();
      return plan;
    };
  }

  private Map<TableRoute, TableGeneration> prepare(StartBatch batch, StartupPlan plan) {
    plan.warnings().forEach(services::warnOnce);
    plan.refusals().forEach((route, error) -> refuse(batch, route.target().toString(), error));
    Map<TableRoute, TableGeneration> generations = new HashMap<>();
    Set<CoordinatedTable> unplanned = new HashSet<>(batch.tables.values());
    for (TableStart start : plan.starts()) {
      CoordinatedTable table = tableOf(batch, start.route());
      unplanned.remove(table);
      generations.put(start.route(), table.current());
      if (start instanceof TableStart.Rename rename) {
        inherit(table, roster.add(rename.next(), Instant.now()));
      } else if (start instanceof TableStart.NewCopy newCopy) {
        startAnew(batch, table, newCopy.why());
      } else if (start instanceof TableStart.Adopt adopt) {
        startAnew(batch, table, adopt.then());
      }
    }
    unplanned.forEach(table -> leaveOut(batch, table, plan));
    // This write also shows that the run still owns the pipeline, before any target is touched.
    services.ownership().update(roster::describeIn);
    return generations;
  }

  /** The table's position says nothing about its new rows, so the record gives it up first. */
  private void startAnew(StartBatch batch, CoordinatedTable table, @Nullable RecopyRequest why) {
    roster.release(table);
    if (why != null) {
      services.ownership().requestRecopy(table.target(), why);
    }
    RecopyRequest open = services.ownership().record().recopies().get(table.name());
    // A user's request that came after the plan was made stays open.
    if (open != null
        && (!open.asked()
            || open.equals(why)
            || open.equals(batch.record.recopies().get(table.name())))) {
      batch.granted.put(table.name(), open);
    }
  }

  /** Gives a table's position to its new name, so that the log is kept whenever the run ends. */
  private void inherit(CoordinatedTable old, CoordinatedTable renamed) {
    roster.detach(old);
    if (renamed.activity == CoordinatedTable.Activity.IDLE) {
      renamed.held = old.held;
      renamed.source = new DiscoveredTable(renamed.route.source(), old.source.primaryKey());
      renamed.possibleOrigins = Set.of(old);
      renamed.life = renamed.life.restarting(TablePhase.CATCHING_UP, Instant.now(), Duration.ZERO);
    }
  }

  /**
   * Handles a table that the spec no longer gives a route, as when its new key is an excluded
   * column.
   */
  private void leaveOut(StartBatch batch, CoordinatedTable table, StartupPlan plan) {
    DiscoveredTable now = plan.tables().present().get(table.route.source());
    Optional<String> why = Optional.ofNullable(now).flatMap(services.run().plan()::skipReason);
    if (why.isPresent() && (table.listed || table.held != null || table.state != null)) {
      refuse(batch, table.name(), EngineCodes.MATCH_SKIPPED.error(table.route.source(), why.get()));
    } else {
      batch.tables.remove(table.name());
      roster.remove(table, Instant.now());
    }
  }

  private TableInitializer.InitializedTables initialize(
      StartupPlan plan, Map<TableRoute, TableGeneration> generations, boolean resuming) {
    return new TableInitializer(
            services.run(), plan, services.source(), services.sink(), services.declared())
        .initialize(generations, resuming);
  }

  private List<TableAssignment> finish(
      StartBatch batch, StartupPlan plan, TableInitializer.InitializedTables result) {
    result.refusals().forEach((route, error) -> refuse(batch, route.target().toString(), error));
    for (TableStart start : plan.starts()) {
      CoordinatedTable table = batch.tables.get(start.route().target().toString());
      if (table != null
          && (start instanceof TableStart.SourceGone || start instanceof TableStart.Rename)) {
        end(batch, table, start, result.renamed().contains(start.route()));
      }
    }
    List<TableAssignment> running =
        result.assignments().stream()
            .filter(assignment -> supervisor.run(tableOf(batch, assignment.route()), assignment))
            .toList();
    batches.remove(batch);
    if (!batch.granted.isEmpty()) {
      services
          .ownership()
          .update(
              record -> {
                Map<String, RecopyRequest> open = new TreeMap<>(record.recopies());
                // A different request that was made for the same target meanwhile stays.
                batch.granted.forEach(open::remove);
                return roster.describeIn(record).withRecopies(open);
              });
    }
    return running;
  }

  /** Ends the life of a table whose source is gone or has another name. */
  private void end(StartBatch batch, CoordinatedTable table, TableStart start, boolean renamed) {
    table.activity = CoordinatedTable.Activity.IDLE;
    RecopyRequest open = services.ownership().record().recopies().get(table.name());
    if (open != null && !open.asked()) {
      batch.granted.put(table.name(), open);
    }
    if (renamed && start instanceof TableStart.Rename rename) {
      LOG.lifecycle(
          LifecycleEventType.SCHEMA_DRIFT,
          table.target(),
          "renamed to {}, as its source was",
          rename.next().target());
      roster.remove(table, Instant.now());
    } else if (start instanceof TableStart.SourceGone gone && !gone.hasTarget()) {
      roster.remove(table, Instant.now());
    } else {
      LOG.event(EngineCodes.SOURCE_DROPPED.event(table.route.source(), table.target()));
      roster.markDropped(table, Instant.now());
    }
  }

  private void refuse(StartBatch batch, String name, UrutauException error) {
    batch.granted.remove(name);
    supervisor.refuse(Objects.requireNonNull(batch.tables.remove(name)), error);
  }

  private void failAll(StartBatch batch, UrutauException error) {
    batches.remove(batch);
    List.copyOf(batch.tables.keySet()).forEach(name -> refuse(batch, name, error));
  }

  private static CoordinatedTable tableOf(StartBatch batch, TableRoute route) {
    return Objects.requireNonNull(batch.tables.get(route.target().toString()));
  }
}
