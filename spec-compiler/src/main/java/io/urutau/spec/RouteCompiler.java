package io.urutau.spec;

import io.urutau.config.SpecSection;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.NamePattern;
import io.urutau.plan.TableInput;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePattern;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.plan.WildcardEntry;
import io.urutau.plan.WildcardRules;
import io.urutau.plan.WriteMode;
import io.urutau.sink.SinkSpec;
import io.urutau.source.DatabaseSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Compiles {@code tables}, and any discovery that the source asks for, into routes and wildcards.
 * It refuses two entries with the same source, and two routes with the same target.
 */
final class RouteCompiler {
  private final ChosenConnectors chosen;

  private final Optional<SpecSection> source;
  private final Optional<SpecSection> sink;
  private final PolicyCompiler policies;
  private final Map<TablePattern, String> sources = new HashMap<>();
  private final Map<TableName, SpecSection> targets = new HashMap<>();
  private final List<TableRoute> routes = new ArrayList<>();
  private final List<WildcardEntry> wildcards = new ArrayList<>();
  private boolean readsLog;

  /**
   * The tables that a spec mirrors.
   *
   * @param readsLog false if every table is polled
   */
  record CompiledTables(List<TableRoute> routes, WildcardRules wildcards, boolean readsLog) {
    Stream<TableRoute> entries() {
      return wildcards.after(routes);
    }

    /**
     * Returns the targets' namespaces in the spec's order, with those of named tables before those
     * of wildcards.
     */
    List<String> targetNamespaces() {
      return entries().map(route -> route.target().namespace()).distinct().toList();
    }
  }

  /**
   * What identifies the rows of one entry.
   *
   * @param writeMode the route's mode. An append-idempotent entry that needs no key is a plain
   *     append
   * @param sourceKey the source's columns by which rows are replaced; empty unless the entry
   *     upserts
   * @param targetKey the target's key, which is {@code sourceKey} or the metadata columns of an
   *     identity
   * @param appendKey the columns whose change an append table records as a delete and an insert
   */
  private record EntryKey(
      WriteMode writeMode,
      List<String> sourceKey,
      List<String> targetKey,
      List<String> appendKey) {}

  private RouteCompiler(ChosenConnectors chosen) {
    this.chosen = chosen;
    this.source = chosen.source();
    this.sink = chosen.sink();
    this.policies = new PolicyCompiler(chosen);
  }

  static CompiledTables compile(SpecSection spec, ChosenConnectors chosen) {
    return new RouteCompiler(chosen).tables(spec);
  }

  private CompiledTables tables(SpecSection spec) {
    Optional<List<SpecSection>> tables = spec.value(PipelineKeys.TABLES);
    tables.orElse(List.of()).forEach(this::add);
    refuseTargetsOfDeadLetters();

    Optional<DatabaseSpec.Discovery> discovery =
        chosen.database().flatMap(database -> source.flatMap(database::discovery));
    if (discovery.isPresent()) {
      discover(discovery.get());
    } else {
      if (!spec.has(PipelineKeys.TABLES)) {
        spec.at(PipelineKeys.TABLES).refuse("required: the tables to mirror");
      } else if (tables.filter(List::isEmpty).isPresent()) {
        spec.at(PipelineKeys.TABLES).refuse("needs at least one table");
      }
      if (sources.keySet().stream().noneMatch(TablePattern::wild)) {
        source.ifPresent(
            section ->
                section.refuseWithoutEffect(SourceKeys.EXCLUDE, "without a wildcard or discover"));
      }
    }
    if (wildcards.isEmpty()) {
      return new CompiledTables(routes, WildcardRules.NONE, readsLog || sources.isEmpty());
    }
    List<TablePattern> exclude =
        source.flatMap(section -> section.value(SourceKeys.EXCLUDE)).orElse(List.of());
    return new CompiledTables(
        routes,
        new WildcardRules(
            wildcards,
            exclude,
            chosen.database().map(DatabaseSpec::systemNamespaces).orElse(List.of())),
        readsLog);
  }

  private void add(SpecSection table) {
    Optional<TablePattern> pattern = table.value(TableKeys.SOURCE);
    boolean wild = pattern.filter(TablePattern::wild).isPresent();
    Optional<WriteMode> mode =
        table.has(TableKeys.WRITE_MODE) ? table.value(TableKeys.WRITE_MODE) : defaultMode();
    Optional<TableName> target = pattern.flatMap(found -> claimTarget(table, found));
    TableInputCompiler inputCompiler = new TableInputCompiler(table, chosen);
    readsLog |= !inputCompiler.isPolled();
    if (mode.isEmpty()) {
      return;
    }

    if (wild) {
      table.refuseWithoutEffect(
          TableKeys.PRIMARY_KEY, "on a wildcard, whose keys come from the catalog");
    }
    SelectionCompiler selectionCompiler = new SelectionCompiler(table);
    EntryKey key = keyOf(table, mode.get(), wild, selectionCompiler, inputCompiler);
    // A wildcard that leaves the write mode open appends the matches that have no key.
    boolean mayAppend =
        key.writeMode() != WriteMode.UPSERT
            || (wild
                && !table.has(TableKeys.WRITE_MODE)
                && !PolicyCompiler.needsKey(table)
                && !inputCompiler.isPolled());
    selectionCompiler.check(mode.get(), key.sourceKey(), mayAppend);
    policies.check(table, mode.get());
    table.value(TableKeys.WORKERS).ifPresent(DeploymentNeedsCompiler::checkBounds);
    inputCompiler.check(mode.get(), key.sourceKey(), selectionCompiler.metadata());
    TableInput input = inputCompiler.input();
    if (pattern.isEmpty() || target.isEmpty()) {
      return;
    }
    Function<WriteMode, TableRoute> route =
        writeMode ->
            new TableRoute(
                nameOf(pattern.get()),
                target.get(),
                writeMode,
                key.targetKey(),
                table.value(TableKeys.PARTITION_BY).orElse(List.of()),
                table.valueOrDefault(TableKeys.CREATE_IF_NOT_EXISTS),
                table
                    .value(TableKeys.WORKERS)
                    .flatMap(workers -> workers.value(TableKeys.WORKER_NUMBER))
                    .map(Long::intValue)
                    .orElse(TableKeys.DEFAULT_WORKERS),
                selectionCompiler.selection(writeMode),
                selectionCompiler.metadata(),
                policies.of(table, writeMode),
                input,
                key.appendKey());
    if (wild) {
      TableRoute keyless =
          mayAppend && !selectionCompiler.hasMutableFilter() ? route.apply(WriteMode.APPEND) : null;
      wildcards.add(new WildcardEntry(pattern.get(), route.apply(key.writeMode()), keyless));
    } else {
      routes.add(route.apply(key.writeMode()));
    }
  }

