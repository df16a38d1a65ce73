package io.urutau.source.postgres.catalog;

/**
 * A column as the log or the catalog shows it.
 *
 * @param number 0 as long as only the log has shown it
 */
public record Sighting(int number, String name, long type, int modifier) {
  static Sighting of(LiveTable.Attribute column) {
    return new Sighting(column.number(), column.name(), column.type(), column.modifier());
  }

  Sighting numbered(int as) {
    return new Sighting(as, name, type, modifier);
  }
}
