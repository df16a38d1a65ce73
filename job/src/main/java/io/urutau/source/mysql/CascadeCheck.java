package io.urutau.source.mysql;

import io.urutau.plan.Policies;
import io.urutau.plan.Route;
import io.urutau.plan.TableName;
import io.urutau.source.Finding;
import io.urutau.source.mysql.ddl.TableNames;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.table.Cascade;
import io.urutau.source.mysql.table.ForeignKey;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the foreign keys whose cascades cannot be worked out from the tables of a spec. */
record CascadeCheck(List<Route> routes, TableNames names) {
  List<Finding> warnings(Route route, TableDefinition table) {
    if (!route.keyed() || !route.policies().repairCascades()) {
      return List.of();
    }
    return Objects.requireNonNull(table.foreignKeys()).stream()
        .flatMap(
            key ->
                fix(route, table, key).stream()
                    .map(
                        fix ->
                            MySqlCodes.CASCADE_NEEDS_REPAIR.line(key.name(), route.source(), fix)))
        .map(line -> new Finding(Finding.Severity.WARNING, line))
        .toList();
  }

  private Optional<String> fix(Route route, TableDefinition table, ForeignKey key) {
    Optional<TableName> above =
        table.cascades().stream()
            .filter(cascade -> cascade.via().equals(key.name()))
            .map(Cascade::parent)
            .filter(parent -> key.cyclic() || !parent.equals(key.parent()))
            .findFirst();
    if (above.isPresent() && routes.stream().noneMatch(other -> hasAllRows(other, key.parent()))) {
      return Optional.of(
          "mirror %s too, with a primaryKey, a first copy and no filter, since changes of %s cascade through it"
              .formatted(key.parent(), above.get()));
    }
    if (!route.intake().enrichments().isEmpty()) {
      return Optional.of("mirror the table without enrich");
    }
    List<String> columns =
        Stream.concat(route.primaryKey().stream(), key.columns().stream()).distinct().toList();
    boolean cast =
        route.selection().casts().keySet().stream()
            .anyMatch(name -> columns.stream().anyMatch(name::equalsIgnoreCase));
    return cast || key.comparableColumns(table).isEmpty()
        ? Optional.of(
            "carry the columns %s without a cast. A foreign key's must be integers, bytes, or text in a collation that is binary or for no particular language"
                .formatted(String.join(", ", columns)))
        : Optional.empty();
  }

  private boolean hasAllRows(Route route, TableName table) {
    return names.same(route.source(), table)
        && route.keyed()
        && route.selection().filter() == null
        && route.policies().repairCascades()
        && !Set.of(Policies.Bootstrap.NONE, Policies.Bootstrap.ADOPT)
            .contains(route.policies().bootstrap());
  }
}
