package io.urutau.source.postgres.value;

import io.urutau.row.RowBuilder;
import io.urutau.source.UnfitText;
import java.time.LocalDate;

/**
 * Parses dates and times that are printed in the ISO style and in UTC, such as {@code 0044-03-15
 * 12:00:00.5+00 BC}.
 */
final class TemporalTextParser {
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

  /** The index just after the last date that was parsed. */
  private int dateEnd;

  /** Parses a date into days since 1970-01-01. */
  private long date(byte[] text, int start, int end) {
    if (isInfinite(text, end)) {
      return text[start] == '-' ? FIRST_DAY : LAST_DAY;
    }
    int at = start;
    int year = 0;
    while (text[at] != '-') {
      year = year * 10 + (text[at++] - '0');
    }
    dateEnd = at + "-01-01".length();
    boolean beforeChrist = text[end - 1] == 'C';
    return LocalDate.of(beforeChrist ? 1 - year : year, pair(text, at + 1), pair(text, at + 4))
        .toEpochDay();
  }

  void setDate(byte[] text, int start, int end, RowBuilder row, int field) {
    row.setLong(field, date(text, start, end));
    markIfInfinite(text, end, row, field);
  }

  void setTime(byte[] text, int start, int end, RowBuilder row, int field) {
    long micros = time(text, start, end);
    if (micros < MICROS_PER_DAY) {
      row.setLong(field, micros);
    } else {
      row.setUnfit(field, "a time outside one day", UnfitText.of(text, start, end));
    }
  }

  void setTimestamp(byte[] text, int start, int end, RowBuilder row, int field) {
    long day = date(text, start, end);
    long micros;
    if (isInfinite(text, end)) {
      micros = day == FIRST_DAY ? 0 : MICROS_PER_DAY - 1;
    } else {
      micros = time(text, dateEnd + 1, end);
    }
    if (day <= (Long.MAX_VALUE - micros) / MICROS_PER_DAY) {
      row.setLong(field, day * MICROS_PER_DAY + micros);
      markIfInfinite(text, end, row, field);
    } else {
      row.setUnfit(
          field, "a timestamp in or after the year 294247", UnfitText.of(text, start, end));
    }
  }

  private static long time(byte[] text, int start, int end) {
    long seconds = pair(text, start) * 3600L + pair(text, start + 3) * 60L + pair(text, start + 6);
    long micros = seconds * MICROS_PER_SECOND;
    int at = start + "00:00:00".length();
    if (at < end && text[at++] == '.') {
      for (int unit = 100_000; at < end && text[at] >= '0'; unit /= 10) {
        micros += (long) (text[at++] - '0') * unit;
      }
    }
    return micros;
  }

  private static void markIfInfinite(byte[] text, int end, RowBuilder row, int field) {
    if (isInfinite(text, end)) {
      row.markReplaced(field);
    }
  }

  private static boolean isInfinite(byte[] text, int end) {
    return text[end - 1] == 'y';
  }

  private static int pair(byte[] text, int at) {
    return (text[at] - '0') * 10 + (text[at + 1] - '0');
  }
}
