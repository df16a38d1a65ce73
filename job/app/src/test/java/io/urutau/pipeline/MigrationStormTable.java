package io.urutau.pipeline;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * What a {@link MigrationStorm} knows of one source table, and the statements that write its rows.
 *
 * <p>Each row has a number, which its key and its spare key hold. All values are whole numbers, so
 * they fit each type that a column can be given.
 */
final class MigrationStormTable {
  private static final int LARGEST_VALUE = 30_000;

  /** The type of each column, in the table's order. */
  final Map<String, String> columns = new LinkedHashMap<>();

  final List<Integer> rows = new ArrayList<>();
  String name;
  String key = "id";

  /** The name of the primary key's constraint. */
  String constraint;

  /** A unique column that can become the key; null if there is none. */
  String spareKey = "link";

  private int lastRow;

  MigrationStormTable(String name) {
    this.name = name;
    columns.put(key, "int");
    columns.put(spareKey, "varchar(40)");
    columns.put("amount", "decimal(12,2)");
    columns.put("note", "varchar(40)");
  }

  static String value(Random random) {
    return "'" + random.nextInt(LARGEST_VALUE) + "'";
  }

  boolean identifiesRows(String column) {
    return column.equals(key) || column.equals(spareKey);
  }

  List<String> plainColumns() {
    return columns.keySet().stream().filter(column -> !identifiesRows(column)).toList();
  }

  String definition(String column) {
    return column + " " + columns.get(column) + (identifiesRows(column) ? " NOT NULL" : "");
  }

  /** Returns the statement that creates an empty table with these columns. */
  String create(String asName) {
    return "CREATE TABLE %s (%s, CONSTRAINT %s PRIMARY KEY (%s))"
        .formatted(
            asName,
            columns.keySet().stream().map(this::definition).collect(Collectors.joining(", ")),
            constraint,
            key);
  }

  void renameColumn(String from, String to) {
    Map<String, String> before = new LinkedHashMap<>(columns);
    columns.clear();
    before.forEach((column, type) -> columns.put(column.equals(from) ? to : column, type));
    key = key.equals(from) ? to : key;
    spareKey = from.equals(spareKey) ? to : spareKey;
  }

  /** Returns an insert that leaves some columns to their defaults. */
  String insert(Random random) {
    rows.add(++lastRow);
    Map<String, String> values = new LinkedHashMap<>();
    for (String column : columns.keySet()) {
      if (identifiesRows(column)) {
        values.put(column, "'" + lastRow + "'");
      } else if (random.nextInt(4) > 0) {
        values.put(column, value(random));
      }
    }
    return "INSERT INTO %s (%s) VALUES (%s)"
        .formatted(name, String.join(", ", values.keySet()), String.join(", ", values.values()));
  }

  /** Returns an insert, an update, a change of a row's key or a delete. */
  String write(Random random) {
    int kind = random.nextInt(10);
    if (rows.isEmpty() || kind < 3) {
      return insert(random);
    }
    int place = random.nextInt(rows.size());
    String where = " WHERE %s = '%d'".formatted(key, rows.get(place));
    if (kind < 5) {
      rows.remove(place);
      return "DELETE FROM " + name + where;
    }
    List<String> plain = plainColumns();
    if (kind < 6 || plain.isEmpty()) {
      rows.set(place, ++lastRow);
      return columns.keySet().stream()
          .filter(this::identifiesRows)
          .map(column -> "%s = '%d'".formatted(column, lastRow))
          .collect(Collectors.joining(", ", "UPDATE " + name + " SET ", where));
    }
    String column = plain.get(random.nextInt(plain.size()));
    return "UPDATE %s SET %s = %s%s".formatted(name, column, value(random), where);
  }
}
