package io.urutau.plan;

import java.io.Serializable;
import java.util.BitSet;

/**
 * An exact name, or a pattern of names. Matching is case-sensitive unless the caller asks
 * otherwise.
 *
 * @param wild whether the text is a pattern, in which {@code *} stands for any characters and
 *     {@code ?} for one
 */
public record NamePattern(String text, boolean wild) implements Serializable {
  public static final NamePattern ANY = new NamePattern("*", true);

  public static NamePattern exactly(String name) {
    return new NamePattern(name, false);
  }

  public boolean matches(String name, boolean anyCase) {
    return anyCase ? new NamePattern(lower(text), wild).matches(lower(name)) : matches(name);
  }

  public boolean matches(String name) {
    if (!wild) {
      return text.equals(name);
    }
    int[] characters = name.codePoints().toArray();
    // The lengths of those prefixes of the name that match the pattern so far.
    BitSet ends = new BitSet();
    ends.set(0);
    for (int symbol : text.codePoints().toArray()) {
      BitSet next = new BitSet();
      for (int end = ends.nextSetBit(0); end >= 0; end = ends.nextSetBit(end + 1)) {
        if (symbol == '*') {
          next.set(end, characters.length + 1);
        } else if (end < characters.length && (symbol == '?' || symbol == characters[end])) {
          next.set(end + 1);
        }
      }
      ends = next;
    }
    return ends.get(characters.length);
  }

  /**
   * Returns the pattern of an SQL {@code LIKE} that matches the same names. Its escape is the
   * backslash.
   */
  public String toLike() {
    String escaped = text.replaceAll("[\\\\%_]", "\\\\$0");
    return wild ? escaped.replace('*', '%').replace('?', '_') : escaped;
  }

  /**
   * Converts each letter on its own, because {@link String#toLowerCase} may change a name's length.
   */
  private static String lower(String name) {
    int[] letters = name.codePoints().map(Character::toLowerCase).toArray();
    return new String(letters, 0, letters.length);
  }
}
