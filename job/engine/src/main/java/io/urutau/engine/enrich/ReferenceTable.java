package io.urutau.engine.enrich;

import io.urutau.concurrent.QueryTimer;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.ReferenceJoin;
import io.urutau.row.Column;
import io.urutau.row.JavaValues;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.source.QuerySource;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A reference table in memory. A refresh replaces all of its rows, or none if it fails. Any thread
 * may use it.
 */
final class ReferenceTable {
  private static final int MAX_COLUMNS = 1000;
  private static final Duration LOOKUP_PATIENCE = Duration.ofSeconds(2);

  /**
   * A lookup of more values than this reads the whole reference table, and does not list them in
   * its query.
   */
  private static final int MAX_LISTED_VALUES = 10_000;

  /** Text that needs no escaping between quotes, in any SQL dialect and character set. */
  private static final Pattern PLAIN_TEXT = Pattern.compile("[\\w .,@:+/-]*");

  private final ReferenceJoin join;
  private final QuerySource database;
  private final List<Column> added;
  private final QueryTimer timer = new QueryTimer(LOOKUP_PATIENCE);
  private volatile @Nullable LoadedRows loadedRows;

  /** The result of one load. It maps each key to a packed row of the added columns. */
  record LoadedRows(List<Column> keyColumns, Map<List<Object>, byte[]> rows) {}

  /**
   * Creates a table that is not loaded yet. {@code added} are the columns that it adds to a target,
   * with the names that they have there.
   */
  ReferenceTable(ReferenceJoin join, QuerySource database, List<Column> added) {
    this.join = join;
    this.database = database;
    this.added = added;
  }

  /**
   * Returns the columns that the join would add now. {@code index} is the join's place among its
   * table's joins, which decides the columns' ids.
   */
  static List<Column> describe(ReferenceJoin join, int index, QuerySource database) {
    List<Column> added = new ArrayList<>();
    select(
        join,
        database,
        "LIMIT 0",
        result -> {
          List<String> names =
              join.select().contains(ReferenceJoin.ALL)
                  ? result.stream()
                      .map(Column::name)
                      .filter(name -> !join.on().containsValue(name))
                      .toList()
                  : join.select();
          join.renames().keySet().forEach(name -> field(join, result, name));
          for (String name : names) {
            added.add(
                new Column(
                    firstId(index) - added.size(),
                    join.nameOf(name),
                    result.get(field(join, result, name)).type()));
          }
          return row -> {};
        });
    if (added.size() > MAX_COLUMNS) {
      throw EnrichCodes.BAD_JOIN.error(
          join.name(), "it adds more than " + MAX_COLUMNS + " columns");
    }
    return added;
  }

  /** Returns those of a table's columns that the join with this index has added. */
  static List<Column> addedTo(TableSchema table, int index) {
    return table.columns().stream()
        .filter(column -> column.id() <= firstId(index) && column.id() > firstId(index + 1))
        .toList();
  }

  /**
   * Returns a row's join key, or empty if a part of it is null. Equal values of related types, such
   * as an integer and a decimal, give equal keys.
   */
  static Optional<List<Object>> key(Row row, int[] fields, List<Column> columns) {
    Object[] key = new Object[fields.length];
    for (int part = 0; part < key.length; part++) {
      Object value =
          row.isUnfit(fields[part])
              ? null
              : JavaValues.at(row, fields[part], columns.get(fields[part]).type());
      if (value == null) {
        return Optional.empty();
      }
      if (row.isReplaced(fields[part])) {
        // An infinite date must not match the real date that stands in for it.
        key[part] = Map.entry("replaced", value);
      } else if (value instanceof Integer || value instanceof Long) {
        key[part] = BigDecimal.valueOf(((Number) value).longValue()).stripTrailingZeros();
      } else if (value instanceof BigDecimal number) {
        key[part] = number.stripTrailingZeros();
      } else {
        key[part] = value instanceof UUID ? value.toString() : value;
      }
    }
    return Optional.of(List.of(key));
  }

  /** Returns the last load that succeeded. Call {@link #refresh} at least once before. */
  LoadedRows lastLoad() {
    return Objects.requireNonNull(loadedRows);
  }

  LoadedRows refresh() {
    return timer.measure(this::load);
  }

  private LoadedRows load() {
    List<Column> keyColumns = new ArrayList<>();
    Map<List<Object>, byte[]> rows = new HashMap<>();
    select(
        join,
        database,
        "LIMIT " + (join.maxRows() + 1),
        result -> loader(result, keyColumns, rows, key -> true));
    LoadedRows next = new LoadedRows(keyColumns, rows);
    LoadedRows last = loadedRows;
    if (last != null
        && !last.keyColumns().stream()
            .map(Column::type)
            .toList()
            .equals(keyColumns.stream().map(Column::type).toList())) {
      throw EnrichCodes.BAD_JOIN.error(
          join.name(), "a column that it is joined on has changed its type");
    }
    loadedRows = next;
    return next;
  }

  /** Is {@link #lookUp}, but fails with {@link EnrichCodes#QUERY_HANGS} instead of waiting long. */
  Map<List<Object>, byte[]> lookUpPromptly(Set<List<Object>> keys) {
    Set<List<Object>> copy = Set.copyOf(keys);
    return timer
        .limit(() -> lookUp(copy))
        .orElseThrow(() -> EnrichCodes.QUERY_HANGS.error(join.name()));
  }

