package io.urutau.error;

import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Declares a warning or an error that users can see. The log, {@code urutau explain} and
 * docs/codes.md all take their text from these declarations.
 *
 * @param number never changes once it is released; users see it as {@code URUnnnn}
 * @param message what happened, with a placeholder such as {@code {table}} for each value
 * @param cause why it happens, in whole sentences and without placeholders
 * @param fix what to do about it; it may use the message's placeholders, and others
 * @param concernsLogin whether the code was made by {@link #login}
 */
public record ErrorCode(
    int number,
    Outcome outcome,
    Scope scope,
    LogLevel level,
    String message,
    String cause,
    String fix,
    boolean concernsLogin)
    implements Serializable {
  static final Pattern FIELD = Pattern.compile("\\{([a-z_]+)}");

  /** What a running pipeline does about the condition. */
  public enum Outcome {
    /** The run logs the event and continues. */
    WARN,
    /**
     * The error is temporary, so the run waits and tries again. A command that meets it while it is
     * starting fails.
     */
    RETRY,
    /**
     * The error does not pass by itself. A table that has it fails, and a pipeline that has it ends
     * and is not restarted.
     */
    STOP
  }

  /** The least that an error concerns. Everything outside that goes on. */
  public enum Scope {
    /**
     * One value, row or message. Its table fails, and can heal once the source has corrected or
     * deleted that row.
     */
    ROW,
    /** One table or topic. */
    TABLE,
    /** The source, the destination or the run as a whole. This is a code's scope by default. */
    PIPELINE
  }

  public static ErrorCode warn(int number, String message, String cause, String fix) {
    return new ErrorCode(
        number, Outcome.WARN, Scope.PIPELINE, LogLevel.WARN, message, cause, fix, false);
  }

  public static ErrorCode retry(int number, String message, String cause, String fix) {
    return new ErrorCode(
        number, Outcome.RETRY, Scope.PIPELINE, LogLevel.WARN, message, cause, fix, false);
  }

  /**
   * Declares a login that fails. A pipeline that has run waits it out as an outage, since passwords
   * get rotated. At a pipeline's first start it is a mistake in the spec, and ends the run.
   */
  public static ErrorCode login(int number, String message, String cause, String fix) {
    return new ErrorCode(
        number, Outcome.RETRY, Scope.PIPELINE, LogLevel.WARN, message, cause, fix, true);
  }

  public static ErrorCode stop(int number, String message, String cause, String fix) {
    return new ErrorCode(
        number, Outcome.STOP, Scope.PIPELINE, LogLevel.ERROR, message, cause, fix, false);
  }

  /** Returns the codes that the given classes declare as static fields. */
  public static List<ErrorCode> declaredIn(Class<?>... holders) {
    return Stream.of(holders)
        .flatMap(holder -> Stream.of(holder.getDeclaredFields()))
        .filter(
            field -> field.getType() == ErrorCode.class && Modifier.isStatic(field.getModifiers()))
        .map(ErrorCode::valueOf)
        .toList();
  }

  /** Returns a copy that is logged at the given level instead of its outcome's usual level. */
  public ErrorCode loggedAs(LogLevel other) {
    return new ErrorCode(number, outcome, scope, other, message, cause, fix, concernsLogin);
  }

  /** Returns a copy that concerns only one value, row or message. */
  public ErrorCode ofRow() {
    return new ErrorCode(number, outcome, Scope.ROW, level, message, cause, fix, concernsLogin);
  }

  /** Returns a copy that concerns only one table or topic. */
  public ErrorCode ofTable() {
    return new ErrorCode(number, outcome, Scope.TABLE, level, message, cause, fix, concernsLogin);
  }

  public String id() {
    return String.format(Locale.ROOT, "URU%04d", number);
  }

  /**
   * Returns the names of the placeholders, in the order in which the message and the fix first use
   * them.
   */
  public List<String> fields() {
    return FIELD.matcher(message + fix).results().map(field -> field.group(1)).distinct().toList();
  }

  /** Creates an event. Pass one value for each of the {@link #fields}, in that order. */
  public CodedEvent event(Object... values) {
    List<String> names = fields();
    if (names.size() != values.length) {
      throw new IllegalArgumentException(id() + " has the fields " + names);
    }
    Map<String, String> fields = new LinkedHashMap<>();
    for (String name : names) {
      fields.put(name, String.valueOf(values[fields.size()]));
    }
    return new CodedEvent(this, fields);
  }

  /** Creates an {@link #event} and wraps it in an exception. */
  public UrutauException error(Object... values) {
    return new UrutauException(event(values));
  }

  /** Creates an {@link #event} and returns the line that users see. */
  public String line(Object... values) {
    return event(values).line();
  }

  private static ErrorCode valueOf(Field constant) {
    try {
      constant.setAccessible(true);
      return (ErrorCode) constant.get(null);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }
}
