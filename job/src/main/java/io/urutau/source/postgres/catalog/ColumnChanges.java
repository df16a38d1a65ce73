package io.urutau.source.postgres.catalog;

import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.Definition.Field;
import io.urutau.source.postgres.catalog.LiveTable.Attribute;
import java.util.Map;
import java.util.Optional;

/** Tells whether a table's rows still have the shape that it was described with. */
public final class ColumnChanges {
  private ColumnChanges() {}

  /** The first difference, as a phrase for the user. */
  public static Optional<String> between(SourceTable table, Definition known, LiveTable live) {
    if (!live.name().equals(table.name())) {
      return Optional.of("it was renamed to " + live.name());
    }
    TypeMapping types = new TypeMapping(live);
    int count = known.fields().size();
    for (int i = 0; i < count; i++) {
      Field field = known.fields().get(i);
      // Numbers only grow, so a column is at its old index unless it or an earlier one has gone.
      if (i == live.attributes().size() || live.attributes().get(i).number() != field.number()) {
        return Optional.of("column " + field.name() + " was dropped");
      }
      Attribute column = live.attributes().get(i);
      if (!column.name().equals(field.name())) {
        return Optional.of("column " + field.name() + " was renamed to " + column.name());
      }
      if (column.type() != field.type()
          || column.modifier() != field.modifier()
          || !types.of(column).equals(table.schema().columns().get(i).type())) {
        return Optional.of("column " + field.name() + " changed its type");
      }
    }
    if (live.attributes().size() > count) {
      return Optional.of("column " + live.attributes().get(count).name() + " was added");
    }
    for (Map.Entry<String, String> spelling : known.spellings().entrySet()) {
      if (!spelling.getValue().equals(live.spellings().get(spelling.getKey()))) {
        return Optional.of(
            spelling.getKey().startsWith("label")
                ? "the enum label " + spelling.getValue() + " was renamed"
                : "a composite type that it uses changed its fields");
      }
    }
    return Optional.empty();
  }
}
