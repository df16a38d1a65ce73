package io.urutau.source.mysql.log;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlColumnType;
import io.urutau.source.mysql.table.MySqlFieldWriter;
import java.io.ByteArrayOutputStream;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Decodes one table's row images from the binlog directly into packed rows. */
final class BinlogRowDecoder {
  /**
   * For a fraction of a second that is stored in 0 to 3 bytes, the microseconds in one of its
   * units.
   */
  private static final int[] FRACTION_UNIT = {0, 10_000, 100, 1};

  private static final byte[] NO_LABEL = {};

  /** No key is longer than this, which is InnoDB's limit for an index entry. */
  private static final int MAX_KEY_BYTES = 3072;

  /** Reads a value of a known length into its field. */
  private interface ValueReader {
    void read(ByteCursor in, int length);
  }

  private final RowBuilder row = new RowBuilder();
  private final MySqlFieldWriter fields;
  private final ValueReader[] readers;
  private final int fieldCount;

  /**
   * Creates a decoder whose rows have a field for each replicated column.
   *
   * @param key the ids of the key's columns
   */
  BinlogRowDecoder(
      List<MySqlColumnDefinition> columns,
      List<Integer> key,
      CharsetConverters charsets,
      Function<MySqlColumnDefinition, EnumLabels> labels) {
    fields =
        new MySqlFieldWriter(
            row, columns.stream().filter(MySqlColumnDefinition::replicated).toList(), key);
    readers = new ValueReader[columns.size()];
    int field = 0;
    for (int position = 0; position < readers.length; position++) {
      MySqlColumnDefinition column = columns.get(position);
      readers[position] =
          column.replicated() ? reader(field++, column, charsets, labels) : ByteCursor::take;
    }
    fieldCount = field;
  }

  /**
   * Decodes the next row image. The row is valid until the next call, and the table map must match
   * the definition.
   */
  Row decode(ByteCursor images, TableMapEvent map) {
    row.begin(fieldCount);
    int nulls = images.take((readers.length + 7) / 8);
    try {
      for (int position = 0; position < readers.length; position++) {
        if (!images.bit(nulls, position)) {
          readers[position].read(images, map.enterValue(images, position));
        }
      }
    } catch (IndexOutOfBoundsException
        | IllegalArgumentException
        | ArithmeticException
        | DateTimeException e) {
      // The cause is left out, because its message may contain the user's data.
      throw MySqlCodes.MALFORMED.error("a malformed value");
    }
    return row.takeRow();
  }

  /**
   * Decodes the next row image without its large values, so that an error can name the row's key.
   * It stops early if the event was truncated.
   */
  Row decodeWithoutLargeValues(ByteCursor images, TableMapEvent map) {
    row.begin(fieldCount);
    int nulls = images.take((readers.length + 7) / 8);
    int last = images.array().length - (images.isTruncated() ? 2 * MAX_KEY_BYTES : 0);
    for (int position = 0; position < readers.length && images.at() < last; position++) {
      if (!images.bit(nulls, position)) {
        int length = map.enterValue(images, position);
        (length > MAX_KEY_BYTES ? (ValueReader) ByteCursor::take : readers[position])
            .read(images, length);
      }
    }
    return row.takeRow();
  }

  private ValueReader reader(
      int field,
      MySqlColumnDefinition column,
      CharsetConverters charsets,
      Function<MySqlColumnDefinition, EnumLabels> labels) {
    MySqlColumnType type = column.type();
    boolean heldAsLong = column.targetType().heldAsLong();
    return switch (type.family()) {
      case INTEGER -> integer(field, type.unsigned(), heldAsLong);
      case YEAR ->
          heldAsLong
              ? (in, length) -> row.setLong(field, year(in))
              : (in, length) -> fields.unsignedLong(field, year(in));
      case BIT ->
          heldAsLong
              ? (in, length) -> row.setLong(field, in.bigEndian(length))
              : (in, length) -> fields.unsignedLong(field, in.bigEndian(length));
      case FLOAT ->
          (in, length) -> fields.floating(field, Float.intBitsToFloat(in.integer(length)));
      case DOUBLE ->
          (in, length) -> fields.floating(field, Double.longBitsToDouble(in.number(length)));
      case DECIMAL -> decimal(field, type, column.targetType());
      case DATE ->
          (in, length) -> {
            int date = in.integer(length);
            fields.date(field, date >> 9, date >> 5 & 15, date & 31);
          };
      case TIME -> (in, length) -> time(field, in, length);
      case DATETIME -> (in, length) -> dateTime(field, in, length);
      case TIMESTAMP ->
          (in, length) -> fields.instant(field, in.bigEndian(4), fraction(in, length - 4));
      case TEXT -> text(field, type.collation().charset(), charsets);
      case BYTES, VECTOR ->
          type.name().equals("binary")
              ? padded(field, (int) type.octets())
              : (in, length) -> fields.bytes(field, in.array(), in.take(length), length);
      case ENUM -> label(field, labels.apply(column));
      case SET -> members(field, labels.apply(column));
      case JSON ->
          (in, length) -> {
            byte[] text = BinaryJsonPrinter.of(in.array(), in.take(length), length);
            fields.text(field, text, 0, text.length);
          };
      case SPATIAL -> (in, length) -> fields.spatial(field, in.array(), in.take(length), length);
    };
  }