  /**
   * Returns an entry's target, and reports the entry if an earlier one has the same source or
   * target.
   */
  private Optional<TableName> claimTarget(SpecSection table, TablePattern pattern) {
    Optional<TableName> target = new TargetCompiler(chosen).target(table, pattern);
    String sameSource = sources.putIfAbsent(pattern, table.path());
    SpecSection sameTarget =
        target
            .filter(name -> !pattern.wild())
            .map(name -> targets.putIfAbsent(name, table))
            .orElse(null);
    if (sameSource != null) {
      table.at(TableKeys.SOURCE).refuse(pattern + " is already listed as " + sameSource);
    } else if (sameTarget != null) {
      table
          .at(TableKeys.TARGET)
          .refuse(
              "%s is already the target of %s; give each source its own"
                  .formatted(target.orElseThrow(), sameTarget.path()));
    }
    return target;
  }

  private void refuseTargetsOfDeadLetters() {
    for (TableRoute route : routes) {
      DeadLetterRoute.of(route)
          .map(letters -> targets.get(letters.target()))
          .ifPresent(
              entry ->
                  entry
                      .at(TableKeys.TARGET)
                      .refuse(
                          "the dead letters of %s go to this table; choose another target"
                              .formatted(route.target())));
    }
  }

  private void discover(DatabaseSpec.Discovery discovery) {
    readsLog = true;
    sink.filter(section -> !section.has(SinkSpec.NAMESPACE))
        .ifPresent(
            section -> section.at(SinkSpec.NAMESPACE).refuse("required with " + discovery.key()));
    Optional<String> namespace = new TargetCompiler(chosen).defaultNamespace();
    Optional<WriteMode> mode = defaultMode();
    if (namespace.isEmpty() || mode.isEmpty()) {
      return;
    }
    for (NamePattern schema : discovery.namespaces()) {
      TablePattern pattern = new TablePattern(schema, NamePattern.ANY);
      Function<WriteMode, TableRoute> route =
          writeMode ->
              new TableRoute(
                  nameOf(pattern),
                  new TableName(namespace.get(), "*"),
                  writeMode,
                  List.of(),
                  List.of(),
                  TableKeys.DEFAULT_CREATE_IF_NOT_EXISTS,
                  TableKeys.DEFAULT_WORKERS,
                  TableSelection.ALL,
                  List.of(),
                  policies.pipelineWide(writeMode),
                  TableInput.LOG);
      wildcards.add(
          new WildcardEntry(pattern, route.apply(mode.get()), route.apply(WriteMode.APPEND)));
    }
  }

  private Optional<WriteMode> defaultMode() {
    return sink.flatMap(section -> section.value(SinkKeys.DEFAULTS))
        .flatMap(defaults -> defaults.value(SinkKeys.DEFAULT_WRITE_MODE));
  }

  /** A wildcard gets no key here, because each match has its own in the source's catalog. */
  private static EntryKey keyOf(
      SpecSection table,
      WriteMode mode,
      boolean wild,
      SelectionCompiler selection,
      TableInputCompiler input) {
    return switch (mode) {
      case UPSERT -> {
        List<String> key = wild ? List.of() : primaryKey(table);
        yield new EntryKey(mode, key, key, List.of());
      }
      case APPEND -> {
        List<String> key = wild ? List.of() : table.value(TableKeys.PRIMARY_KEY).orElse(List.of());
        yield new EntryKey(mode, List.of(), List.of(), appendKey(key, selection.selection(mode)));
      }
      case APPEND_IDEMPOTENT -> {
        List<String> identity = input.identity(selection.metadata());
        yield new EntryKey(
            identity.isEmpty() ? WriteMode.APPEND : mode, List.of(), identity, List.of());
      }
    };
  }

  private static TableName nameOf(TablePattern pattern) {
    return new TableName(pattern.namespace().text(), pattern.name().text());
  }

  private static List<String> primaryKey(SpecSection table) {
    Optional<List<String>> key = table.value(TableKeys.PRIMARY_KEY);
    if (!table.has(TableKeys.PRIMARY_KEY) || key.filter(List::isEmpty).isPresent()) {
      table.at(TableKeys.PRIMARY_KEY).refuse("required when writeMode is upsert");
    }
    List<String> columns = key.orElse(List.of());
    if (Set.copyOf(columns).size() < columns.size()) {
      table.at(TableKeys.PRIMARY_KEY).refuse("names a column twice");
    }
    return columns;
  }

  /**
   * Returns an append table's key, or no key if one of its columns is not replicated. The remaining
   * columns would identify no row.
   */
  private static List<String> appendKey(List<String> key, TableSelection selection) {
    return key.stream().allMatch(column -> selection.replicates(column, List.of()))
        ? key
        : List.of();
  }
}
