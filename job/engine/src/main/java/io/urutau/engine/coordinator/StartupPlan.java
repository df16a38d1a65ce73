package io.urutau.engine.coordinator;

import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.transform.AppendChangeColumns;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.sink.TargetLookup;
import io.urutau.source.Source;
import io.urutau.state.AppendState;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a start would do with each of some tables, worked out from the spec, the source's catalog
 * and the state in the destination. Making a plan changes nothing; {@link TableInitializer} carries
 * it out. A table that cannot start is among the {@link #refusals}, and keeps no other from
 * starting.
 */
final class StartupPlan {
  private final PipelinePlan spec;
  private final Source source;
  private final Sink sink;
  private final InitialLoad load;
  private final MatchedTables tables;
  private final TableStartPlanner planner;
  private final Map<TableRoute, TableStart> starts = new LinkedHashMap<>();
  private final Map<TableRoute, UrutauException> refusals = new LinkedHashMap<>();
  private final Map<TableRoute, TableState> states = new ConcurrentHashMap<>();
  private final Map<TableRoute, TableRoute> substituteRoutes = new ConcurrentHashMap<>();
  private final Map<TableRoute, AppendState> appendStates = new ConcurrentHashMap<>();
  private final Map<TableRoute, List<Column>> preparedColumns = new ConcurrentHashMap<>();
  private final Queue<CodedEvent> warnings = new ConcurrentLinkedQueue<>();

  /**
   * Makes the plan.
   *
   * @param record must have been read before this reads the targets. A table commits before the
   *     record does, so in the other order a table could seem to be behind the record
   */
  StartupPlan(
      PipelinePlan spec,
      MatchedTables tables,
      @Nullable PipelineRecord record,
      WildcardColumnCheck wildcardColumns,
      Source source,
      Sink sink) {
    this.spec = source.catalog().withNameRules(spec);
    this.source = source;
    this.sink = sink;
    this.load = InitialLoad.of(source);
    this.tables = tables;
    planner = new TableStartPlanner(source.log(), load, record);
    warnings.addAll(tables.warnings());
    refusals.putAll(tables.refusals());
    Map<TableRoute, UrutauException> errors = new HashMap<>();
    Map<TableRoute, TableSchema> schemas =
        load.tracksCatalog() ? check(tables.existing(), errors::put) : Map.of();
    starts.putAll(
        TableBatches.each(
            tables.routes(), TableBatches.DESTINATION_THREADS, this::plan, this::refuse));
    new LogReachCheck(source.log(), planner, record).replanAfterGaps(starts, this::refuse);
    Set<TableRoute> established =
        starts.values().stream()
            .filter(StartupPlan::isEstablished)
            .map(TableStart::route)
            .collect(Collectors.toSet());
    errors.putAll(wildcardColumns.refusals(tables, schemas, established, warnings::add));
    TableBatches.each(
        List.copyOf(starts.values()),
        TableBatches.DESTINATION_THREADS,
        start -> check(start, schemas.get(start.route()), errors.get(start.route())),
        (start, error) -> refuse(start.route(), error));
  }

  /**
   * Checks that the source's log reaches back to each table that goes on from a stored position.
   */
  void checkLog() {
    LogReachCheck.checkResume(source.log(), starts(), this::refuse);
  }

  MatchedTables tables() {
    return tables;
  }

  List<TableStart> starts() {
    return List.copyOf(starts.values());
  }

  Map<TableRoute, UrutauException> refusals() {
    return refusals;
  }

  /** Whether the source counts this refusal of a named table as a mistake in the spec. */
  boolean blamesSpec(UrutauException refusal) {
    return source.catalog().blamesSpec(refusal);
  }

  List<CodedEvent> warnings() {
    return List.copyOf(warnings);
  }

  /** Returns the state that the table's target was found with, or null if it has none. */
  @Nullable TableState foundState(TableRoute route) {
    return states.get(route);
  }

  /**
   * Returns how {@code _seq} begins in a table that is copied or adopted, or null if the table is
   * not to have that column.
   */
  @Nullable AppendState appendState(TableRoute route) {
    return appendStates.get(route);
  }

  /**
   * Returns the route to pass to the source when the table is attached. See {@link
   * #findSubstituteRoute}.
   */
  TableRoute toAttach(TableRoute route) {
    return substituteRoutes.getOrDefault(route, route);
  }

  /** See {@link StartingSchema#of}. */
  TableSchema startingSchema(TableStart start, TableSchema source, boolean numbered) {
    return StartingSchema.of(
        start, source, numbered, preparedColumns.getOrDefault(start.route(), List.of()));
  }

  boolean isPresent(TableRoute route) {
    return tables.present().containsKey(route.source());
  }

  private void refuse(TableRoute route, UrutauException error) {
    starts.remove(route);
    refusals.put(route, error);
  }

  private TableStart plan(TableRoute route) {
    TargetLookup found = sink.find(route);
    if (found instanceof TargetLookup.Absent absent) {
      preparedColumns.put(route, absent.columns());
    }
    boolean matched = spec.wildcardOf(new DiscoveredTable(route.source(), List.of())).isPresent();
    if (found instanceof TargetLookup.ExternallyModified modified) {
      states.put(route, modified.stored().state());
    } else if (found instanceof TargetLookup.Managed managed) {
      TableState state = managed.stored().state();
      states.put(route, state);
      Optional<TableRoute> renamed =
          matched && !isPresent(route) ? renamedRoute(route, state) : Optional.empty();
      if (renamed.isPresent()) {
        return sink.find(renamed.get()) instanceof TargetLookup.Absent
            ? new TableStart.Rename(route, renamed.get())
            : new TableStart.SourceGone(route, true);
      }
    } else if (matched && !isPresent(route)) {
      return new TableStart.SourceGone(route, false);
    }
    return planner.plan(route, found, isPresent(route));
  }

  /** A table's last commit under its old name stores the new name of its source. */
  private Optional<TableRoute> renamedRoute(TableRoute route, TableState state) {
    TableName stored = state.followed().source().name();
    return spec.wildcardOf(new DiscoveredTable(stored, List.of()))
        .map(entry -> spec.routeOf(stored, route.primaryKey()))
        .filter(
            next ->
                !next.target().equals(route.target())
                    && next.declaration().equals(state.followed().declaration()));
  }

  /** Whether the target already holds rows of the kind that the spec asks for now. */
  private static boolean isEstablished(TableStart start) {
    TableContents published = start.published();
    return start instanceof TableStart.Resume
        || (published != null && published.declaration().equals(start.route().declaration()));
  }

  /**
   * Throws whatever keeps the table from starting as planned.
   *
   * @param schema what the source's check gave for the table
   * @param error what that check found wrong with it
   */
  private TableStart check(
      TableStart start, @Nullable TableSchema schema, @Nullable UrutauException error) {
    TableRoute route = start.route();
    if (error != null && !(start instanceof TableStart.Resume && findSubstituteRoute(route))) {
      throw error;
    }
    if ((start instanceof TableStart.NewCopy || start instanceof TableStart.Adopt)
        && !start.skipsGap(load)) {
      // Two kinds of table have no schema yet: a missing one, for which this check throws the
      // source's own error, and a topic, whose messages are sampled only now.
      TableSchema columns = schema != null ? schema : source.catalog().check(List.of(route)).get(0);
      checkTarget(start, columns);
      warnings.addAll(sink.checkReaders(route, startingSchema(start, columns, false)));
    } else if (start instanceof TableStart.Resume resume) {
      warnings.addAll(sink.checkReaders(route, resume.stored().state().followed().schema()));
    }
    if (start instanceof TableStart.NewCopy newCopy
        && newCopy.found() != null
        && newCopy.found().followed().declaration().equals(route.declaration())) {
      source.catalog().checkSuccessor(newCopy.found().followed().source(), route);
    }
    return start;
  }

  /**
   * Checks that the sink accepts the target's columns, and decides whether an append table gets
   * {@code _op} and {@code _seq}.
   */
  private void checkTarget(TableStart start, TableSchema schema) {
    TableRoute route = start.route();
    TableContents published = start.published();
    AppendState before = published == null ? null : published.append();
    boolean keepsColumns =
        isEstablished(start)
            || (start instanceof TableStart.Adopt adopt && !adopt.columns().isEmpty());
    if (!WriteStrategy.of(route).numbersRows()
        || (keepsColumns ? before == null : source.catalog().onlyInserts(route))) {
      sink.check(route, startingSchema(start, schema, false));
      return;
    }
    DiscoveredTable table = tables.present().get(route.source());
    List<Integer> key =
        AppendChangeColumns.keyIds(route, schema, table == null ? List.of() : table.primaryKey());
    try {
      sink.check(route, startingSchema(start, schema, true));
      appendStates.put(route, new AppendState(before == null ? 0 : before.lastSeq(), 0, key));
    } catch (UrutauException e) {
      if (e.retryable() || keepsColumns) {
        throw e;
      }
      // A target that the user created beforehand may have only the source's columns.
      sink.check(route, startingSchema(start, schema, false));
      warnings.add(TransformCodes.NOT_NUMBERED.event(route.target(), e.event().message()));
    }
  }

  /**
   * Lets a table resume although its route fails the source's check.
   *
   * <p>A column that the spec names, for example in a filter, may have been renamed or dropped
   * since the copy. The stored definition follows that column by its id, so the source only has to
   * log the table. A route that names no columns is enough for that.
   *
   * @return false if even that route fails the check
   */
  private boolean findSubstituteRoute(TableRoute route) {
    if (route.polled()) {
      return false;
    }
    List<String> key = Objects.requireNonNull(tables.present().get(route.source())).primaryKey();
    TableRoute substitute =
        new TableRoute(
                route.source(),
                route.target(),
                route.writeMode(),
                !route.primaryKey().isEmpty() && !key.isEmpty() ? key : route.primaryKey(),
                List.of(),
                false,
                1)
            .with(
                new TableSelection(
                    List.of(), List.of(), null, Map.of(), route.selection().skipDeletes(), null));
    try {
      source.catalog().check(List.of(substitute));
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      return false;
    }
    substituteRoutes.put(route, substitute);
    return true;
  }

  private Map<TableRoute, TableSchema> check(
      List<TableRoute> routes, BiConsumer<TableRoute, UrutauException> errors) {
    Map<TableRoute, TableSchema> schemas = new HashMap<>();
    TableBatches.together(
        routes,
        some -> {
          Iterator<TableSchema> checked = source.catalog().check(some).iterator();
          some.forEach(route -> schemas.put(route, checked.next()));
        },
        error -> !error.concernsPipeline() || (!error.retryable() && passesWithoutTables(error)),
        errors);
    return schemas;
  }

  /** Whether the server itself passes the source's check, so that the error is that of a table. */
  private boolean passesWithoutTables(UrutauException error) {
    try {
      source.catalog().check(List.of());
      return true;
    } catch (UrutauException ofServer) {
      // Prefer the first error: it knows the tables, which its suggested fix may have to name.
      throw ofServer.is(error.code()) ? error : ofServer;
    }
  }
}
