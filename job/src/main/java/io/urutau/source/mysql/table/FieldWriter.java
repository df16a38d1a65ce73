package io.urutau.source.mysql.table;

import io.urutau.row.RowBuilder;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;

/** Sets the fields whose rules the copy and the log share, so that both give the same value. */
public final class FieldWriter {
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;
  private static final int SRID_BYTES = 4;

  private final RowBuilder row;
  private final boolean[] inKey;
  private final ByteBuffer wide = ByteBuffer.allocate(2 * Long.BYTES);
  private long high;
  private long low;

  public FieldWriter(RowBuilder row, TableDefinition table) {
    this.row = row;
    this.inKey = new boolean[table.columns().size()];
    table.key().forEach(field -> inKey[field] = true);
  }

  public static long micros(long hours, long minutes, long seconds, long fraction) {
    return ((hours * 60 + minutes) * 60 + seconds) * MICROS_PER_SECOND + fraction;
  }

  public void date(int field, int year, int month, int day) {
    if (acceptDate(field, year, month, day)) {
      row.setLong(field, LocalDate.of(year, month, day).toEpochDay());
    }
  }

  public void dateTime(int field, int year, int month, int day, long micros) {
    if (acceptDate(field, year, month, day)) {
      row.setLong(field, LocalDate.of(year, month, day).toEpochDay() * MICROS_PER_DAY + micros);
    }
  }

  /** A zero date stays null, which a key cannot be. */
  public void zeroDate(int field) {
    if (inKey[field]) {
      row.setUnfit(field, "a zero date");
    }
  }

  public void time(int field, long micros) {
    if (micros < 0 || micros >= MICROS_PER_DAY) {
      row.setUnfit(field, "a time outside one day");
    } else {
      row.setLong(field, micros);
    }
  }

  /** The server stores a geometry as its reference system's number and then WKB. */
  public void spatial(int field, byte[] bytes, int offset, int count) {
    int skipped = Math.min(count, SRID_BYTES);
    row.setBytes(field, bytes, offset + skipped, count - skipped);
  }

  public void unsignedLong(int field, long value) {
    high = 0;
    low = value;
    decimal(field, false, false);
  }

  /** Appends digits to the decimal that is being put together; {@code shift} is a power of ten. */
  public void appendDigits(long shift, long digits) {
    high = high * shift + Math.multiplyHigh(low, shift) + (low < 0 ? shift : 0);
    low = low * shift + digits;
    if (Long.compareUnsigned(low, digits) < 0) {
      high++;
    }
  }

  /** Sets the field to the digits appended since the last decimal. */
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

  private boolean acceptDate(int field, int year, int month, int day) {
    if (month == 0 || day == 0) {
      zeroDate(field);
      return false;
    }
    if (month > 12 || day > Month.of(month).length(Year.isLeap(year))) {
      row.setUnfit(field, "a date that does not exist");
      return false;
    }
    return true;
  }
}
