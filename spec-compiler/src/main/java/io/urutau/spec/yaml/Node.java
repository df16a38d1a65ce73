package io.urutau.spec.yaml;

import java.util.List;
import java.util.Map;

/** A YAML value, with aliases and merge keys resolved. It may hold secrets: never print one. */
public sealed interface Node {
  /** Where the value starts, counted from 1. */
  int line();

  /**
   * A value as it was spelled: {@code 007}, {@code 1.10} and {@code on} are text like any other.
   */
  record Scalar(int line, String text) implements Node {}

  /** Nothing at all, or else {@code spelled} as {@code ~} or {@code null}. */
  record Empty(int line, boolean spelled) implements Node {
    public Empty(int line) {
      this(line, false);
    }
  }

  /** Valid YAML that a spec cannot use, kept so that it is reported with the other problems. */
  record Unusable(int line, String reason) implements Node {}

  /** A value from a variable that will be set only where the spec runs. */
  record Later(int line) implements Node {}

  /** A list. */
  record Sequence(int line, List<Node> items) implements Node {}

  /**
   * Keys with their values.
   *
   * @param repeats the second and later uses of a key
   */
  record Mapping(int line, Map<String, Entry> entries, List<Entry> repeats) implements Node {}

  /** One key of a mapping, with the line of the key. */
  record Entry(int line, String key, Node value) {}
}
