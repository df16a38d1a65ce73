package io.urutau.source.mysql.table;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.server.MySqlSession;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Parses the values in a query's result directly from their bytes into a row's fields, without
 * creating a Java value for each.
 */
public final class QueryValueParser {
  private static final int DATE_LENGTH = "2000-01-01 ".length();
  private static final int FRACTION_DIGITS = 6;
  private static final String IF_CONVERTS_BACK =
      "IF(CAST(CONVERT(CONVERT(%1$s USING utf8mb4) USING %2$s) AS BINARY) = CAST(%1$s AS BINARY),"
          + " CAST(CONVERT(%1$s USING utf8mb4) AS BINARY), CONCAT(X'FF', CAST(%1$s AS BINARY)))";

  /** No text in UTF-8 begins with this byte. */
  private static final byte NOT_CONVERTED = (byte) 0xff;

  private final RowBuilder row;
  private final MySqlFieldWriter fields;
  private final MySqlTypeFamily[] families;
  private final ColumnType[] types;
  private final boolean[] ucs2;
  private final boolean[] guardedKey;

  public QueryValueParser(RowBuilder row, List<MySqlColumnDefinition> columns, List<Integer> key) {
    this.row = row;
    this.fields = new MySqlFieldWriter(row, columns, key);
    this.families =
        columns.stream().map(MySqlColumnDefinition::family).toArray(MySqlTypeFamily[]::new);
    this.types = columns.stream().map(MySqlColumnDefinition::targetType).toArray(ColumnType[]::new);
    this.ucs2 = new boolean[columns.size()];
    this.guardedKey = new boolean[columns.size()];
    for (int field = 0; field < ucs2.length; field++) {
      guardedKey[field] = fields.mayBeAmbiguousKey(field);
      ucs2[field] = columns.get(field).type().collation().charset().equals("ucs2");
    }
  }

  /**
   * Selects the columns, and passes each row to {@code rows}.
   *
   * @param key the ids of the key's columns
   * @param from the query's text after its list of columns
   */
  public static void read(
      MySqlSession session,
      List<MySqlColumnDefinition> columns,
      List<Integer> key,
      String from,
      Consumer<Row> rows) {
    RowBuilder row = new RowBuilder();
    QueryValueParser parser = new QueryValueParser(row, columns, key);
    session.stream(
        IntStream.range(0, columns.size())
            .mapToObj(field -> parser.expression(field, columns.get(field)))
            .collect(Collectors.joining(", ", "SELECT ", from)),
        result -> {
          row.begin(columns.size());
          for (int field = 0; field < columns.size(); field++) {
            byte[] text = result.getBytes(field + 1);
            if (parser.guardedKey[field] && text == null) {
              parser.fields.setAmbiguousKey(field, new byte[0], 0, 0);
            } else if (parser.guardedKey[field] && text.length > 0 && text[0] == NOT_CONVERTED) {
              parser.fields.setAmbiguousKey(field, text, 1, text.length - 1);
            } else if (text != null) {
              parser.set(field, text);
            }
          }
          rows.accept(row.row());
        });
  }

  /**
   * Returns the SQL expression that selects a column. For a key that {@link
   * MySqlFieldWriter#mayBeAmbiguousKey may be ambiguous}, a value that cannot be replicated is
   * given as {@link #NOT_CONVERTED} and its stored bytes, or as null for an ENUM.
   */
  private String expression(int field, MySqlColumnDefinition column) {
    String name = MySqlSession.quote(column.name());
    String charset = column.type().collation().charset();
    if (guardedKey[field]) {
      return column.family() == MySqlTypeFamily.ENUM
          ? "IF(%1$s + 0 = 0, NULL, %1$s)".formatted(name)
          : IF_CONVERTS_BACK.formatted(name, MySqlSession.quote(charset));
    }
    if (column.family().floating()) {
      // The server prints all digits of a floating-point number only if it is a DOUBLE without a
      // declared scale.
      return name + " * 1e0";
    }
    // utf8mb3 is read as bytes. A conversion would turn a surrogate into question marks, while the
    // binlog has the surrogate itself.
    return charset.matches("utf8(mb3)?") ? "CAST(" + name + " AS BINARY)" : name;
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
      case TEXT, ENUM, SET, JSON -> {
        byte[] utf8 = ucs2[field] ? joinSurrogates(text) : text;
        fields.text(field, utf8, 0, utf8.length);
      }
      case BYTES, VECTOR -> fields.bytes(field, text, 0, text.length);
      case SPATIAL -> fields.spatial(field, text, 0, text.length);
    }
  }

  /**
   * Joins the surrogate pairs in text from a ucs2 column. The server encodes each half of a pair by
   * itself, which is not valid UTF-8. This restores the stored 16-bit units, and decodes them as
   * the binlog reader does. Text with half a pair stays invalid.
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
    try {
      String joined = StandardCharsets.UTF_16BE.newDecoder().decode(units.flip()).toString();
      return joined.getBytes(StandardCharsets.UTF_8);
    } catch (CharacterCodingException e) {
      return text;
    }
  }

  /**
   * Parses an integer or a decimal. The server prints all digits of a decimal's scale, so skipping
   * the point gives the unscaled value.
   */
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
    return MySqlFieldWriter.micros(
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
