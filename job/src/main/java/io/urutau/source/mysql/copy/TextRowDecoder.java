package io.urutau.source.mysql.copy;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Family;
import io.urutau.source.mysql.table.FieldWriter;
import io.urutau.source.mysql.table.TableDefinition;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.StringJoiner;

/** Makes rows from a query's result, parsing the server's text without an object in between. */
final class TextRowDecoder {
  private static final int DATE_LENGTH = "2000-01-01 ".length();
  private static final int FRACTION_DIGITS = 6;

  private final RowBuilder row = new RowBuilder();
  private final FieldWriter fields;
  private final ColumnDefinition[] columns;
  private final ColumnType[] types;

  TextRowDecoder(TableDefinition table) {
    this.fields = new FieldWriter(row, table);
    this.columns = table.columns().toArray(ColumnDefinition[]::new);
    this.types = table.columns().stream().map(ColumnDefinition::type).toArray(ColumnType[]::new);
  }

  /** What to select. The server prints all of a floating-point value only as a plain DOUBLE. */
  String selectList() {
    StringJoiner list = new StringJoiner(", ");
    for (ColumnDefinition column : columns) {
      boolean floating = column.family() == Family.FLOAT || column.family() == Family.DOUBLE;
      list.add(Session.quote(column.name()) + (floating ? " * 1e0" : ""));
    }
    return list.toString();
  }

  Row decode(ResultSet result) throws SQLException {
    row.begin(columns.length);
    for (int field = 0; field < columns.length; field++) {
      byte[] text = result.getBytes(field + 1);
      if (text != null) {
        set(field, text);
      }
    }
    return row.row();
  }

  private void set(int field, byte[] text) {
    switch (columns[field].family()) {
      case INTEGER, YEAR, DECIMAL -> number(field, text);
      case BIT -> bits(field, text);
      case FLOAT ->
          row.setLong(field, Float.floatToRawIntBits((float) Double.parseDouble(ascii(text))));
      case DOUBLE ->
          row.setLong(field, Double.doubleToRawLongBits(Double.parseDouble(ascii(text))));
      case DATE -> fields.date(field, digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10));
      case TIME -> fields.time(field, text[0] == '-' ? -clock(text, 1) : clock(text, 0));
      case DATETIME, TIMESTAMP ->
          fields.dateTime(
              field,
              digits(text, 0, 4),
              digits(text, 5, 7),
              digits(text, 8, 10),
              clock(text, DATE_LENGTH));
      case TEXT, BYTES, ENUM, SET, JSON -> row.setBytes(field, text);
      case SPATIAL -> fields.spatial(field, text, 0, text.length);
    }
  }

  /** The server prints all the digits of a decimal's scale, so the point can be passed over. */
  private void number(int field, byte[] text) {
    boolean negative = text[0] == '-';
    if (types[field].kind() == ColumnType.Kind.STRING) {
      row.setString(field, new BigDecimal(ascii(text)).toPlainString());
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
