package io.urutau.source.postgres.value;

import com.fasterxml.jackson.core.io.NumberInput;
import io.urutau.row.RowBuilder;
import io.urutau.source.UnfitText;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Parses integers, floats and decimals from text, without allocating an object for each value. */
final class NumberTextParser {
  private static final byte[] NOT_A_NUMBER = {'N', 'a', 'N'};
  private static final int LONGEST_FLOAT = 32;

  private final char[] characters = new char[LONGEST_FLOAT];
  private final byte[] wide = new byte[2 * Long.BYTES];
  private final ByteBuffer wideHalves = ByteBuffer.wrap(wide);

  static long integer(byte[] text, int start, int end) {
    boolean negative = text[start] == '-';
    long value = 0;
    for (int at = negative ? start + 1 : start; at < end; at++) {
      value = value * 10 + (text[at] - '0');
    }
    return negative ? -value : value;
  }

  long floatBits(byte[] text, int start, int end) {
    return Float.floatToRawIntBits(
        NumberInput.parseFloat(widen(text, start, end), 0, end - start, true));
  }

  long doubleBits(byte[] text, int start, int end) {
    return Double.doubleToRawLongBits(
        NumberInput.parseDouble(widen(text, start, end), 0, end - start, true));
  }

  /**
   * Parses a numeric or money value. Postgres prints both with every digit of their scale, so the
   * digits alone give the unscaled value, and separators and currency symbols can be skipped.
   */
  void setDecimal(byte[] text, int start, int end, boolean asLong, RowBuilder row, int field) {
    if (text[start] == 'N' && Arrays.equals(text, start, end, NOT_A_NUMBER, 0, 3)) {
      row.setUnfit(field, "NaN", UnfitText.of(text, start, end));
      return;
    }
    boolean negative = false;
    long high = 0;
    long low = 0;
    for (int at = start; at < end; at++) {
      int digit = text[at] - '0';
      if (digit < 0 || digit > 9) {
        negative |= text[at] == '-' || text[at] == '(';
      } else if (asLong) {
        low = low * 10 + digit;
      } else {
        high = high * 10 + Math.multiplyHigh(low, 10) + (low < 0 ? 10 : 0);
        low = low * 10 + digit;
        high += Long.compareUnsigned(low, digit) < 0 ? 1 : 0;
      }
    }
    if (negative) {
      low = -low;
      high = low == 0 ? -high : ~high;
    }
    if (asLong) {
      row.setLong(field, low);
    } else {
      wideHalves.putLong(0, high).putLong(Long.BYTES, low);
      row.setBytes(field, wide);
    }
  }

  private char[] widen(byte[] text, int start, int end) {
    for (int at = start; at < end; at++) {
      characters[at - start] = (char) text[at];
    }
    return characters;
  }
}
