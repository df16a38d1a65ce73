package io.urutau.engine.coordinator;

import io.urutau.error.CodedEvent;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.source.Source;
import io.urutau.state.DetachedTable;
import io.urutau.state.PipelineRecord;
import io.urutau.state.TableContents;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's tables according to the source's catalog now.
 *
 * @param routes first those of the tables that the spec names, then those of the tables that its
 *     wildcards match
 * @param present the tables that the source has, by name
 * @param warnings one for each table that a wildcard matches, but that cannot get the route that
 *     its entry asks for
 * @param refusals the matched tables that have a target and cannot go on, such as one that has lost
 *     its primary key. They are not in {@code routes}
 * @param clashes the matched tables that get no target, because another table wants the same one
 */
public record MatchedTables(
    List<TableRoute> routes,
    Map<TableName, DiscoveredTable> present,
    List<CodedEvent> warnings,
    Map<TableRoute, UrutauException> refusals,
    Map<TableName, UrutauException> clashes) {

  /**
   * Lists the source's tables and matches them with the spec.
   *
   * <p>A matched table that was dropped stays until its last changes have been read. A matched
   * table keeps the write mode of its existing target, even if it has gained or lost a primary key.
   */
  public static MatchedTables of(
      PipelinePlan plan, Source source, Sink sink, @Nullable PipelineRecord record) {
    return of(plan, source, sink, record, table -> true);
  }

  /** Does the same for a pipeline that has no targets yet. */
  public static MatchedTables of(PipelinePlan plan, Source source) {
    return new TableMatcher(plan, source, null, route -> false).match(table -> true);
  }

  /**
   * Gives routes only to the {@code wanted} source tables, and so looks no other table's target up.
   * {@link #present} and {@link #clashes} are still complete.
   */
  static MatchedTables of(
      PipelinePlan plan,
      Source source,
      Sink sink,
      @Nullable PipelineRecord record,
      Predicate<TableName> wanted) {
    return new TableMatcher(
            plan, source, record, route -> record != null && holdsOtherMode(route, sink, record))
        .match(wanted);
  }

  /**
   * Whether the existing target has a key while its source table has none, or the other way round.
   */
  private static boolean holdsOtherMode(TableRoute route, Sink sink, PipelineRecord record) {
    boolean keyless = route.primaryKey().isEmpty();
    PipelineRecord.RecordedTable listed = PipelineRecord.recordedTable(record, route);
    DetachedTable detached = PipelineRecord.detachedTable(record, route);
    // A table without a position has never started, so the record does not know its target's key.
    DiscoveredTable recorded =
        listed != null
            ? listed.source()
            : detached != null && detached.held() != null ? detached.source() : null;
    if (!route.source().fitsAsTarget()
        || (recorded != null && recorded.primaryKey().isEmpty() == keyless)) {
      return false;
    }
    TargetLookup target = sink.find(route);
    StoredTable stored =
        target instanceof TargetLookup.Managed managed
            ? managed.stored()
            : target instanceof TargetLookup.ExternallyModified externallyModified
                ? externallyModified.stored()
                : null;
    if (stored == null) {
      return false;
    }
    TableContents contents = stored.state().followed();
    return contents.source().name().equals(route.source()) && contents.schema().hasKey() == keyless;
  }

  /**
   * Returns the routes of the named tables, and then those of the matched tables that the pipeline
   * record knows. It does not ask the source.
   */
  public static List<TableRoute> recorded(PipelinePlan plan, @Nullable PipelineRecord record) {
    Map<TableName, TableRoute> routes = new LinkedHashMap<>();
    plan.routes().forEach(route -> routes.put(route.target(), route));
    PipelinePlan ignoringCase = plan.ignoringCase();
    for (DiscoveredTable table :
        record == null ? List.<DiscoveredTable>of() : record.sources().values()) {
      plan.match(table)
          .or(() -> ignoringCase.match(table))
          .ifPresent(route -> routes.putIfAbsent(route.target(), route));
    }
    return List.copyOf(routes.values());
  }

  /** Returns the routes whose source table exists. */
  public List<TableRoute> existing() {
    return routes.stream().filter(route -> present.containsKey(route.source())).toList();
  }
}
