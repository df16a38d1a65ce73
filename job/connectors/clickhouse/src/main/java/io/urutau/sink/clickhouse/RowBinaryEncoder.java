package io.urutau.sink.clickhouse;

import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** Encodes packed rows into a buffer in ClickHouse's RowBinary format. */
final class RowBinaryEncoder {
  static final int MAX_INT_DIGITS = 9;

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSS", Locale.ROOT);
  private static final int MAX_FIXED_BYTES = 24;

  /** The first day that every supported version shows rightly, and the day after the last. */
  private static final long FIRST_DAY = LocalDate.parse("1900-01-01").toEpochDay();

  private static final long END_DAY = LocalDate.parse("2300-01-01").toEpochDay();
  private static final long MICROS_PER_DAY = TimeUnit.DAYS.toMicros(1);

  private final ClickHouseTarget target;
  private final List<Column> columns;
  private final ColumnType[] types;

  /** For each field, its index in the key, or -1 if it is not in the key. */
  private final int[] keyPlaces;

  private ByteBuffer out = ByteBuffer.allocate(1 << 12).order(ByteOrder.LITTLE_ENDIAN);

  RowBinaryEncoder(ClickHouseTarget target, TableSchema schema) {
    this.target = target;
    columns = schema.columns();
    types = schema.columns().stream().map(Column::type).toArray(ColumnType[]::new);
    keyPlaces = IntStream.range(0, types.length).map(schema.key()::indexOf).toArray();
  }

  /** Appends a row. An unchanged field is written as null. */
  void row(Row row) {
    for (int field = 0; field < types.length; field++) {
      if (keyPlaces[field] >= 0) {
        value(row, field, types[field], field);
      } else {
        nullable(row, field, types[field], field);
      }
    }
  }

  /** Appends a row that has this key, and null in all other columns. */
  void key(Row key) {
    for (int field = 0; field < types.length; field++) {
      if (keyPlaces[field] >= 0) {
        value(key, keyPlaces[field], types[field], field);
      } else {
        absent(types[field]);
      }
    }
  }

  void flag(boolean value) {
    reserve(1).put((byte) (value ? 1 : 0));
  }

  void number(long value) {
    reserve(Long.BYTES).putLong(value);
  }

  void numbers(int[] values) {
    size(values.length);
    IntStream.of(values).forEach(this::number);
  }

  void text(byte[] bytes, int offset, int length) {
    size(length);
    reserve(length).put(bytes, offset, length);
  }

  int length() {
    return out.position();
  }

  /** Passes on the buffer and the number of bytes in it, and then empties it. */
  @SuppressWarnings("ByteBufferBackingArray") // It was allocated here.
  void drain(ObjIntConsumer<byte[]> to) {
    to.accept(out.array(), out.position());
    out.clear();
  }

  /**
   * Appends a null. For a nested type that is an empty value, followed by a null in its flag
   * column.
   */
  private void absent(ColumnType type) {
    if (type.kind() == Kind.STRUCT) {
      type.fields().forEach(field -> absent(field.type()));
    } else if (type.nests()) {
      size(0);
    }
    flag(true);
  }

  private void nullable(Row row, int field, ColumnType type, int column) {
    if (row.isNull(field) || row.isUnchanged(field)) {
      absent(type);
    } else if (type.nests()) {
      nested(row.nestedAt(field), type, column);
      flag(false);
      flag(false);
    } else {
      flag(false);
      value(row, field, type, column);
    }
  }

  private void nested(Row parts, ColumnType type, int column) {
    if (type.kind() != Kind.STRUCT) {
      size(type.kind() == Kind.MAP ? parts.fields() / 2 : parts.fields());
    }
    for (int at = 0; at < parts.fields(); at++) {
      ColumnType part = type.partAt(at);
      if (type.kind() == Kind.MAP && at % 2 == 0) {
        value(parts, at, part, column);
      } else if (type.kind() == Kind.STRUCT || !part.nests()) {
        nullable(parts, at, part, column);
      } else if (parts.isNull(at)) {
        throw ClickHouseCodes.NULL_ELEMENT.error(columns.get(column).name(), target.name(), part);
      } else {
        nested(parts.nestedAt(at), part, column);
      }
    }
  }

  private void value(Row row, int field, ColumnType type, int column) {
    long slot = row.longAt(field);
    reserve(MAX_FIXED_BYTES);
    switch (type.kind()) {
      case BOOLEAN -> out.put((byte) slot);
      case INT, FLOAT -> out.putInt((int) slot);
      case LONG, DOUBLE -> out.putLong(slot);
      case DATE -> {
        int day = (int) slot;
        requireShown(day, type, column);
        out.putInt(day);
      }
      case TIMESTAMP, TIMESTAMPTZ -> {
        requireShown(Math.floorDiv(slot, MICROS_PER_DAY), type, column);
        out.putLong(slot);
      }
      case DECIMAL -> {
        if (!type.heldAsLong()) {
          out.putLong(half(row, field, 1)).putLong(half(row, field, 0));
        } else if (type.precision() <= MAX_INT_DIGITS) {
          out.putInt((int) slot);
        } else {
          out.putLong(slot);
        }
      }
      case UUID -> out.putLong(half(row, field, 0)).putLong(half(row, field, 1));
      case TIME -> {
        byte[] clock =
            TIME.format(LocalTime.MIDNIGHT.plus(slot, ChronoUnit.MICROS))
                .getBytes(StandardCharsets.US_ASCII);
        text(clock, 0, clock.length);
      }
      case STRING, BINARY -> text(row.array(), row.offsetAt(field), row.lengthAt(field));
      case LIST, MAP, STRUCT -> throw new IllegalArgumentException(type + " is not plain");
    }
  }

  /** An older server would store the value, but show it to every query as another. */
  private void requireShown(long day, ColumnType type, int column) {
    if ((day < FIRST_DAY || day >= END_DAY) && !target.client().capabilities().showsAllYears()) {
      throw ClickHouseCodes.YEAR_OUT_OF_RANGE.error(
          columns.get(column).name(), target.name(), type);
    }
  }

  private static long half(Row row, int field, int which) {
    return ByteBuffer.wrap(row.array()).getLong(row.offsetAt(field) + which * Long.BYTES);
  }

  /** Appends a length as a variable-length integer: seven bits in each byte, the lowest first. */
  private void size(int size) {
    reserve(MAX_FIXED_BYTES);
    int rest = size;
    for (; rest >= 0x80; rest >>>= 7) {
      out.put((byte) (rest | 0x80));
    }
    out.put((byte) rest);
  }

  private ByteBuffer reserve(int bytes) {
    if (out.remaining() < bytes) {
      int needed = Math.addExact(out.position(), bytes);
      // Only a batch's last row takes the buffer past the batch size, so doubling it there would
      // waste memory.
      int size =
          needed > ClickHouseSegmentWriter.BATCH_BYTES
              ? needed + needed / 8
              : Math.max(needed, out.capacity() * 2);
      out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).put(out.flip());
    }
    return out;
  }
}
