package io.urutau.source.mysql.table;

import io.urutau.row.RowBuilder;
import io.urutau.source.Utf8Validator;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.HexFormat;
import java.util.List;

/**
 * Writes decoded MySQL values into a row's fields. The copy and the binlog reader both use it, so
 * that they treat zero dates, invalid text and casts to string in the same way.
 */
public final class MySqlFieldWriter {
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;
  private static final int SRID_BYTES = 4;

  private final RowBuilder row;
  private final boolean[] inKey;
  private final boolean[] asText;
  private final MySqlColumnType[] types;
  private final ByteBuffer wide = ByteBuffer.allocate(2 * Long.BYTES);
  private long high;
  private long low;

  /**
   * Creates a writer with one field for each of the columns.
   *
   * @param key the ids of the key's columns
   */
  public MySqlFieldWriter(RowBuilder row, List<MySqlColumnDefinition> columns, List<Integer> key) {
    this.row = row;
    this.inKey = new boolean[columns.size()];
    this.asText = new boolean[columns.size()];
    this.types = columns.stream().map(MySqlColumnDefinition::type).toArray(MySqlColumnType[]::new);
    for (int field = 0; field < types.length; field++) {
      inKey[field] = key.contains(columns.get(field).id());
      asText[field] = columns.get(field).use() == MySqlColumnDefinition.ColumnUse.TEXT;
    }
  }

  public static long micros(long hours, long minutes, long seconds, long fraction) {
    return ((hours * 60 + minutes) * 60 + seconds) * MICROS_PER_SECOND + fraction;
  }

  public void date(int field, int year, int month, int day) {
    if (becomesNull(field, month, day)) {
      row.markReplaced(field);
    } else if (!asText[field] && exists(year, month, day)) {
      row.setLong(field, LocalDate.of(year, month, day).toEpochDay());
    } else {
      printedDate(field, MySqlValuePrinter.date(year, month, day), month == 0 || day == 0);
    }
  }

  public void dateTime(int field, int year, int month, int day, long micros) {
    if (becomesNull(field, month, day)) {
      row.markReplaced(field);
    } else if (!asText[field] && exists(year, month, day)) {
      row.setLong(field, LocalDate.of(year, month, day).toEpochDay() * MICROS_PER_DAY + micros);
    } else {
      String clock = MySqlValuePrinter.clock(micros, types[field].scale());
      printedDate(
          field, MySqlValuePrinter.date(year, month, day) + " " + clock, month == 0 || day == 0);
    }
  }

  /** Writes a TIMESTAMP from its stored form, in which second 0 means the zero date. */
  public void instant(int field, long seconds, long fraction) {
    long micros = micros(0, 0, seconds, fraction);
    if (seconds == 0) {
      dateTime(field, 0, 0, 0, 0);
    } else if (asText[field]) {
      LocalDate day = LocalDate.ofEpochDay(micros / MICROS_PER_DAY);
      dateTime(
          field, day.getYear(), day.getMonthValue(), day.getDayOfMonth(), micros % MICROS_PER_DAY);
    } else {
      row.setLong(field, micros);
    }
  }

  /** Writes an integer or a decimal into a string field. */
  public void digits(int field, String plain) {
    int width = types[field].family() == MySqlTypeFamily.YEAR ? 4 : types[field].zeroFill();
    row.setString(field, asText[field] ? MySqlValuePrinter.padded(plain, width) : plain);
  }

  public void floating(int field, double value) {
    if (asText[field]) {
      row.setString(field, MySqlValuePrinter.floating(value, types[field]));
    } else if (types[field].family() == MySqlTypeFamily.FLOAT) {
      row.setLong(field, Float.floatToRawIntBits((float) value));
    } else {
      row.setLong(field, Double.doubleToRawLongBits(value));
    }
  }

  public void bytes(int field, byte[] bytes, int offset, int count) {
    if (asText[field] && !Utf8Validator.isValid(bytes, offset, count)) {
      row.setUnfit(field, "bytes that are not UTF-8", hex(bytes, offset, count));
    } else {
      row.setBytes(field, bytes, offset, count);
    }
  }

