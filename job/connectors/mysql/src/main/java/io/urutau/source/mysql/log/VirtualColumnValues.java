package io.urutau.source.mysql.log;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.ddl.GeneratedColumnInputs;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlColumnDefinition.ColumnUse;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.source.mysql.table.MySqlTypeFamily;
import io.urutau.source.mysql.table.QueryValueParser;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Corrects the VIRTUAL columns of logged rows to the values that a copy would read.
 *
 * <p>The binlog has the value that the writer's session computed, such as the date of a TIMESTAMP
 * in that session's time zone. So the rows of each event are read again by their key. If only
 * invalid dates can make the values differ, only the rows with such a date are read.
 *
 * <p>A row whose inputs have changed since keeps its logged values. The later change that replaces
 * it is corrected in its turn.
 */
final class VirtualColumnValues {
  private static final Duration TYPE_CHECK_INTERVAL = Duration.ofSeconds(1);

  /** MySQL's calendar differs from Java's before this day: its year 0 has no 29 February. */
  private static final long FIRST_DAY_OF_YEAR_ONE = LocalDate.of(1, 1, 1).toEpochDay();

  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);

  private final TableName name;
  private final List<MySqlColumnDefinition> fields;
  private final List<MySqlColumnDefinition> virtuals;

  /**
   * The key's columns and the VIRTUAL columns' inputs, in the table's order. A row that was read
   * again is used only for a logged row that equals it in these columns.
   */
  private final List<MySqlColumnDefinition> keyAndInputs;

  private final List<MySqlColumnDefinition> key;

  /** Whether the logged values are right in every row whose inputs are valid dates. */
  private final boolean sameForValidDates;

  private final BinlogRowDecoder keyAndInputsDecoder;
  private final BinlogRowDecoder keyDecoder;
  private final RowBuilder corrected = new RowBuilder();
  private final List<String> keyConditions = new ArrayList<>();
  private final Map<List<Object>, Row> found = new HashMap<>();
  private long typesCheckedAt = System.nanoTime() - TYPE_CHECK_INTERVAL.toNanos();

  /** Creates the correction for a table. {@code keyIds} must not be empty. */
  VirtualColumnValues(
      TableName name,
      MySqlTableDefinition table,
      List<Integer> keyIds,
      Function<List<MySqlColumnDefinition>, BinlogRowDecoder> decoders) {
    this.name = name;
    fields = table.replicated();
    virtuals = columns(table, keyIds);
    sameForValidDates =
        virtuals.stream()
            .allMatch(column -> GeneratedColumnInputs.isSameForValidDates(column, table));
    List<MySqlColumnDefinition> keyAndInputUses =
        table.columns().stream()
            .map(
                column ->
                    keyIds.contains(column.id()) || isStoredInput(column, table)
                        ? column.with(
                            column.family() == MySqlTypeFamily.TIME
                                ? ColumnUse.TEXT
                                : ColumnUse.VALUE)
                        : column.with(ColumnUse.NONE))
            .toList();
    List<MySqlColumnDefinition> keyUses =
        table.columns().stream()
            .map(
                column ->
                    keyIds.contains(column.id())
                        ? column.with(
                            column.family() == MySqlTypeFamily.BYTES
                                ? ColumnUse.VALUE
                                : ColumnUse.TEXT)
                        : column.with(ColumnUse.NONE))
            .toList();
    keyAndInputs = keyAndInputUses.stream().filter(MySqlColumnDefinition::replicated).toList();
    key = keyUses.stream().filter(MySqlColumnDefinition::replicated).toList();
    keyAndInputsDecoder = decoders.apply(keyAndInputUses);
    keyDecoder = decoders.apply(keyUses);
  }

  /**
   * Returns the replicated VIRTUAL columns outside the key whose value may depend on the session.
   */
  static List<MySqlColumnDefinition> columns(MySqlTableDefinition table, List<Integer> keyIds) {
    return table.replicated().stream()
        .filter(column -> !keyIds.contains(column.id()))
        .filter(column -> GeneratedColumnInputs.variesBySession(column, table))
        .toList();
  }

  private boolean isStoredInput(MySqlColumnDefinition column, MySqlTableDefinition table) {
    return !Boolean.TRUE.equals(column.virtual())
        && virtuals.stream()
            .anyMatch(virtual -> GeneratedColumnInputs.feeds(column, virtual, table));
  }

  /** Forgets the previous event's rows. */
  void begin() {
    keyConditions.clear();
    found.clear();
  }

  /**
   * Consumes the next row image, and notes its key for {@link #read} if its values may need
   * correcting.
   */
  void addRow(ByteCursor images, TableMapEvent map) {
    if (sameForValidDates) {
      int start = images.at();
      if (hasOnlyValidDates(keyAndInputsDecoder.decode(images, map))) {
        return;
      }
      images.returnTo(start);
    }
    Row row = keyDecoder.decode(images, map);
    StringJoiner condition = new StringJoiner(" AND ", "(", ")");
    for (int part = 0; part < key.size(); part++) {
      if (row.isNull(part) || row.isUnfit(part)) {
        return;
      }
      condition.add(MySqlSession.quote(key.get(part).name()) + " = " + literal(row, part));
    }
    keyConditions.add(condition.toString());
  }

  private boolean hasOnlyValidDates(Row row) {
    for (int field = 0; field < keyAndInputs.size(); field++) {
      MySqlTypeFamily family = keyAndInputs.get(field).family();
      if (family == MySqlTypeFamily.DATE || family == MySqlTypeFamily.DATETIME) {
        long earliest =
            FIRST_DAY_OF_YEAR_ONE * (family == MySqlTypeFamily.DATE ? 1 : MICROS_PER_DAY);
        if (row.isUnfit(field)
            || row.isReplaced(field)
            || (!row.isNull(field) && row.longAt(field) < earliest)) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns whether the server must be asked about the current event. */
  boolean needsQuery() {
    return !sameForValidDates || !keyConditions.isEmpty();
  }

  /** Returns whether any row of the current event was read again. */
  boolean hasCorrections() {
    return !found.isEmpty();
  }

  private String literal(Row row, int part) {
    String hex = "x'" + HexFormat.of().formatHex(row.bytesAt(part)) + "'";
    return switch (key.get(part).family()) {
      case INTEGER, YEAR, BIT, DECIMAL -> row.stringAt(part);
      case BYTES -> hex;
      default -> "_utf8mb4 " + hex;
    };
  }

  /**
   * Reads the noted rows from the server. Returns false if a needed column has since been renamed,
   * dropped or given another type. A table that was dropped counts as having no rows.
   */
  boolean read(MySqlSession session) {
    String from =
        " FROM " + MySqlSession.quote(name) + " WHERE " + String.join(" OR ", keyConditions);
    List<MySqlColumnDefinition> selected =
        Stream.concat(keyAndInputs.stream(), virtuals.stream()).toList();
    found.clear();
    try {
      if (!hasTypes(session, selected)) {
        return false;
      }
      if (!keyConditions.isEmpty()) {
        QueryValueParser.read(
            session,
            selected,
            List.of(),
            from,
            row -> found.put(keyAndInputsOf(row), virtualsOf(row)));
      }
    } catch (UrutauException e) {
      if (MySqlSession.hasErrorNumber(e, MysqlErrorNumbers.ER_BAD_FIELD_ERROR)) {
        return false;
      }
      if (!MySqlSession.isMissingTable(e)) {
        throw e;
      }
    } catch (IllegalArgumentException
        | IndexOutOfBoundsException
        | ArithmeticException
        | DateTimeException e) {
      // A column has another type by now, so its text cannot be parsed.
      found.clear();
      return false;
    }
    return true;
  }

  /**
   * Returns whether the columns still have their types. It checks at most once a second, because a
   * query of information_schema for each event would cost more than reading the rows.
   */
  private boolean hasTypes(MySqlSession session, List<MySqlColumnDefinition> selected) {
    if (System.nanoTime() - typesCheckedAt < TYPE_CHECK_INTERVAL.toNanos()) {
      return true;
    }
    List<MySqlColumnDefinition> live = new InformationSchemaReader(session).columns(name);
    for (MySqlColumnDefinition column : selected) {
      if (MySqlColumnDefinition.find(live, column.name())
          .filter(other -> !other.type().readsLike(column.type()))
          .isPresent()) {
        return false;
      }
    }
    typesCheckedAt = System.nanoTime();
    return true;
  }

  /**
   * Returns {@code logged} with the values that were read from the server. The cursor must be at
   * the row image from which {@code logged} was decoded.
   */
  Row correct(Row logged, ByteCursor images, TableMapEvent map) {
    Row values = found.get(keyAndInputsOf(keyAndInputsDecoder.decode(images, map)));
    if (values == null) {
      return logged;
    }
    corrected.begin(fields.size());
    int next = 0;
    for (int field = 0; field < fields.size(); field++) {
      MySqlColumnDefinition column = fields.get(field);
      if (next < virtuals.size() && virtuals.get(next).id() == column.id()) {
        copy(values, next++, corrected, field, column);
      } else {
        copy(logged, field, corrected, field, column);
      }
    }
    return corrected.takeRow();
  }

  private List<Object> keyAndInputsOf(Row row) {
    List<Object> values = new ArrayList<>();
    for (int field = 0; field < keyAndInputs.size(); field++) {
      if (row.isUnfit(field) || row.isNull(field)) {
        values.add(row.isUnfit(field));
      } else if (keyAndInputs.get(field).targetType().heldAsLong()) {
        values.add(row.longAt(field));
      } else {
        values.add(ByteBuffer.wrap(row.bytesAt(field)));
      }
    }
    return values;
  }

  private Row virtualsOf(Row selected) {
    RowBuilder values = new RowBuilder().begin(virtuals.size());
    for (int field = 0; field < virtuals.size(); field++) {
      copy(selected, keyAndInputs.size() + field, values, field, virtuals.get(field));
    }
    return values.row();
  }

  private static void copy(
      Row from, int at, RowBuilder to, int field, MySqlColumnDefinition column) {
    to.copy(field, from, at, column.targetType().heldAsLong());
    if (from.isReplaced(at)) {
      to.markReplaced(field);
    }
  }
}