  private static int year(ByteCursor in) {
    int year = in.next();
    return year == 0 ? 0 : 1900 + year;
  }

  private ValueReader integer(int field, boolean unsigned, boolean heldAsLong) {
    if (unsigned) {
      return heldAsLong
          ? (in, length) -> row.setLong(field, in.number(length))
          : (in, length) -> fields.unsignedLong(field, in.number(length));
    }
    return heldAsLong
        ? (in, length) -> row.setLong(field, in.signed(length))
        : (in, length) -> fields.digits(field, Long.toString(in.signed(length)));
  }

  private ValueReader decimal(int field, MySqlColumnType type, ColumnType targetType) {
    int precision = type.precision();
    int scale = type.scale();
    if (targetType.kind() == ColumnType.Kind.STRING) {
      return (in, length) -> fields.digits(field, PackedDecimal.text(in, precision, scale));
    }
    boolean heldAsLong = targetType.heldAsLong();
    PackedDecimal.DigitConsumer digits = fields::appendDigits;
    return (in, length) ->
        fields.decimal(field, PackedDecimal.read(in, precision, scale, digits), heldAsLong);
  }

  private ValueReader text(int field, String charset, CharsetConverters charsets) {
    if (CharsetConverters.isUtf8(charset)) {
      return (in, length) -> fields.text(field, in.array(), in.take(length), length);
    }
    CharsetTranscoder transcoder = charsets.transcoder(charset);
    boolean guardedKey = fields.mayBeAmbiguousKey(field);
    return (in, length) -> {
      int start = in.take(length);
      int count = transcoder.convert(in.array(), start, length);
      if (guardedKey && !transcoder.convertsBack()) {
        fields.setAmbiguousKey(field, in.array(), start, length);
      } else {
        fields.text(field, transcoder.output(), 0, count);
      }
    };
  }

  /** Reads a BINARY, and restores the trailing zero bytes that the binlog leaves out. */
  private ValueReader padded(int field, int width) {
    byte[] value = new byte[width];
    return (in, length) -> {
      System.arraycopy(in.array(), in.take(length), value, 0, length);
      Arrays.fill(value, length, width, (byte) 0);
      fields.bytes(field, value, 0, width);
    };
  }

  /**
   * Reads an ENUM. Labels are numbered from 1, and a non-strict session stores 0 for a value that
   * is not a label.
   */
  private ValueReader label(int field, EnumLabels labels) {
    boolean guardedKey = fields.mayBeAmbiguousKey(field);
    return (in, length) -> {
      int number = in.integer(length);
      if (guardedKey && number == 0) {
        fields.setAmbiguousKey(field, NO_LABEL, 0, 0);
      } else {
        row.setBytes(field, number == 0 ? NO_LABEL : labels.at(number - 1));
      }
    };
  }

  /**
   * Reads a SET, and joins its labels as the server does: no comma follows an empty first label.
   */
  private ValueReader members(int field, EnumLabels labels) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    return (in, length) -> {
      text.reset();
      for (long rest = in.number(length); rest != 0; rest &= rest - 1) {
        if (text.size() > 0) {
          text.write(',');
        }
        text.writeBytes(labels.at(Long.numberOfTrailingZeros(rest)));
      }
      row.setBytes(field, text.toByteArray());
    };
  }

  private void time(int field, ByteCursor in, int length) {
    int fractionBytes = length - 3;
    long stored = in.bigEndian(length) - (1L << (Byte.SIZE * length - 1));
    long clock = Math.abs(stored) >> (Byte.SIZE * fractionBytes);
    long fraction = Math.abs(stored) - (clock << (Byte.SIZE * fractionBytes));
    long micros =
        MySqlFieldWriter.micros(
            clock >> 12, clock >> 6 & 63, clock & 63, fraction * FRACTION_UNIT[fractionBytes]);
    fields.time(field, stored < 0 ? -micros : micros);
  }

  private void dateTime(int field, ByteCursor in, int length) {
    long stored = in.bigEndian(5);
    int months = (int) (stored >> 22 & 0x1ffff);
    long micros =
        MySqlFieldWriter.micros(
            stored >> 12 & 31, stored >> 6 & 63, stored & 63, fraction(in, length - 5));
    fields.dateTime(field, months / 13, months % 13, (int) (stored >> 17 & 31), micros);
  }

  private static long fraction(ByteCursor in, int bytes) {
    return in.bigEndian(bytes) * FRACTION_UNIT[bytes];
  }
}
