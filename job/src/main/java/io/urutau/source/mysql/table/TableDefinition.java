package io.urutau.source.mysql.table;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.server.MySqlCodes;
import java.util.List;
import java.util.stream.IntStream;

/**
 * All that is needed to decode a table's rows. It is stored as {@link SourceTable#definition}.
 *
 * @param server the server_uuid of the server that it was read from
 * @param collation the default for columns that name none
 * @param lastColumnId the highest id that a column has ever had
 * @param key the positions of the key's columns; empty for an append table
 * @param keyIndex the index that keeps the key unique; empty for an append table
 * @param cascades the changes of other tables that change this one without being logged
 */
public record TableDefinition(
    String server,
    String collation,
    List<ColumnDefinition> columns,
    int lastColumnId,
    List<Integer> key,
    String keyIndex,
    List<Cascade> cascades) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * A table from which foreign keys cascade to this one, directly or through others.
   *
   * @param onDelete whether deleting one of its rows cascades
   * @param onUpdate the positions of its columns whose change cascades
   */
  public record Cascade(TableName parent, boolean onDelete, List<Integer> onUpdate) {}

  public static TableDefinition of(SourceTable table) {
    try {
      return JSON.readValue(table.definition(), TableDefinition.class);
    } catch (JsonProcessingException e) {
      throw MySqlCodes.BAD_DEFINITION.error(table.name()).because(e);
    }
  }

  public SourceTable toSourceTable(TableName name) {
    List<Column> fields =
        columns.stream()
            .map(column -> new Column(column.id(), column.name(), column.type()))
            .toList();
    return new SourceTable(name, new TableSchema(fields, key), JSON.valueToTree(this).toString());
  }

  /** Whether a query of a table with those columns gives rows of this definition. */
  public boolean readsLike(List<ColumnDefinition> others) {
    return others.size() == columns.size()
        && IntStream.range(0, others.size()).allMatch(i -> columns.get(i).readsLike(others.get(i)));
  }
}
