package io.urutau.event;

import java.io.Serializable;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The one declaration of a warning or an error.
 *
 * @param number stable for good; shown as {@code URUnnnn}
 * @param message what happened and why, with {@code {field}} for each value
 * @param fix what to do about it; may use the fields of the message, and further ones
 */
public record Code(int number, Outcome outcome, String message, String fix)
    implements Serializable {
  private static final Pattern FIELD = Pattern.compile("\\{([a-z_]+)}");

  /** What a running pipeline does about the condition. */
  public enum Outcome {
    /** Goes on. */
    WARN,
    /**
     * Waits and tries again: the condition can pass by itself. Fails a command that is starting.
     */
    RETRY,
    /** Ends without a restart. */
    STOP
  }

  public static Code warn(int number, String message, String fix) {
    return new Code(number, Outcome.WARN, message, fix);
  }

  public static Code retry(int number, String message, String fix) {
    return new Code(number, Outcome.RETRY, message, fix);
  }

  public static Code stop(int number, String message, String fix) {
    return new Code(number, Outcome.STOP, message, fix);
  }

  public String id() {
    return String.format(Locale.ROOT, "URU%04d", number);
  }

  /** An error with one value for each distinct field, in the order of their first use. */
  public UrutauException error(Object... values) {
    return new UrutauException(this, line(values));
  }

  /** The single line that users see, with values as for {@link #error}. */
  public String line(Object... values) {
    String template = message + ". Fix: " + fix;
    var fields = FIELD.matcher(template).results().map(field -> field.group(1)).distinct().toList();
    if (fields.size() != values.length) {
      throw new IllegalArgumentException(id() + " has the fields " + fields);
    }
    String text =
        FIELD
            .matcher(template)
            .replaceAll(
                field -> Matcher.quoteReplacement("" + values[fields.indexOf(field.group(1))]));
    return "code=" + id() + " " + text.replaceAll("\\s*\\R\\s*", " ");
  }
}
