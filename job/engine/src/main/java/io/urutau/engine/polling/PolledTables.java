package io.urutau.engine.polling;

import io.urutau.concurrent.QueryTimer;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.RowFilter;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.FollowedTable;
import io.urutau.source.QuerySource;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Says which of a pipeline's tables are polled and which are read from the log. */
final class PolledTables {
  /** Tables start together, so they all wait this long for one that is locked. */
  private static final Duration LOCK_PATIENCE = Duration.ofSeconds(4);

  private final Map<TableName, QueryTimer> timers = new ConcurrentHashMap<>();
  private final PipelinePlan plan;
  private final boolean anyLogged;
  private final boolean anyPolled;

  PolledTables(PipelinePlan plan) {
    this.plan = plan;
    anyLogged = plan.entries().anyMatch(route -> !route.polled());
    anyPolled = plan.entries().anyMatch(TableRoute::polled);
  }

  /**
   * Whether any table is read from the log. If none is, the log must not be touched, since the
   * account may have no right to it.
   */
  boolean anyLogged() {
    return anyLogged;
  }

  boolean anyPolled() {
    return anyPolled;
  }

  boolean isPolled(SourceTable table) {
    return anyPolled && table.routeIn(plan).polled();
  }

  /** Returns the tables that are read from the log, with positions of the connector's own type. */
  List<FollowedTable> loggedOnly(List<FollowedTable> tables) {
    return tables.stream()
        .filter(each -> !isPolled(each.table()))
        .map(PollPosition::inLog)
        .toList();
  }

  /** Returns the routes that are read from the log. */
  static List<TableRoute> logged(List<TableRoute> routes) {
    return routes.stream().filter(route -> !route.polled()).toList();
  }

  /**
   * Describes a polled table, after checking that its cursor column exists and has a usable type.
   */
  SourceTable checkAndDescribe(TableRoute route, QuerySource database) {
    String column = Objects.requireNonNull(route.input().polling()).cursor();
    // Describing the table with a filter on the cursor fails if there is no such column.
    database.describe(
        route.with(
            route
                .selection()
                .filteredBy(new RowFilter.Where(column, RowFilter.Operator.IS_NULL, List.of()))));
    requireUnlocked(route.source(), database);
    PollCursor.read(route, database);
    return database.describe(route);
  }

  /** A query for no rows is slow only if it waits for a lock. */
  private void requireUnlocked(TableName table, QuerySource database) {
    String query =
        "SELECT 1 AS one FROM %s.%s LIMIT 0"
            .formatted(database.quote(table.namespace()), database.quote(table.name()));
    Supplier<TableName> probe =
        () -> {
          database.select(query, columns -> row -> {});
          return table;
        };
    if (timers
        .computeIfAbsent(table, unused -> new QueryTimer(LOCK_PATIENCE))
        .limit(probe)
        .isEmpty()) {
      throw PollCodes.TABLE_LOCKED.error(table);
    }
  }
}
