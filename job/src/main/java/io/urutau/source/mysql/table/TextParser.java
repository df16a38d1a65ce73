package io.urutau.source.mysql.table;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.server.Session;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Sets fields from values as a query gives them, without an object in between. */
public final class TextParser {
  private static final int DATE_LENGTH = "2000-01-01 ".length();
  private static final int FRACTION_DIGITS = 6;

  private final RowBuilder row;
  private final FieldWriter fields;
  private final Family[] families;
  private final ColumnType[] types;
  private final boolean[] ucs2;

  public TextParser(RowBuilder row, List<ColumnDefinition> columns, List<Integer> key) {
    this.row = row;
    this.fields = new FieldWriter(row, columns, key);
    this.families = columns.stream().map(ColumnDefinition::family).toArray(Family[]::new);
    this.types = columns.stream().map(ColumnDefinition::inLake).toArray(ColumnType[]::new);
    this.ucs2 = new boolean[columns.size()];
    for (int field = 0; field < ucs2.length; field++) {
      ucs2[field] = columns.get(field).type().collation().charset().equals("ucs2");
    }
  }

  /**
   * Selects columns, and gives each row.
   *
   * @param key the ids of those that are the key
   * @param from the query's text after its list of columns
   */
  public static void read(
      Session session,
      List<ColumnDefinition> columns,
      List<Integer> key,
      String from,
      Consumer<Row> rows) {
    RowBuilder row = new RowBuilder();
    TextParser parser = new TextParser(row, columns, key);
    session.stream(
        columns.stream()
            .map(TextParser::expression)
            .collect(Collectors.joining(", ", "SELECT ", from)),
        result -> {
          row.begin(columns.size());
          for (int field = 0; field < columns.size(); field++) {
            byte[] text = result.getBytes(field + 1);
            if (text != null) {
              parser.set(field, text);
            }
          }
          rows.accept(row.row());
        });
  }

  /** What to select for a column. The server prints all of a float only as a plain DOUBLE. */
  public static String expression(ColumnDefinition column) {
    return Session.quote(column.name()) + (column.family().floating() ? " * 1e0" : "");
  }

  public void set(int field, byte[] text) {
    switch (families[field]) {
      case INTEGER, YEAR, DECIMAL -> number(field, text);
      case BIT -> bits(field, text);
      case FLOAT -> fields.floating(field, (float) Double.parseDouble(ascii(text)));
      case DOUBLE -> fields.floating(field, Double.parseDouble(ascii(text)));
      case DATE -> fields.date(field, digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10));
      case TIME -> fields.time(field, text[0] == '-' ? -clock(text, 1) : clock(text, 0));
      case DATETIME, TIMESTAMP ->
          fields.dateTime(
              field,
              digits(text, 0, 4),
              digits(text, 5, 7),
              digits(text, 8, 10),
              clock(text, DATE_LENGTH));
      case TEXT -> row.setBytes(field, ucs2[field] ? joinSurrogates(text) : text);
      case ENUM, SET, JSON -> row.setBytes(field, text);
      case BYTES, VECTOR -> fields.bytes(field, text, 0, text.length);
      case SPATIAL -> fields.spatial(field, text, 0, text.length);
    }
  }

  /**
   * The server encodes each half of a surrogate pair in ucs2 by itself, which is not UTF-8. This
   * restores the stored units and reads them as the log does.
   */
  private static byte[] joinSurrogates(byte[] text) {
    ByteBuffer units = ByteBuffer.allocate(Character.BYTES * text.length);
    for (int at = 0; at < text.length; ) {
      int first = Byte.toUnsignedInt(text[at++]);
      int following = first < 0x80 ? 0 : first < 0xe0 ? 1 : 2;
      int unit = following == 0 ? first : first & (0x3f >> following);
      for (; following > 0; following--) {
        unit = (unit << 6) | (text[at++] & 0x3f);
      }
      units.putChar((char) unit);
    }
    return new String(units.array(), 0, units.position(), StandardCharsets.UTF_16BE)
        .getBytes(StandardCharsets.UTF_8);
  }

  /** The server prints all the digits of a decimal's scale, so the point can be passed over. */
  private void number(int field, byte[] text) {
    boolean negative = text[0] == '-';
    if (types[field].kind() == ColumnType.Kind.STRING) {
      fields.digits(field, new BigDecimal(ascii(text)).toPlainString());
    } else if (types[field].heldAsLong()) {
      long value = 0;
      for (byte digit : text) {
        if (digit >= '0') {
          value = value * 10 + (digit - '0');
        }
      }
      row.setLong(field, negative ? -value : value);
    } else {
      for (byte digit : text) {
        if (digit >= '0') {
          fields.appendDigits(10, digit - '0');
        }
      }
      fields.decimal(field, negative, false);
    }
  }

  private void bits(int field, byte[] bytes) {
    long value = 0;
    for (byte next : bytes) {
      value = value << Byte.SIZE | Byte.toUnsignedLong(next);
    }
    if (types[field].heldAsLong()) {
      row.setLong(field, value);
    } else {
      fields.unsignedLong(field, value);
    }
  }

  /** Reads {@code [h]hh:mm:ss[.f]} as microseconds. */
  private static long clock(byte[] text, int start) {
    int colon = text[start + 2] == ':' ? start + 2 : start + 3;
    int fractionStart = colon + ":mm:ss.".length();
    int fraction = 0;
    for (int at = fractionStart; at < fractionStart + FRACTION_DIGITS; at++) {
      fraction = fraction * 10 + (at < text.length ? text[at] - '0' : 0);
    }
    return FieldWriter.micros(
        digits(text, start, colon),
        digits(text, colon + 1, colon + 3),
        digits(text, colon + 4, colon + 6),
        fraction);
  }

  private static int digits(byte[] text, int start, int end) {
    int value = 0;
    for (int at = start; at < end; at++) {
      value = value * 10 + (text[at] - '0');
    }
    return value;
  }

  private static String ascii(byte[] text) {
    return new String(text, StandardCharsets.ISO_8859_1);
  }
}
