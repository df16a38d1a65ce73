package io.urutau.engine.reader;

import io.urutau.engine.EngineCodes;
import io.urutau.plan.Route;
import io.urutau.row.Column;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.row.Values;

/** Lets only such rows of a table through as can be carried exactly. */
final class RowGuard {
  private final Route route;
  private final TableSchema schema;
  private final KeyProjection keys;

  RowGuard(Route route, TableSchema schema) {
    this.route = route;
    this.schema = schema;
    this.keys = new KeyProjection(schema);
  }

  /** The row, if each of its fields is a value or null. */
  Row complete(Row row) {
    if (!row.isComplete()) {
      for (int field = 0; field < row.fields(); field++) {
        checkField(row, field);
      }
    }
    return row;
  }

  /** The row's key, valid until the next call. Its other fields may be anything. */
  Row key(Row row) {
    Row key = keys.of(row);
    if (!key.isComplete()) {
      schema.key().forEach(field -> checkField(row, field));
    }
    for (int i = 0; i < key.fields(); i++) {
      if (key.isNull(i)) {
        throw EngineCodes.KEY_MISSING.error(
            route.source(), schema.keyColumns().get(i).name(), route.target());
      }
    }
    return key;
  }

  private void checkField(Row row, int field) {
    Column column = schema.columns().get(field);
    if (row.isUnchanged(field)) {
      throw EngineCodes.VALUE_NOT_SENT.error(
          route.source(), describeKey(row), column.name(), route.target());
    }
    if (row.isUnfit(field)) {
      throw EngineCodes.VALUE_UNFIT.error(
          column.name(),
          route.source(),
          describeKey(row),
          row.stringAt(field),
          column.type(),
          route.target());
    }
  }

  private String describeKey(Row row) {
    Row key = keys.of(row);
    if (key.fields() == 0 || !key.isComplete()) {
      return "in a row with no key to show";
    }
    return "at key " + Values.show(key, schema.keyColumns());
  }
}
