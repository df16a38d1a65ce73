package io.urutau.source.postgres.log;

import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.PostgresColumnDefinition;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.session.PostgresTableCodes;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds a logged key that could equal another row's key after conversion to Unicode. */
record AmbiguousKeyCheck(
    TableName table,
    PostgresTableDefinition definition,
    @Nullable RelationMessage relation,
    @Nullable CatalogTable live) {

  void check(TupleData row) {
    for (PostgresColumnDefinition part : definition.textKey()) {
      List<Integer> inputs =
          Optional.ofNullable(live)
              .flatMap(present -> present.attribute(part.number()))
              .map(CatalogTable.Attribute::inputs)
              .orElse(List.of());
      // If the log omits a generated key column, its inputs are checked instead.
      boolean logged =
          relation != null
              && relation.columns().stream().anyMatch(column -> column.name().equals(part.name()));
      for (int number : logged ? List.of(part.number()) : inputs) {
        int field = definition.indexOf(number);
        if (row.isAmbiguous(field)) {
          throw PostgresTableCodes.AMBIGUOUS_KEY.error(
              table, definition.fields().get(field).name(), String.valueOf(row.text(field)));
        }
      }
    }
  }
}
