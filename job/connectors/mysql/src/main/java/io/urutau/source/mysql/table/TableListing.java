package io.urutau.source.mysql.table;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.SourceCatalog;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lists a server's tables with their primary keys. It remembers the result, so that asking again
 * costs two small queries while nothing happens on the server. Any thread may use this.
 */
public final class TableListing {
  /** DDL that is not logged, and that was still running during a listing, is seen after this. */
  private static final Duration MAX_AGE = Duration.ofMinutes(10);

  /** A route is used within this time after the listing that gave it its key. */
  private static final Duration ROUTE_AGE = Duration.ofMinutes(1);

  private static final String DATABASES =
      """
      SELECT schema_name FROM information_schema.schemata
      WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
      ORDER BY 1
      """;

  /**
   * It is one statement, so that a table that is created or dropped meanwhile never lacks its key.
   */
  private static final String TABLES =
      """
      SELECT table_schema, table_name, 'table', '', 0 FROM information_schema.tables
      WHERE table_schema IN (%1$s) AND table_type = 'BASE TABLE'
      UNION ALL
      SELECT table_schema, table_name, 'key', column_name, seq_in_index
      FROM information_schema.statistics WHERE table_schema IN (%1$s) AND index_name = 'PRIMARY'
      UNION ALL
      SELECT table_schema, table_name, 'floating', '', 0 FROM information_schema.columns
      WHERE table_schema IN (%1$s) AND column_key = 'PRI' AND data_type IN ('float', 'double')
      ORDER BY 1, 2, 5
      """;

  private final Map<String, List<DiscoveredTable>> byDatabase = new HashMap<>();

  /** The tables as they were listed before they changed, each with when that was noticed. */
  private final Map<DiscoveredTable, Long> superseded = new HashMap<>();

  private List<String> databases = List.of();
  private final Set<String> currentDatabases = new HashSet<>();
  private String serverState = "";
  private long listedNanos;

  /** Lists the tables of these databases, as {@link SourceCatalog#tables} requires. */
  public synchronized List<DiscoveredTable> tables(MySqlSession session, Predicate<String> wanted) {
    String state = session.executed().label() + session.ddlCounters();
    if (!state.equals(serverState) || System.nanoTime() - listedNanos > MAX_AGE.toNanos()) {
      databases = session.query(DATABASES, row -> row.getString(1));
      byDatabase.keySet().retainAll(Set.copyOf(databases));
      currentDatabases.clear();
      serverState = state;
      listedNanos = System.nanoTime();
    }
    List<String> chosen = databases.stream().filter(wanted).toList();
    List<String> unread = chosen.stream().filter(name -> !currentDatabases.contains(name)).toList();
    if (!unread.isEmpty()) {
      Map<String, List<DiscoveredTable>> found =
          read(session, unread).collect(Collectors.groupingBy(table -> table.name().namespace()));
      unread.forEach(name -> replace(name, found.getOrDefault(name, List.of())));
    }
    return chosen.stream()
        .flatMap(name -> byDatabase.getOrDefault(name, List.of()).stream())
        .toList();
  }

  /**
   * Runs work that describes the routes' tables. A wildcard's route has the key from a listing, and
   * DDL may have changed that key since. That is no fault of the table, so its error is temporary.
   */
  public <T> T allowingForNewKeys(MySqlSession session, List<TableRoute> routes, Supplier<T> work) {
    try {
      return work.get();
    } catch (UrutauException e) {
      for (TableRoute route : e.is(MySqlCodes.BAD_KEY) ? routes : List.<TableRoute>of()) {
        if (route.source().toString().equals(e.event().fields().get("table"))
            && hasFormerKey(session, route)) {
          throw MySqlCodes.TABLE_CHANGING.error(route.source()).because(e);
        }
      }
      throw e;
    }
  }

  private synchronized boolean hasFormerKey(MySqlSession session, TableRoute route) {
    DiscoveredTable asRouted = new DiscoveredTable(route.source(), route.primaryKey());
    return !tables(session, route.source().namespace()::equals).contains(asRouted)
        && superseded.containsKey(asRouted)
        && System.nanoTime() - superseded.getOrDefault(asRouted, 0L) < ROUTE_AGE.toNanos();
  }

  private void replace(String database, List<DiscoveredTable> tables) {
    long now = System.nanoTime();
    superseded.values().removeIf(since -> now - since > ROUTE_AGE.toNanos());
    Set<DiscoveredTable> before = new HashSet<>(byDatabase.getOrDefault(database, List.of()));
    tables.forEach(before::remove);
    before.forEach(table -> superseded.put(table, now));
    byDatabase.put(database, tables);
    currentDatabases.add(database);
  }

  private static Stream<DiscoveredTable> read(MySqlSession session, List<String> databases) {
    List<TableName> tables = new ArrayList<>();
    Map<TableName, List<String>> keys = new HashMap<>();
    Set<TableName> floating = new HashSet<>();
    session.stream(
        TABLES.formatted(DictionaryQuery.literals(databases.stream())),
        row -> {
          TableName table = DictionaryQuery.tableOf(row);
          switch (row.getString(3)) {
            case "table" -> tables.add(table);
            case "key" ->
                keys.computeIfAbsent(table, unused -> new ArrayList<>()).add(row.getString(4));
            default -> floating.add(table);
          }
        });
    keys.keySet().removeAll(floating);
    return tables.stream()
        .map(table -> new DiscoveredTable(table, List.copyOf(keys.getOrDefault(table, List.of()))));
  }
}
