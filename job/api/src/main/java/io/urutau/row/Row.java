package io.urutau.row;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * A view of one packed row, which can be moved to another row. A method that is given a row may
 * read it only until it returns.
 *
 * <p>A packed row has these parts: its total length and its field count (4 bytes each), one state
 * byte for each field, one 8-byte slot for each field, and then the values of variable length. A
 * slot holds either a long, or the offset and length of the field's bytes. {@link ColumnType.Kind}
 * says which.
 */
public final class Row {
  /**
   * The version of this layout. Couchbase keeps packed rows between runs, so a change needs a new
   * number here, and code in that sink which converts the rows of each earlier one.
   */
  public static final int LAYOUT = 1;

  static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  static final int HEADER = 8;
  static final byte NULL = 0;
  static final byte PRESENT = 1;
  static final byte UNCHANGED = 2;
  static final byte UNFIT = 4;

  /** This flag is combined with NULL or PRESENT. */
  static final byte REPLACED = 8;

  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  /** Separates the kind of an unfit value from its text. */
  static final char UNFIT_SEPARATOR = '\0';

  private byte[] array = new byte[HEADER];
  private int start;
  private int fields;

  /** Points this view at the row that begins at {@code offset}. */
  public Row wrap(byte[] bytes, int offset) {
    array = bytes;
    start = offset;
    fields = (int) INT.get(bytes, offset + 4);
    return this;
  }

  public byte[] array() {
    return array;
  }

  public int start() {
    return start;
  }

  public int length() {
    return (int) INT.get(array, start);
  }

  public int fields() {
    return fields;
  }

  public boolean isNull(int field) {
    return (state(field) & ~REPLACED) == NULL;
  }

  /** See {@link RowBuilder#setUnchanged}. A sink's writer never meets such a field. */
  public boolean isUnchanged(int field) {
    return state(field) == UNCHANGED;
  }

  /** See {@link RowBuilder#setUnfit}. A sink never meets such a field. */
  public boolean isUnfit(int field) {
    return state(field) == UNFIT;
  }

  /** See {@link RowBuilder#markReplaced}. A sink never meets such a field. */
  public boolean isReplaced(int field) {
    return (state(field) & REPLACED) != 0;
  }

  /** Whether every field is a value or null, so that none is unchanged, unfit or replaced. */
  public boolean isComplete() {
    int states = 0;
    for (int field = 0; field < fields; field++) {
      states |= state(field);
    }
    return states <= PRESENT;
  }

  public long longAt(int field) {
    return (long) LONG.get(array, start + HEADER + fields + Long.BYTES * field);
  }

  /** Where the field's bytes, or its nested row, begin in {@link #array}. */
  public int offsetAt(int field) {
    return start + (int) (longAt(field) >>> Integer.SIZE);
  }

  public int lengthAt(int field) {
    return (int) longAt(field);
  }

  /** A new view of the nested row of a list, a map or a struct. */
  public Row nestedAt(int field) {
    return new Row().wrap(array, offsetAt(field));
  }

  /** A copy of the field's bytes. */
  public byte[] bytesAt(int field) {
    return Arrays.copyOfRange(array, offsetAt(field), offsetAt(field) + lengthAt(field));
  }

  public String stringAt(int field) {
    return new String(array, offsetAt(field), lengthAt(field), StandardCharsets.UTF_8);
  }

  /** Rows with equal values have equal bytes if their fields were set in the same order. */
  public boolean sameBytes(Row other) {
    return Arrays.equals(
        array, start, start + length(), other.array, other.start, other.start + other.length());
  }

  /** A hash of the row's bytes, the same in every process. */
  public long hash() {
    int end = start + length();
    long hash = 0;
    for (int at = start + HEADER; at < end; at += Long.BYTES) {
      hash = (hash ^ (long) LONG.get(array, Math.min(at, end - Long.BYTES))) * GOLDEN_RATIO;
      hash ^= hash >>> 29;
    }
    hash *= GOLDEN_RATIO;
    return hash ^ (hash >>> Integer.SIZE);
  }

  byte state(int field) {
    return array[start + HEADER + field];
  }

  /** The kind of value that an {@link #isUnfit unfit} field has. It is safe to log. */
  public String unfitKind(int field) {
    String held = stringAt(field);
    int end = held.indexOf(UNFIT_SEPARATOR);
    return end < 0 ? held : held.substring(0, end);
  }

  /** The source's text of an unfit value, or its kind if the source gave no text. */
  public String unfitText(int field) {
    String held = stringAt(field);
    return held.substring(held.indexOf(UNFIT_SEPARATOR) + 1);
  }
}
