package io.urutau.spec;

import io.urutau.plan.TableName;
import io.urutau.spec.model.ScalarType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The syntax of dotted names. Case is kept; a part in double quotes may hold any character. */
final class TableNames {
  private static final String QUOTING = ", with double quotes around a part that holds punctuation";

  static final ScalarType<TableName> SOURCE =
      new ScalarType<>(
          "schema.table or database.table" + QUOTING,
          text ->
              split(text)
                  .filter(parts -> parts.size() == 2)
                  .map(parts -> new TableName(parts.get(0), parts.get(1))));

  /** A namespace and a table, or a table alone. */
  static final ScalarType<List<String>> TARGET =
      new ScalarType<>("table or namespace.table" + QUOTING, text -> targetParts(text, 2));

  static final ScalarType<String> NAMESPACE =
      new ScalarType<>(
          "one name, with double quotes around it if it holds punctuation",
          text -> targetParts(text, 1).map(parts -> parts.get(0)));

  private static final Pattern PART =
      Pattern.compile("\\G(?:\"((?:[^\"\\p{Cntrl}]|\"\")++)\"|([^.\"`',:\\p{Cntrl}]++))(\\.|\\z)");

  private TableNames() {}

  /** Whether the name stays one folder below its parent when a catalog makes a path of it. */
  static boolean isSafeFolder(String name) {
    return !name.contains("/") && !name.contains("\\") && !name.matches("\\.+");
  }

  /** One name, bare or in double quotes. */
  static Optional<String> single(String text) {
    return split(text).filter(parts -> parts.size() == 1).map(parts -> parts.get(0));
  }

  private static Optional<List<String>> targetParts(String text, int most) {
    Optional<List<String>> parts = split(text).filter(found -> found.size() <= most);
    if (!parts.orElse(List.of()).stream().allMatch(TableNames::isSafeFolder)) {
      throw new IllegalArgumentException(
          "becomes a folder in the warehouse, so it cannot hold / or \\, or be only dots");
    }
    return parts;
  }

  private static Optional<List<String>> split(String text) {
    List<String> parts = new ArrayList<>();
    Matcher part = PART.matcher(text.strip());
    while (part.find()) {
      String bare = part.group(2);
      if (bare != null && (bare.contains("*") || bare.contains("?"))) {
        throw new IllegalArgumentException(
            "this version does not support wildcards; list each table");
      }
      if (bare != null && !bare.equals(bare.strip())) {
        break;
      }
      parts.add(bare == null ? part.group(1).replace("\"\"", "\"") : bare);
      if (part.group(3).isEmpty()) {
        return Optional.of(parts);
      }
    }
    return Optional.empty();
  }
}