  /** Queries the rows that have these keys now. The last load stays as it is. */
  Map<List<Object>, byte[]> lookUp(Set<List<Object>> keys) {
    List<String> columns = List.copyOf(join.on().values());
    List<String> conditions = new ArrayList<>();
    for (int part = 0; part < columns.size(); part++) {
      String column = database.quote(columns.get(part));
      literals(keys, part).ifPresent(list -> conditions.add(column + " IN (" + list + ")"));
    }
    if (!conditions.isEmpty()) {
      try {
        return lookUp(keys, "WHERE " + String.join(" AND ", conditions));
      } catch (UrutauException e) {
        // The server refuses a literal that the column's type cannot hold, such as a bad UUID. The
        // query without literals, below, still works.
        if (!e.is(EnrichCodes.REFERENCE_REFUSED)) {
          throw e;
        }
      }
    }
    try {
      return lookUp(keys, "");
    } catch (UrutauException e) {
      // The query has worked before, so treat this as temporary: its table may be being rebuilt.
      throw e.is(EnrichCodes.REFERENCE_REFUSED)
          ? EnrichCodes.REFERENCE_UNAVAILABLE.error(join.name(), e.event().message()).because(e)
          : e;
    }
  }

  private Map<List<Object>, byte[]> lookUp(Set<List<Object>> keys, String where) {
    Map<List<Object>, byte[]> rows = new HashMap<>();
    select(
        join, database, where, result -> loader(result, new ArrayList<>(), rows, keys::contains));
    return rows;
  }

  /**
   * Returns one column of the keys as a list of SQL literals. Returns empty if there are too many,
   * or if one is neither a number nor plain text.
   */
  private static Optional<String> literals(Set<List<Object>> keys, int part) {
    Set<String> literals = new TreeSet<>();
    for (List<Object> key : keys) {
      if (key.get(part) instanceof BigDecimal number) {
        literals.add(number.toPlainString());
      } else if (key.get(part) instanceof String text && PLAIN_TEXT.matcher(text).matches()) {
        literals.add("'" + text + "'");
      } else {
        return Optional.empty();
      }
    }
    return literals.size() > MAX_LISTED_VALUES
        ? Optional.empty()
        : Optional.of(String.join(", ", literals));
  }

  private Consumer<Row> loader(
      List<Column> result,
      List<Column> keyColumns,
      Map<List<Object>, byte[]> rows,
      Predicate<List<Object>> wanted) {
    int[] keyFields =
        join.on().values().stream().mapToInt(name -> field(join, result, name)).toArray();
    IntStream.of(keyFields).mapToObj(result::get).forEach(keyColumns::add);
    int[] fields = added.stream().mapToInt(column -> origin(result, column)).toArray();
    RowBuilder builder = new RowBuilder();
    long[] count = {0};
    return row -> {
      Optional<List<Object>> key = key(row, keyFields, result);
      if (!wanted.test(key.orElse(List.of()))) {
        return;
      }
      if (++count[0] > join.maxRows()) {
        throw EnrichCodes.TOO_MANY_ROWS.error(join.name(), join.maxRows());
      }
      builder.begin(fields.length);
      for (int at = 0; at < fields.length; at++) {
        builder.copy(at, row, fields[at], added.get(at).type().heldAsLong());
      }
      Row packed = builder.row();
      if (key.isPresent()
          && rows.put(key.get(), Arrays.copyOf(packed.array(), packed.length())) != null
          && join.join().addsColumns()) {
        TableSchema keyed = new TableSchema(result, IntStream.of(keyFields).boxed().toList());
        throw EnrichCodes.DUPLICATE_KEY.error(
            join.name(), JavaValues.show(new KeyProjection(keyed).of(row), keyColumns));
      }
    };
  }

  private int origin(List<Column> result, Column column) {
    return IntStream.range(0, result.size())
        .filter(
            at ->
                join.nameOf(result.get(at).name()).equals(column.name())
                    && result.get(at).type().equals(column.type()))
        .findFirst()
        .orElseThrow(
            () ->
                EnrichCodes.BAD_JOIN.error(
                    join.name(),
                    "its query no longer gives " + column.name() + " as a " + column.type()));
  }

  private static int field(ReferenceJoin join, List<Column> result, String name) {
    List<String> names = result.stream().map(Column::name).toList();
    if (Collections.frequency(names, name) != 1) {
      throw EnrichCodes.BAD_JOIN.error(
          join.name(), "its query must give one column " + name + ", and gives " + names);
    }
    return names.indexOf(name);
  }

  private static int firstId(int index) {
    return Column.FIRST_JOINED_ID - index * MAX_COLUMNS;
  }

  private static void select(
      ReferenceJoin join,
      QuerySource database,
      String clause,
      Function<List<Column>, Consumer<Row>> rows) {
    try {
      database.select("SELECT * FROM (" + join.query() + "\n) AS reference " + clause, rows);
    } catch (UrutauException e) {
      if (ErrorCode.declaredIn(EnrichCodes.class).stream().anyMatch(e::is)) {
        throw e;
      }
      throw (e.retryable() ? EnrichCodes.REFERENCE_UNAVAILABLE : EnrichCodes.REFERENCE_REFUSED)
          .error(join.name(), e.event().message())
          .because(e);
    }
  }
}
