package io.urutau.source.postgres.catalog;

import io.urutau.row.Column;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.LiveTable.Member;
import io.urutau.source.postgres.value.ValueDecoder;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What is stored of a table, to decode its rows and to notice that it changed. {@link LiveTable}
 * explains the parts that come from it.
 *
 * @param server the system identifier of the cluster
 * @param fields every column of the source, in order
 * @param files of each table that holds its rows, by oid
 * @param horizon 0 unless the table is partitioned
 */
public record Definition(
    String server,
    long oid,
    boolean partitioned,
    List<Field> fields,
    Map<Long, Long> files,
    List<String> memberships,
    Map<String, String> spellings,
    long horizon) {

  /** A column of the source. */
  public record Field(
      int number, String name, long type, int modifier, char delimiter, String version) {}

  public static Definition of(SourceTable table) {
    return Json.readStored(table.definition(), Definition.class, "definition", table.name());
  }

  /** Describes a table that has passed {@link TableRules}. */
  public static SourceTable describe(String server, LiveTable table, List<String> key) {
    return new SourceTable(table.name(), schema(table, key), Json.write(of(server, table)));
  }

  public static TableSchema schema(LiveTable table, List<String> key) {
    TypeMapping types = new TypeMapping(table);
    return new TableSchema(
        table.attributes().stream()
            .map(column -> new Column(column.number(), column.name(), types.of(column)))
            .toList(),
        key.stream().map(table.columnNames()::indexOf).toList());
  }

  static Definition of(String server, LiveTable table) {
    TypeMapping types = new TypeMapping(table);
    return new Definition(
        server,
        table.oid(),
        table.partitioned(),
        table.attributes().stream()
            .map(
                column ->
                    new Field(
                        column.number(),
                        column.name(),
                        column.type(),
                        column.modifier(),
                        types.delimiter(column),
                        column.version()))
            .toList(),
        table.leaves().stream().collect(Collectors.toMap(Member::oid, Member::file)),
        table.memberships(),
        table.spellings(),
        table.partitioned() ? table.horizon() : 0);
  }

  /** New decoders, one for each field. */
  public ValueDecoder[] decoders(TableSchema schema) {
    return IntStream.range(0, fields.size())
        .mapToObj(i -> new ValueDecoder(schema.columns().get(i).type(), fields.get(i).delimiter()))
        .toArray(ValueDecoder[]::new);
  }
}
