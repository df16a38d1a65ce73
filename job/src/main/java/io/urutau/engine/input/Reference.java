package io.urutau.engine.input;

import io.urutau.event.Code;
import io.urutau.event.UrutauException;
import io.urutau.plan.Enrichment;
import io.urutau.row.Column;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import io.urutau.row.Values;
import io.urutau.source.Queries;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A reference table in memory, which a refresh replaces whole or not at all. Any thread may use it.
 */
final class Reference {
  private static final int MOST_COLUMNS = 1000;

  private final Enrichment join;
  private final Queries database;
  private final List<Column> added;
  private volatile @Nullable Image image;

  /** One load: by key, the packed row of the added columns. */
  record Image(List<Column> keyColumns, Map<List<Object>, byte[]> rows) {}

  /** {@code added} are the columns that it gives a target, under their names there. */
  Reference(Enrichment join, Queries database, List<Column> added) {
    this.join = join;
    this.database = database;
    this.added = added;
  }

  /** The columns that the join with this index would add now. */
  static List<Column> describe(Enrichment join, int index, Queries database) {
    List<Column> added = new ArrayList<>();
    select(
        join,
        database,
        0,
        result -> {
          List<String> names =
              join.select().contains(Enrichment.ALL)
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
    if (added.size() > MOST_COLUMNS) {
      throw InputCodes.BAD_JOIN.error(
          join.name(), "it adds more than " + MOST_COLUMNS + " columns");
    }
    return added;
  }

  /** Those of a table's columns that the join with this index has added. */
  static List<Column> addedTo(TableSchema table, int index) {
    return table.columns().stream()
        .filter(column -> column.id() <= firstId(index) && column.id() > firstId(index + 1))
        .toList();
  }

  /**
   * The values of a row's fields in a form that is equal for equal values of any related types;
   * empty if one is null.
   */
  static Optional<List<Object>> key(Row row, int[] fields, List<Column> columns) {
    Object[] key = new Object[fields.length];
    for (int part = 0; part < key.length; part++) {
      Object value =
          row.isUnfit(fields[part])
              ? null
              : Values.at(row, fields[part], columns.get(fields[part]).type());
      if (value == null) {
        return Optional.empty();
      }
      if (value instanceof Integer || value instanceof Long) {
        key[part] = BigDecimal.valueOf(((Number) value).longValue()).stripTrailingZeros();
      } else if (value instanceof BigDecimal number) {
        key[part] = number.stripTrailingZeros();
      } else {
        key[part] = value instanceof UUID ? value.toString() : value;
      }
    }
    return Optional.of(List.of(key));
  }

  /** The last good load, of which there must be one. */
  Image image() {
    return Objects.requireNonNull(image);
  }

  Image refresh() {
    List<Column> keyColumns = new ArrayList<>();
    Map<List<Object>, byte[]> rows = new HashMap<>();
    select(join, database, join.maxRows() + 1, result -> loader(result, keyColumns, rows));
    Image next = new Image(keyColumns, rows);
    Image last = image;
    if (last != null
        && !last.keyColumns().stream()
            .map(Column::type)
            .toList()
            .equals(keyColumns.stream().map(Column::type).toList())) {
      throw InputCodes.BAD_JOIN.error(
          join.name(), "a column that it is joined on has changed its type");
    }
    image = next;
    return next;
  }

  private Consumer<Row> loader(
      List<Column> result, List<Column> keyColumns, Map<List<Object>, byte[]> rows) {
    int[] keyFields =
        join.on().values().stream().mapToInt(name -> field(join, result, name)).toArray();
    IntStream.of(keyFields).mapToObj(result::get).forEach(keyColumns::add);
    int[] fields = added.stream().mapToInt(column -> origin(result, column)).toArray();
    RowBuilder builder = new RowBuilder();
    long[] count = {0};
    return row -> {
      if (++count[0] > join.maxRows()) {
        throw InputCodes.TOO_MANY_ROWS.error(join.name(), join.maxRows());
      }
      builder.begin(fields.length);
      for (int at = 0; at < fields.length; at++) {
        builder.copy(at, row, fields[at], added.get(at).type().heldAsLong());
      }
      Row packed = builder.row();
      Optional<List<Object>> key = key(row, keyFields, result);
      if (key.isPresent()
          && rows.put(key.get(), Arrays.copyOf(packed.array(), packed.length())) != null
          && join.join().addsColumns()) {
        TableSchema keyed = new TableSchema(result, IntStream.of(keyFields).boxed().toList());
        throw InputCodes.DUPLICATE_KEY.error(
            join.name(), Values.show(new KeyProjection(keyed).of(row), keyColumns));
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
                InputCodes.BAD_JOIN.error(
                    join.name(),
                    "its query no longer gives " + column.name() + " as a " + column.type()));
  }

  private static int field(Enrichment join, List<Column> result, String name) {
    List<String> names = result.stream().map(Column::name).toList();
    if (Collections.frequency(names, name) != 1) {
      throw InputCodes.BAD_JOIN.error(
          join.name(), "its query must give one column " + name + ", and gives " + names);
    }
    return names.indexOf(name);
  }

  private static int firstId(int index) {
    return Column.FIRST_JOINED_ID - index * MOST_COLUMNS;
  }

  private static void select(
      Enrichment join, Queries database, long limit, Function<List<Column>, Consumer<Row>> rows) {
    try {
      database.select("SELECT * FROM (" + join.query() + "\n) AS reference LIMIT " + limit, rows);
    } catch (UrutauException e) {
      if (Code.declaredIn(InputCodes.class).stream().anyMatch(e::is)) {
        throw e;
      }
      throw (e.retryable() ? InputCodes.REFERENCE_UNAVAILABLE : InputCodes.REFERENCE_REFUSED)
          .error(join.name(), e.event().message())
          .because(e);
    }
  }
}
