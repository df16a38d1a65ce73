package io.urutau.row;

import java.util.Optional;
import java.io.Serializable;
import java.util.List;

/**
 * The fields of a table's rows, in order.
 *
 * @param key the indexes of the key's columns, in the spec's order; empty for an append table
 */
public record TableSchema(List<Column> columns, List<Integer> key) implements Serializable {
  public TableSchema {
    columns = List.copyOf(columns);
    key = List.copyOf(key);
  }

  public Optional<Column> column(int id) {
    return columns.stream().filter(column -> column.id() == id).findFirst();
  }

  /** The fields of the rows that {@link KeyProjection} makes. */
  public List<Column> keyColumns() {
    return key.stream().map(columns::get).toList();
  }
}
