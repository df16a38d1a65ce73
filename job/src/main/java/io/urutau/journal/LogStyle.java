package io.urutau.journal;

import io.urutau.event.Level;
import java.io.Serializable;

/**
 * How the log is written.
 *
 * @param least the lowest level that is shown
 */
public record LogStyle(Level least, Format format) implements Serializable {
  /** The values of {@code --log-format}. */
  public enum Format {
    TEXT,
    JSON
  }

  public boolean shows(Level level) {
    return level.compareTo(least) >= 0;
  }
}