  /**
   * Writes text that the server gave as UTF-8. It may still be invalid, and is then marked as
   * unfit.
   */
  public void text(int field, byte[] bytes, int offset, int count) {
    if (Utf8Validator.isValid(bytes, offset, count)) {
      row.setBytes(field, bytes, offset, count);
    } else {
      row.setUnfit(field, "text that is not valid Unicode", hex(bytes, offset, count));
    }
  }

  /**
   * Returns whether this is a key field in which two different source values could become the same
   * text in the target. Of such values, only the one that the server itself stores for that text is
   * replicated.
   */
  public boolean mayBeAmbiguousKey(int field) {
    MySqlColumnType type = types[field];
    return inKey[field]
        && switch (type.family()) {
          case TEXT -> type.collation().convertsLossily();
          // A non-strict session stores an invalid ENUM value as number 0, which reads as empty
          // just as an empty label does.
          case ENUM -> type.labels().contains("");
          default -> false;
        };
  }

  /**
   * Marks the field as unfit, because its value is one that {@link #mayBeAmbiguousKey} rules out.
   * The bytes are the value in the column's own character set.
   */
  public void setAmbiguousKey(int field, byte[] stored, int offset, int count) {
    row.setUnfit(
        field,
        "text that Unicode does not tell apart from another key",
        hex(stored, offset, count));
  }

  public void time(int field, long micros) {
    if (asText[field]) {
      row.setString(field, MySqlValuePrinter.clock(micros, types[field].scale()));
    } else if (micros < 0 || micros >= MICROS_PER_DAY) {
      row.setUnfit(
          field, "a time outside one day", MySqlValuePrinter.clock(micros, types[field].scale()));
    } else {
      row.setLong(field, micros);
    }
  }

  /** Writes a geometry as WKB. The server stores the SRID before the WKB, and that is left out. */
  public void spatial(int field, byte[] bytes, int offset, int count) {
    int skipped = Math.min(count, SRID_BYTES);
    bytes(field, bytes, offset + skipped, count - skipped);
  }

  public void unsignedLong(int field, long value) {
    if (asText[field]) {
      digits(field, Long.toUnsignedString(value));
    } else {
      high = 0;
      low = value;
      decimal(field, false, false);
    }
  }

  /**
   * Appends digits to the decimal that is being built. {@code shift} is ten to the power of their
   * count.
   */
  public void appendDigits(long shift, long digits) {
    high = high * shift + Math.multiplyHigh(low, shift) + (low < 0 ? shift : 0);
    low = low * shift + digits;
    if (Long.compareUnsigned(low, digits) < 0) {
      high++;
    }
  }

  /** Sets the field to the decimal whose digits were appended since the last call. */
  public void decimal(int field, boolean negative, boolean heldAsLong) {
    if (negative) {
      low = -low;
      high = low == 0 ? -high : ~high;
    }
    if (heldAsLong) {
      row.setLong(field, low);
    } else {
      row.setBytes(field, wide.putLong(0, high).putLong(Long.BYTES, low).array());
    }
    high = 0;
    low = 0;
  }

  /** A zero date becomes null, except in a key, which cannot be null. */
  private boolean becomesNull(int field, int month, int day) {
    return (month == 0 || day == 0) && !asText[field] && !inKey[field];
  }

  private static boolean exists(int year, int month, int day) {
    return month >= 1
        && month <= 12
        && day >= 1
        && day <= Month.of(month).length(Year.isLeap(year));
  }

  /** Writes a date that is cast to text, or that the column's type cannot hold. */
  private void printedDate(int field, String text, boolean zero) {
    if (asText[field]) {
      row.setString(field, text);
    } else {
      row.setUnfit(field, zero ? "a zero date" : "a date that does not exist", text);
    }
  }

  private static String hex(byte[] bytes, int offset, int count) {
    return HexFormat.of().formatHex(bytes, offset, offset + count);
  }
}
