package io.urutau.row;

import io.urutau.error.ErrorCode;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** Packs one row after another into a buffer that it reuses. A field that is not set is null. */
public final class RowBuilder {
  public static final ErrorCode TOO_LARGE =
      ErrorCode.stop(
              90,
              "a row has more than {limit} bytes",
              "The replicated values of the row together exceed the largest size that Urutau supports.",
              "shorten or delete the row in the source, or leave its largest column out with columnExclude")
          .ofRow();

  public static final ErrorCode HEAP_TOO_SMALL =
      ErrorCode.stop(
              91,
              "{table} has a row of {size} MiB {row}, which needs a heap of {heap} MiB",
              "Urutau holds a whole row in memory, in several copies, while it replicates the row. A row that is larger than a twentieth of the heap may not fit.",
              "give each process a heap of {heap} MiB (under scripts/urutau: URUTAU_JAVA_OPTS=-Xmx{heap}m) and start again; no data is lost. Or leave the row's largest column out with columnExclude")
          .ofRow();

  /** A larger buffer than this grows in small steps, and {@link #takeRow} releases it. */
  private static final int USUAL_BYTES = 256 << 10;

  private static final int INITIAL_BYTES = 256;
  private static final int MAX_BYTES = 1536 << 20;
  private static final int WIDE_DECIMAL_BYTES = 16;

  private Row view = new Row();
  private byte[] array = new byte[INITIAL_BYTES];
  private int fields;
  private int length;
  private final int maxBytes;

  public RowBuilder() {
    this(MAX_BYTES);
  }

  RowBuilder(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Starts a row, which overwrites the last one. */
  public RowBuilder begin(int fieldCount) {
    fields = fieldCount;
    length = 0;
    reserve(Row.HEADER + fieldCount * (1L + Long.BYTES));
    Arrays.fill(array, 0, length, (byte) 0);
    return this;
  }

  public void setLong(int field, long value) {
    set(field, Row.PRESENT, value);
  }

  public void setBytes(int field, byte[] bytes, int offset, int count) {
    append(field, Row.PRESENT, bytes, offset, count);
  }

  public void setBytes(int field, byte[] bytes) {
    setBytes(field, bytes, 0, bytes.length);
  }

  public void setString(int field, String value) {
    setBytes(field, value.getBytes(StandardCharsets.UTF_8));
  }

  /**
   * Sets a timestamp of either kind, to the microsecond. Fails if it is too far from 1970 for that.
   */
  public void setTime(int field, Instant time) {
    setLong(
        field,
        Math.addExact(
            Math.multiplyExact(time.getEpochSecond(), TimeUnit.SECONDS.toMicros(1)),
            TimeUnit.NANOSECONDS.toMicros(time.getNano())));
  }

  public void setUuid(int field, UUID value) {
    setBytes(
        field,
        ByteBuffer.allocate(2 * Long.BYTES)
            .putLong(value.getMostSignificantBits())
            .putLong(value.getLeastSignificantBits())
            .array());
  }

  /** Sets a decimal of either width. The value must fit the type. */
  public void setDecimal(int field, ColumnType type, BigInteger unscaled) {
    if (type.heldAsLong()) {
      setLong(field, unscaled.longValueExact());
    } else {
      setBytes(
          field,
          ByteBuffer.allocate(WIDE_DECIMAL_BYTES)
              .putLong(unscaled.shiftRight(Long.SIZE).longValueExact())
              .putLong(unscaled.longValue())
              .array());
    }
  }

  public void setNested(int field, Row nested) {
    setBytes(field, nested.array(), nested.start(), nested.length());
  }

  /** Marks a value that the source did not send, because an update left it untouched. */
  public void setUnchanged(int field) {
    set(field, Row.UNCHANGED, 0);
  }

  /**
   * Marks a source value that the column's type cannot hold.
   *
   * @param what the kind of value, such as "NaN" or "a time outside one day"; never the value
   *     itself
   */
  public void setUnfit(int field, String what) {
    byte[] text = what.getBytes(StandardCharsets.UTF_8);
    append(field, Row.UNFIT, text, 0, text.length);
  }

  /**
   * Like {@link #setUnfit(int, String)}, and keeps the source's text of the value. That text goes
   * into a dead letter, and tells two keys apart that do not fit. It is never logged.
   */
  public void setUnfit(int field, String what, String text) {
    setUnfit(field, what + Row.UNFIT_SEPARATOR + text);
  }

  /**
   * Marks a field, which is null or already set, as a substitute for a value that the destination
   * cannot represent, such as an infinite date.
   */
  public void markReplaced(int field) {
    array[Row.HEADER + field] |= Row.REPLACED;
  }

  /** Copies a field of another row with its state, except for the mark that it was replaced. */
  public void copy(int field, Row from, int fromField, boolean heldAsLong) {
    byte state = (byte) (from.state(fromField) & ~Row.REPLACED);
    if (state == Row.UNFIT || (state == Row.PRESENT && !heldAsLong)) {
      append(field, state, from.array(), from.offsetAt(fromField), from.lengthAt(fromField));
    } else {
      set(field, state, from.longAt(fromField));
    }
  }

  /** The finished row, valid until the next {@link #begin}. */
  public Row row() {
    Row.INT.set(array, 0, length);
    Row.INT.set(array, Integer.BYTES, fields);
    return view.wrap(array, 0);
  }

  /**
   * Like {@link #row}, but also releases a large buffer, so the next call must be {@link #begin}. A
   * long-lived builder uses this. Otherwise each idle table would keep a buffer as large as its
   * largest row.
   */
  public Row takeRow() {
    Row row = row();
    if (array.length > USUAL_BYTES) {
      array = new byte[INITIAL_BYTES];
      view = new Row();
    }
    return row;
  }

  private void append(int field, byte state, byte[] bytes, int offset, int count) {
    int at = reserve(count);
    System.arraycopy(bytes, offset, array, at, count);
    set(field, state, (long) at << Integer.SIZE | count);
  }

  private void set(int field, byte state, long slot) {
    array[Row.HEADER + field] = state;
    Row.LONG.set(array, Row.HEADER + fields + Long.BYTES * field, slot);
  }

  private int reserve(long count) {
    int at = length;
    long end = at + count;
    if (end > array.length) {
      if (end > maxBytes) {
        throw TOO_LARGE.error(maxBytes);
      }
      long room = end > USUAL_BYTES ? end + end / 8 : Math.max(end, array.length * 2L);
      array = Arrays.copyOf(array, (int) Math.min(maxBytes, room));
    }
    length = (int) end;
    return at;
  }
}
