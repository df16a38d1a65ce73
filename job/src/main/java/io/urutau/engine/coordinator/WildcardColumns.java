package io.urutau.engine.coordinator;

import io.urutau.engine.shape.ShapeCodes;
import io.urutau.event.Event;
import io.urutau.event.UrutauException;
import io.urutau.plan.FoundTable;
import io.urutau.plan.Plan;
import io.urutau.plan.Route;
import io.urutau.plan.Selection;
import io.urutau.plan.TableName;
import io.urutau.plan.Wildcard;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.Source;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Finds misspelled columns in a wildcard's entry. A match may lack a column that the entry
 * excludes, casts or splits its copy by, but some match must have it. Any thread may use it.
 */
final class WildcardColumns {
  private final Plan plan;
  private final Source source;

  /** The entries that have passed, which later matches need not prove again. */
  private final Set<Wildcard> passed = ConcurrentHashMap.newKeySet();

  private record Unknown(String key, String column) {}

  WildcardColumns(Plan plan, Source source) {
    this.plan = plan;
    this.source = source;
  }

  /**
   * Why a match may not start. Once the entry has targets, a name that no match has is only a
   * warning, since its column may have been dropped since.
   *
   * @param schemas of the tables that have passed the source's check
   * @param established the routes whose target already holds what the spec asks for
   */
  Map<Route, UrutauException> refusals(
      Tables tables,
      Map<Route, TableSchema> schemas,
      Set<Route> established,
      Consumer<Event> warnings) {
    Map<Route, UrutauException> refusals = new HashMap<>();
    Plan named = source.withNameRules(plan);
    for (Wildcard entry : named.wildcards().entries()) {
      List<Route> matches =
          tables.existing().stream()
              .filter(route -> belongs(named, route.source(), entry))
              .toList();
      List<Route> checked = matches.stream().filter(schemas::containsKey).toList();
      List<Unknown> unknown =
          passed.contains(entry) || checked.isEmpty()
              ? List.of()
              : unknown(entry, keys(named, entry, tables), checked, schemas);
      if (unknown.isEmpty() || matches.stream().anyMatch(established::contains)) {
        unknown.forEach(
            name ->
                warnings.accept(
                    ShapeCodes.NO_MATCH_HAS_NOW.event(name.key(), entry.pattern(), name.column())));
        if (!checked.isEmpty()) {
          passed.add(entry);
        }
        checked.stream()
            .filter(route -> !established.contains(route))
            .forEach(
                route ->
                    otherCase(entry, route, Objects.requireNonNull(schemas.get(route)))
                        .ifPresent(refusal -> refusals.put(route, refusal)));
      } else {
        Unknown first = unknown.get(0);
        checked.forEach(
            route ->
                refusals.put(
                    route,
                    ShapeCodes.NO_MATCH_HAS.error(first.key(), entry.pattern(), first.column())));
      }
    }
    return refusals;
  }

  private List<Unknown> unknown(
      Wildcard entry, Set<String> keys, List<Route> matches, Map<Route, TableSchema> schemas) {
    Selection selection = entry.keyed().selection();
    List<TableSchema> carried =
        matches.stream().map(route -> Objects.requireNonNull(schemas.get(route))).toList();
    Set<String> names =
        carried.stream()
            .flatMap(schema -> schema.columns().stream())
            .map(Column::name)
            .collect(Collectors.toSet());
    List<Unknown> unknown = new ArrayList<>();
    selection.columnExclude().stream()
        .filter(name -> !keys.contains(name) && !excludesAny(name, matches, carried))
        .forEach(name -> unknown.add(new Unknown("columnExclude", name)));
    selection.casts().keySet().stream()
        .filter(name -> !keys.contains(name) && !names.contains(name))
        .forEach(name -> unknown.add(new Unknown("cast", name)));
    String chunkColumn = selection.chunkColumn();
    if (chunkColumn != null && !keys.contains(chunkColumn) && !names.contains(chunkColumn)) {
      unknown.add(new Unknown("chunkColumn", chunkColumn));
    }
    return unknown;
  }

  /** The key columns of all matches, also of one that is left out because its key is excluded. */
  private static Set<String> keys(Plan named, Wildcard entry, Tables tables) {
    return tables.present().values().stream()
        .filter(table -> belongs(named, table.name(), entry))
        .flatMap(table -> table.primaryKey().stream())
        .collect(Collectors.toSet());
  }

  /** Whether the source would treat any of these tables otherwise if the name were not excluded. */
  private boolean excludesAny(String name, List<Route> matches, List<TableSchema> carried) {
    try {
      return !carried.equals(
          source.check(
              matches.stream()
                  .map(route -> route.with(route.selection().notExcluding(name)))
                  .toList()));
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      // The column is there, and cannot be carried.
      return true;
    }
  }

  private static Optional<UrutauException> otherCase(
      Wildcard entry, Route route, TableSchema carried) {
    for (String name : route.selection().columnExclude()) {
      for (Column column : carried.columns()) {
        if (column.id() > 0 && column.name().equalsIgnoreCase(name)) {
          return Optional.of(
              ShapeCodes.EXCLUDED_IN_OTHER_CASE.error(
                  route.source(), column.name(), entry.pattern(), name));
        }
      }
    }
    return Optional.empty();
  }

  private static boolean belongs(Plan named, TableName table, Wildcard entry) {
    return named.wildcardOf(new FoundTable(table, List.of())).filter(entry::equals).isPresent();
  }
}
