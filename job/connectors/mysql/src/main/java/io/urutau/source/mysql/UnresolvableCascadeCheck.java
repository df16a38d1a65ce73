package io.urutau.source.mysql;

import io.urutau.plan.TableName;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.source.CheckFinding;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.CascadePath;
import io.urutau.source.mysql.table.MySqlForeignKey;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Warns, in {@code urutau check}, of each foreign key whose cascaded rows cannot be worked out from
 * the spec's tables. Every cascade of such a key causes a repair of the child table.
 */
record UnresolvableCascadeCheck(List<TableRoute> routes, TableNameComparison names) {
  List<CheckFinding> warnings(TableRoute route, MySqlTableDefinition table) {
    if (!route.delivery().cascades() || !route.policies().repairCascades()) {
      return List.of();
    }
    return Objects.requireNonNull(table.foreignKeys()).stream()
        .flatMap(
            key ->
                suggestedFix(route, table, key).stream()
                    .map(
                        fix ->
                            MySqlCodes.CASCADE_NEEDS_REPAIR.line(key.name(), route.source(), fix)))
        .map(line -> new CheckFinding(CheckFinding.Severity.WARNING, line))
        .toList();
  }

  private Optional<String> suggestedFix(
      TableRoute route, MySqlTableDefinition table, MySqlForeignKey key) {
    Optional<TableName> above =
        table.cascades().stream()
            .filter(cascade -> cascade.via().equals(key.name()))
            .map(CascadePath::parent)
            .filter(parent -> key.cyclic() || !parent.equals(key.parent()))
            .findFirst();
    if (above.isPresent() && routes.stream().noneMatch(other -> hasAllRows(other, key.parent()))) {
      return Optional.of(
          "mirror %s too, with a primaryKey, a first copy and no filter, since changes of %s cascade through it"
              .formatted(key.parent(), above.get()));
    }
    if (!route.input().enrichments().isEmpty()) {
      return Optional.of("mirror the table without enrich");
    }
    List<String> columns =
        Stream.concat(route.primaryKey().stream(), key.columns().stream()).distinct().toList();
    boolean cast =
        route.selection().casts().keySet().stream()
            .anyMatch(name -> columns.stream().anyMatch(name::equalsIgnoreCase));
    return cast || key.comparableColumns(table).isEmpty()
        ? Optional.of(
            "replicate the columns %s without a cast. A foreign key's columns must also be integers, bytes, or text in a collation that is binary or for no particular language"
                .formatted(String.join(", ", columns)))
        : Optional.empty();
  }

  private boolean hasAllRows(TableRoute route, TableName table) {
    return names.same(route.source(), table)
        && route.delivery().cascades()
        && route.selection().filter() == null
        && route.policies().repairCascades()
        && !Set.of(TablePolicies.Bootstrap.NONE, TablePolicies.Bootstrap.ADOPT)
            .contains(route.policies().bootstrap());
  }
}
