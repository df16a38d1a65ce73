package io.urutau.source.mysql.log;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.FieldWriter;
import io.urutau.source.mysql.table.TableDefinition;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Decodes one table's row images straight into packed rows. */
final class RowDecoder {
  /** Microseconds in one unit of a fraction that takes this many bytes. */
  private static final int[] FRACTION_UNIT = {0, 10_000, 100, 1};

  /** Reads a value of a known length into its field. */
  private interface ValueReader {
    void read(Bytes in, int length);
  }

  private final RowBuilder row = new RowBuilder();
  private final FieldWriter fields;
  private final ValueReader[] readers;

  RowDecoder(TableDefinition table, CharacterSets charsets) {
    fields = new FieldWriter(row, table);
    readers = new ValueReader[table.columns().size()];
    for (int field = 0; field < readers.length; field++) {
      readers[field] = reader(field, table.columns().get(field), charsets);
    }
  }

  /** The next image, valid until the one after it. The map must match the definition. */
  Row decode(Bytes images, TableMap map) {
    row.begin(readers.length);
    int nulls = images.take((readers.length + 7) / 8);
    for (int field = 0; field < readers.length; field++) {
      if (!images.bit(nulls, field)) {
        readers[field].read(images, map.enterValue(images, field));
      }
    }
    return row.row();
  }

  private ValueReader reader(int field, ColumnDefinition column, CharacterSets charsets) {
    return switch (column.family()) {
      case INTEGER -> integer(field, column);
      case YEAR ->
          (in, length) -> {
            int year = in.next();
            row.setLong(field, year == 0 ? 0 : 1900 + year);
          };
      case BIT ->
          column.type().heldAsLong()
              ? (in, length) -> row.setLong(field, in.bigEndian(length))
              : (in, length) -> fields.unsignedLong(field, in.bigEndian(length));
      case FLOAT, DOUBLE -> (in, length) -> row.setLong(field, in.signed(length));
      case DECIMAL -> decimal(field, column);
      case DATE ->
          (in, length) -> {
            int date = in.integer(length);
            fields.date(field, date >> 9, date >> 5 & 15, date & 31);
          };
      case TIME -> (in, length) -> time(field, in, length);
      case DATETIME -> (in, length) -> dateTime(field, in, length);
      case TIMESTAMP -> (in, length) -> timestamp(field, in, length);
      case TEXT -> text(field, column.charset(), charsets);
      case BYTES ->
          column.dataType().equals("binary") ? padded(field, (int) column.octets()) : plain(field);
      case ENUM -> label(field, column);
      case SET -> (in, length) -> row.setString(field, members(column.labels(), in.number(length)));
      case JSON ->
          (in, length) -> row.setString(field, JsonText.of(in.array(), in.take(length), length));
      case SPATIAL -> (in, length) -> fields.spatial(field, in.array(), in.take(length), length);
    };
  }

  private ValueReader integer(int field, ColumnDefinition column) {
    if (!column.unsigned()) {
      return (in, length) -> row.setLong(field, in.signed(length));
    }
    return column.type().heldAsLong()
        ? (in, length) -> row.setLong(field, in.number(length))
        : (in, length) -> fields.unsignedLong(field, in.number(length));
  }

  private ValueReader decimal(int field, ColumnDefinition column) {
    int precision = column.precision();
    int scale = column.scale();
    if (precision > ColumnType.MAX_PRECISION) {
      return (in, length) -> row.setString(field, PackedDecimal.text(in, precision, scale));
    }
    boolean heldAsLong = column.type().heldAsLong();
    PackedDecimal.Digits digits = fields::appendDigits;
    return (in, length) ->
        fields.decimal(field, PackedDecimal.read(in, precision, scale, digits), heldAsLong);
  }

  private ValueReader plain(int field) {
    return (in, length) -> row.setBytes(field, in.array(), in.take(length), length);
  }

  private ValueReader text(int field, String charset, CharacterSets charsets) {
    if (CharacterSets.isUtf8(charset)) {
      return plain(field);
    }
    Transcoder transcoder = charsets.transcoder(charset);
    return (in, length) -> {
      int count = transcoder.convert(in.array(), in.take(length), length);
      row.setBytes(field, transcoder.output(), 0, count);
    };
  }

  /** The log leaves out the zero bytes at the end of a BINARY. */
  private ValueReader padded(int field, int width) {
    byte[] value = new byte[width];
    return (in, length) -> {
      System.arraycopy(in.array(), in.take(length), value, 0, length);
      Arrays.fill(value, length, width, (byte) 0);
      row.setBytes(field, value);
    };
  }

  /** Labels count from 1; 0 is what a lenient session stores for a value that is none of them. */
  private ValueReader label(int field, ColumnDefinition column) {
    byte[][] labels =
        Stream.concat(Stream.of(""), column.labels().stream())
            .map(label -> label.getBytes(StandardCharsets.UTF_8))
            .toArray(byte[][]::new);
    return (in, length) -> {
      int index = in.integer(length);
      if (index < labels.length) {
        row.setBytes(field, labels[index]);
      } else {
        row.setUnfit(field, "a label that was added without being logged");
      }
    };
  }

  /** As the server joins them, an empty first label gets no comma. */
  private static String members(List<String> labels, long bits) {
    StringBuilder text = new StringBuilder();
    for (long rest = bits; rest != 0; rest &= rest - 1) {
      text.append(text.isEmpty() ? "" : ",").append(labels.get(Long.numberOfTrailingZeros(rest)));
    }
    return text.toString();
  }

  private void time(int field, Bytes in, int length) {
    int fractionBytes = length - 3;
    long stored = in.bigEndian(length) - (1L << (Byte.SIZE * length - 1));
    long clock = Math.abs(stored) >> (Byte.SIZE * fractionBytes);
    long fraction = Math.abs(stored) - (clock << (Byte.SIZE * fractionBytes));
    long micros =
        FieldWriter.micros(
            clock >> 12, clock >> 6 & 63, clock & 63, fraction * FRACTION_UNIT[fractionBytes]);
    fields.time(field, stored < 0 ? -micros : micros);
  }

  private void dateTime(int field, Bytes in, int length) {
    long stored = in.bigEndian(5);
    int months = (int) (stored >> 22 & 0x1ffff);
    long micros =
        FieldWriter.micros(
            stored >> 12 & 31, stored >> 6 & 63, stored & 63, fraction(in, length - 5));
    fields.dateTime(field, months / 13, months % 13, (int) (stored >> 17 & 31), micros);
  }

  private void timestamp(int field, Bytes in, int length) {
    long seconds = in.bigEndian(4);
    long fraction = fraction(in, length - 4);
    if (seconds == 0) {
      fields.zeroDate(field);
    } else {
      row.setLong(field, FieldWriter.micros(0, 0, seconds, fraction));
    }
  }

  private static long fraction(Bytes in, int bytes) {
    return in.bigEndian(bytes) * FRACTION_UNIT[bytes];
  }
}
