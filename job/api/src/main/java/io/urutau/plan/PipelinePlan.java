package io.urutau.plan;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A pipeline as it was compiled from its spec.
 *
 * @param originalName the name under which the pipeline's state is stored, in the destination and
 *     in the source. It differs from {@code pipeline} only after a rename
 * @param routes those of the tables that the spec names, in its order; no two share a source or a
 *     target
 * @param commitInterval the time between two commit boundaries
 */
public record PipelinePlan(
    String pipeline,
    String originalName,
    SourcePlan source,
    SinkPlan sink,
    List<TableRoute> routes,
    Duration commitInterval,
    WildcardRules wildcards,
    OnTableError onTableError)
    implements Serializable {
  /** What a run does when one table has an error that does not pass by itself. */
  public enum OnTableError {
    /** The table fails, and the others go on. */
    ISOLATE,
    /** The run ends. */
    STOP
  }

  /** Makes a plan whose tables fail one by one. */
  public PipelinePlan(
      String pipeline,
      SourcePlan source,
      SinkPlan sink,
      List<TableRoute> routes,
      Duration commitInterval,
      WildcardRules wildcards) {
    this(pipeline, pipeline, source, sink, routes, commitInterval, wildcards, OnTableError.ISOLATE);
  }

  public PipelinePlan {
    routes = List.copyOf(routes);
  }

  public PipelinePlan withSource(SourcePlan other) {
    return new PipelinePlan(
        pipeline, originalName, other, sink, routes, commitInterval, wildcards, onTableError);
  }

  /** Returns this plan for a source that ignores the case of table and database names. */
  public PipelinePlan ignoringCase() {
    return new PipelinePlan(
        pipeline,
        originalName,
        source,
        sink,
        routes,
        commitInterval,
        wildcards.ignoringCase(),
        onTableError);
  }

  /**
   * Returns the table once for each spelling of its name in the spec, or as it is if the spec does
   * not name it.
   */
  public List<DiscoveredTable> spellingsOf(DiscoveredTable table) {
    List<DiscoveredTable> named =
        namesOf(table).map(name -> new DiscoveredTable(name, table.primaryKey())).toList();
    return named.isEmpty() ? List.of(table) : named;
  }

  /** Whether a schema or database of the source can hold a table of this pipeline. */
  public boolean reads(String namespace) {
    return routes.stream().anyMatch(route -> same(route.source().namespace(), namespace))
        || wildcards.mayMatchIn(namespace);
  }

  /** The route of a table that the spec names, or that a wildcard matches and that has this key. */
  public TableRoute routeOf(TableName source, List<String> key) {
    return routes.stream()
        .filter(route -> route.source().equals(source))
        .findFirst()
        .or(
            () ->
                wildcardOf(new DiscoveredTable(source, key))
                    .map(
                        entry ->
                            entry.route(
                                new DiscoveredTable(source, key),
                                !key.isEmpty() || !entry.usesTableKey())))
        .orElseGet(() -> routeIgnoringCase(source, key));
  }

  /** If a replicated table matches no entry exactly, its source must be one that ignores case. */
  private TableRoute routeIgnoringCase(TableName source, List<String> key) {
    if (wildcards.anyCase()) {
      throw new NoSuchElementException("no route for " + source);
    }
    return ignoringCase().routeOf(source, key);
  }

  /** The largest number of writers that any table has. */
  public int mostWriters() {
    return entries().mapToInt(TableRoute::writers).max().orElse(1);
  }

  /** Whether any table has maintenance. */
  public boolean maintains() {
    return entries().anyMatch(route -> !route.policies().maintenance().isEmpty());
  }

  /**
   * The route that a wildcard gives a table. Empty if no wildcard matches it, if the spec names it,
   * or if there is an {@link #skipReason}. Two such routes may have the same target.
   */
  public Optional<TableRoute> match(DiscoveredTable table) {
    return wildcardOf(table)
        .filter(entry -> entry.skipReason(table).isEmpty())
        .map(entry -> entry.route(table, !table.primaryKey().isEmpty()));
  }

  /**
   * Why a table is left out although a wildcard matches it, as a clause for a warning. The user
   * resolves that by giving the table its own entry, or by listing it in {@code source.exclude}.
   */
  public Optional<String> skipReason(DiscoveredTable table) {
    return wildcardOf(table).flatMap(entry -> entry.skipReason(table));
  }

  /** The routes of the named tables, then the templates of the wildcards. */
  public Stream<TableRoute> entries() {
    return wildcards.after(routes);
  }

  /** The entry that matches a table, unless the spec names the table. */
  public Optional<WildcardEntry> wildcardOf(DiscoveredTable table) {
    return wildcards.entryFor(table.name()).filter(entry -> namesOf(table).findAny().isEmpty());
  }

  private Stream<TableName> namesOf(DiscoveredTable table) {
    return routes.stream()
        .map(TableRoute::source)
        .filter(name -> same(name.name(), table.name().name()))
        .filter(name -> same(name.namespace(), table.name().namespace()));
  }

  private boolean same(String spelled, String name) {
    return wildcards.anyCase() ? spelled.equalsIgnoreCase(name) : spelled.equals(name);
  }
}
