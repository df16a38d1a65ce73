package io.urutau.sink.iceberg;

import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.sink.ColumnDefault;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.IcebergInternalValues;
import io.urutau.sink.iceberg.files.IcebergTypeMapping;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Builds a table's next Iceberg schema: the source's columns in order, followed by the other fields
 * that the table keeps.
 *
 * @param ids has a field id for each of the columns
 * @param dropped the fields to drop, unless a partition spec or the sort order still needs them
 * @param defaults the values of new columns in existing rows, from {@link #toJson}
 * @param empty true if none of the table's existing rows stays, so that the key can be made
 *     required
 */
record IcebergSchemaBuilder(
    TableSchema rowSchema,
    FieldIds ids,
    Set<Integer> dropped,
    Map<Integer, String> defaults,
    boolean empty) {
  /** Returns each value as Iceberg writes it in JSON, by the column's id. */
  static Map<Integer, String> toJson(List<ColumnDefault> defaults) {
    Map<Integer, String> json = new TreeMap<>();
    for (ColumnDefault given : defaults) {
      Object value = IcebergInternalValues.at(given.value().iterator().next(), 0, given.type());
      json.put(
          given.column(),
          SingleValueParser.toJson(
              IcebergTypeMapping.of(given.type(), null, 0, Column::id), value));
    }
    return json;
  }

  Schema build(TableMetadata table) {
    List<Types.NestedField> fields = new ArrayList<>();
    for (Column column : rowSchema.columns()) {
      fields.add(field(column, table.schema().asStruct().field(ids.fieldId(column))));
    }
    Set<Integer> key =
        rowSchema.keyColumns().stream().map(ids::fieldId).collect(Collectors.toSet());
    boolean identifies =
        ColumnFieldMapping.canIdentify(rowSchema)
            && rowSchema.key().stream().allMatch(i -> fields.get(i).isRequired());
    fields.addAll(retainedFields(table));
    return new Schema(fields, identifies ? key : Set.of());
  }

  private Types.NestedField field(Column column, Types.@Nullable NestedField old) {
    int id = ids.fieldId(column);

    Types.NestedField.Builder field =
        old == null ? Types.NestedField.builder().withId(id) : Types.NestedField.from(old);
    Type type =
        IcebergTypeMapping.of(column.type(), old == null ? null : old.type(), id, ids::fieldId);
    String given = defaults.get(column.id());
    if (old == null && given != null) {
      field.withInitialDefault(Expressions.lit(SingleValueParser.fromJson(type, given)));
    }
    boolean required =
        rowSchema.keyColumns().contains(column) && (empty || (old != null && old.isRequired()));
    return field.withName(column.name()).ofType(type).isOptional(!required).build();
  }

  /**
   * Returns the fields that the table keeps beside the source's columns. If a column takes such a
   * field's name, the field is renamed. Names are compared ignoring case, as many engines do.
   */
  private List<Types.NestedField> retainedFields(TableMetadata table) {
    Set<Integer> excluded = new HashSet<>(dropped);
    table
        .specs()
        .forEach(spec -> spec.fields().forEach(field -> excluded.remove(field.sourceId())));
    table.sortOrder().fields().forEach(field -> excluded.remove(field.sourceId()));
    Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Column column : rowSchema.columns()) {
      excluded.add(ids.fieldId(column));
      taken.add(column.name());
    }
    List<Types.NestedField> others = new ArrayList<>();
    for (Types.NestedField field : table.schema().columns()) {
      if (!excluded.contains(field.fieldId())) {
        String name = field.name();
        while (!taken.add(name)) {
          name += "_old_" + field.fieldId();
        }
        others.add(Types.NestedField.from(field).withName(name).asOptional().build());
      }
    }
    return others;
  }
}
