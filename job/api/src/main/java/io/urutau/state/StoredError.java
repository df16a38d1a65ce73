package io.urutau.state;

import io.urutau.error.CodedEvent;
import io.urutau.storage.StoredAs;
import java.io.Serializable;

/**
 * An error as it is kept in the destination, for {@code urutau status}.
 *
 * @param code such as URU0017
 */
public record StoredError(
    @StoredAs("code") String code, @StoredAs("message") String message, @StoredAs("fix") String fix)
    implements Serializable {
  /** A message can quote a server's answer, which has no limit of its own. */
  private static final int MAX_LENGTH = 1_000;

  public static StoredError of(CodedEvent event) {
    return new StoredError(event.code().id(), shortened(event.message()), shortened(event.fix()));
  }

  /** Returns the line that users see, which is that of {@link CodedEvent#line}. */
  public String line() {
    return "code=" + code + " " + message + ". Fix: " + fix;
  }

  private static String shortened(String text) {
    return text.codePointCount(0, text.length()) <= MAX_LENGTH
        ? text
        : text.substring(0, text.offsetByCodePoints(0, MAX_LENGTH)) + "...";
  }
}
