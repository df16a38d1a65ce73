package io.urutau.source.mysql.table;

import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.server.TableNameComparison;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One query of information_schema that is made for many tables at once. The first lookup also reads
 * the rows of all the other tables that are expected, and later lookups are answered from memory.
 */
final class DictionaryQuery<T> {
  private static final int TABLES_PER_QUERY = 500;

  private final MySqlSession session;
  private final Collection<TableName> expected;
  private final String sql;
  private final TableNameComparison names;
  private final MySqlSession.RowMapper<T> mapper;
  private final Map<TableName, List<T>> rows = new HashMap<>();

  /**
   * Prepares a query, and does not run it yet.
   *
   * @param expected the tables that are likely to be looked up. The caller may add more later
   * @param sql has a table's database and name as its first two columns. It has two {@code %s}, for
   *     a list of databases and a list of table names
   */
  DictionaryQuery(
      MySqlSession session,
      Collection<TableName> expected,
      String sql,
      MySqlSession.RowMapper<T> mapper) {
    this.session = session;
    this.expected = expected;
    this.sql = sql;
    this.names = TableNameComparison.of(session);
    this.mapper = mapper;
  }

  static TableName tableOf(ResultSet row) throws SQLException {
    return new TableName(row.getString(1), row.getString(2));
  }

  static String literals(Stream<String> names) {
    return names.distinct().map(MySqlSession::literal).collect(Collectors.joining(", "));
  }

  List<T> of(TableName table) {
    if (!rows.containsKey(names.folded(table))) {
      List<TableName> missing =
          Stream.concat(Stream.of(table), expected.stream())
              .map(names::folded)
              .filter(other -> !rows.containsKey(other))
              .distinct()
              .sorted(Comparator.comparing(TableName::namespace))
              .toList();
      for (int from = 0; from < missing.size(); from += TABLES_PER_QUERY) {
        read(missing.subList(from, Math.min(missing.size(), from + TABLES_PER_QUERY)));
      }
    }
    return Objects.requireNonNull(rows.get(names.folded(table)));
  }

  private void read(List<TableName> tables) {
    Map<TableName, List<T>> found = new HashMap<>();
    tables.forEach(table -> found.put(table, new ArrayList<>()));
    session.stream(
        sql.formatted(
            literals(tables.stream().map(TableName::namespace)),
            literals(tables.stream().map(TableName::name))),
        row -> {
          // The two lists also match tables of one database that were meant in another.
          List<T> ofTable = found.get(names.folded(tableOf(row)));
          if (ofTable != null) {
            ofTable.add(mapper.map(row));
          }
        });
    rows.putAll(found);
  }
}
