package io.urutau.config;

import io.urutau.plan.Secret;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The common types of single values: text, secrets, booleans, numbers, durations, sizes and
 * choices.
 */
public final class ScalarTypes {
  public static final ScalarType<String> TEXT = new ScalarType<>("text", Optional::of);
  public static final ScalarType<Secret> SECRET =
      new ScalarType<>("text", text -> Optional.of(new Secret(text)));
  public static final ScalarType<Boolean> BOOLEAN =
      new ScalarType<>(
          "true or false",
          ScalarTypes::parseBoolean,
          JsonSchemas.orVariable(JsonSchemas.type("boolean")));
  public static final ScalarType<Duration> DURATION =
      new ScalarType<>(
          "a duration of 1ms or more, such as 500ms, 10s, 1h30m or 7d", ScalarTypes::parseDuration);
  public static final ScalarType<Long> SIZE =
      new ScalarType<>("a size of 1Ki or more, such as 512Mi or 1Gi", ScalarTypes::parseSize);

  private static final String NUMBER = "([0-9]{1,18}(?:\\.[0-9]{1,9})?)";
  private static final Pattern DURATION_PART = Pattern.compile("\\G" + NUMBER + " ?(ms|[smhd]) ?");
  private static final Pattern SIZE_PARTS = Pattern.compile(NUMBER + " ?(?:([kmgt])(i)?)?b?");
  private static final Map<String, Long> MILLISECONDS =
      Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);
  private static final long MAX_MILLISECONDS = Duration.ofNanos(Long.MAX_VALUE).toMillis();

  private ScalarTypes() {}

  /**
   * Returns the type of text that wholly matches a regular expression. The description completes
   * "must be ...".
   */
  public static ScalarType<String> matching(String regex, String description) {
    Pattern pattern = Pattern.compile(regex);
    return new ScalarType<>(
        description, text -> Optional.of(text).filter(pattern.asMatchPredicate()));
  }

  /** Returns the type of a whole number from {@code min} to {@code max}, both included. */
  public static ScalarType<Long> number(long min, long max) {
    return new ScalarType<>(
        max == min + 1 ? min + " or " + max : "a whole number from " + min + " to " + max,
        text ->
            text.strip().matches("[0-9]{1,18}")
                ? within(new BigDecimal(text.strip()), min, max)
                : Optional.empty(),
        JsonSchemas.anyOf(
            JsonSchemas.type("integer").put("minimum", min).put("maximum", max),
            JsonSchemas.type("string").put("pattern", "^[0-9]+$|\\$\\{")));
  }

  /**
   * Returns the type of a choice among {@code values}. A value is spelled as its {@code toString},
   * in any case.
   *
   * @param unsupported further words that the spec format knows, and that this version refuses with
   *     a message that says so
   */
  public static <T> ScalarType<T> choice(List<T> values, String... unsupported) {
    List<String> names =
        values.stream()
            .map(value -> value instanceof String word ? word : folded(value.toString()))
            .toList();
    List<String> foldedNames = names.stream().map(ScalarTypes::folded).toList();
    return new ScalarType<>(
        SpellingHints.either(names),
        text -> {
          String name = folded(text);
          if (List.of(unsupported).contains(name)) {
            throw new IllegalArgumentException(
                "this version does not support " + name + "; use " + SpellingHints.either(names));
          }
          return foldedNames.contains(name)
              ? Optional.of(values.get(foldedNames.indexOf(name)))
              : Optional.empty();
        },
        JsonSchemas.oneOf(names));
  }

  static String folded(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  private static Optional<Boolean> parseBoolean(String text) {
    return switch (folded(text)) {
      case "true", "yes", "on" -> Optional.of(true);
      case "false", "no", "off" -> Optional.of(false);
      default -> Optional.empty();
    };
  }

  // Units must be in lower case, because a user may write 1M and mean a month.
  private static Optional<Duration> parseDuration(String text) {
    Matcher part = DURATION_PART.matcher(text.strip());
    BigDecimal total = BigDecimal.ZERO;
    int end = 0;
    while (part.find()) {
      BigDecimal unit = BigDecimal.valueOf(MILLISECONDS.getOrDefault(part.group(2), 0L));
      total = total.add(new BigDecimal(part.group(1)).multiply(unit));
      end = part.end();
    }
    return end == text.strip().length()
        ? within(total, 1, MAX_MILLISECONDS).map(Duration::ofMillis)
        : Optional.empty();
  }

  private static Optional<Long> parseSize(String text) {
    Matcher parts = SIZE_PARTS.matcher(folded(text));
    if (!parts.matches()) {
      return Optional.empty();
    }
    int power = parts.group(2) == null ? 0 : "kmgt".indexOf(parts.group(2)) + 1;
    BigDecimal unit = BigDecimal.valueOf(parts.group(3) == null ? 1000 : 1024).pow(power);
    return within(new BigDecimal(parts.group(1)).multiply(unit), 1024, Long.MAX_VALUE);
  }

  private static Optional<Long> within(BigDecimal value, long min, long max) {
    return value.compareTo(BigDecimal.valueOf(min)) >= 0
            && value.compareTo(BigDecimal.valueOf(max)) <= 0
        ? Optional.of(value.longValue())
        : Optional.empty();
  }
}
