package io.urutau.cli;

import java.text.NumberFormat;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/**
 * Formats counts and durations in short forms for people, such as {@code 1.5M} and {@code 1m31s}.
 */
final class HumanUnits {
  private HumanUnits() {}

  static String count(long count) {
    NumberFormat format =
        NumberFormat.getCompactNumberInstance(Locale.US, NumberFormat.Style.SHORT);
    format.setMaximumFractionDigits(1);
    return format.format(count);
  }

  /** Returns a count with its noun, such as "1 table" or "1,200 tables". */
  static String counted(long count, String noun) {
    return String.format(Locale.US, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** Returns a size such as "512 B" or "1.5 GiB". */
  static String bytes(long bytes) {
    int power = Math.min((63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10, 4);
    return power == 0
        ? bytes + " B"
        : String.format(
            Locale.US, "%.1f %siB", bytes / Math.pow(1024, power), "KMGT".charAt(power - 1));
  }

  static String since(Instant time) {
    return duration(Duration.between(time, Instant.now()));
  }

  static String duration(Duration duration) {
    if (duration.toDays() > 0) {
      return duration.toDays() + "d" + duration.toHoursPart() + "h";
    }
    if (duration.toHours() > 0) {
      return duration.toHours() + "h" + duration.toMinutesPart() + "m";
    }
    if (duration.toMinutes() > 0) {
      return duration.toMinutes() + "m" + duration.toSecondsPart() + "s";
    }
    return Math.max(0, duration.toSeconds()) + "s";
  }
}
