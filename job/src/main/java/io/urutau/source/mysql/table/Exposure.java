package io.urutau.source.mysql.table;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds a column that a stored definition excludes and a fresh one carries. The stored one knows
 * the renames that the log has shown. MySQL keeps no trace of a later one, so a new name is suspect
 * if an excluded name is gone, or if it stands where the excluded column stood.
 */
public record Exposure(TableDefinition stored, TableDefinition fresh) {
  /** The column's present name. */
  public Optional<String> find() {
    return stored.columns().stream()
        .filter(column -> !column.carried())
        .flatMap(this::successors)
        .filter(ColumnDefinition::carried)
        .map(ColumnDefinition::name)
        .findFirst();
  }

  private Stream<ColumnDefinition> successors(ColumnDefinition excluded) {
    List<ColumnDefinition> now = fresh.columns();
    Optional<ColumnDefinition> namesake = ColumnDefinition.find(now, excluded.name());
    Stream<ColumnDefinition> inPlace = now.stream().skip(placeOf(excluded)).limit(1);
    Stream<ColumnDefinition> suspects =
        namesake.isPresent() ? inPlace : Stream.concat(inPlace, now.stream());
    return Stream.concat(namesake.stream(), suspects.filter(this::isNew));
  }

  /** After the column that it followed, if that is still there. */
  private int placeOf(ColumnDefinition column) {
    int place = stored.columns().indexOf(column);
    if (place == 0) {
      return 0;
    }
    return ColumnDefinition.find(fresh.columns(), stored.columns().get(place - 1).name())
        .map(previous -> fresh.columns().indexOf(previous) + 1)
        .orElse(place);
  }

  private boolean isNew(ColumnDefinition column) {
    return ColumnDefinition.find(stored.columns(), column.name()).isEmpty();
  }
}
