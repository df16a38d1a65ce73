package io.urutau.state;

import java.io.Serializable;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * All that is needed to go on with a table, committed with its rows. No two commits store equal
 * states, so a state is also what a compare-and-set compares.
 *
 * @param sequence grows by one with each commit
 * @param author the run and epoch that made the commit
 * @param shown the rows that readers see; null until the first copy is published
 * @param copy the copy in progress, if there is one
 */
public record TableState(
    String pipeline, long sequence, String author, @Nullable Contents shown, @Nullable Copy copy)
    implements Serializable {

  public TableState {
    if (shown == null && copy == null) {
      throw new IllegalArgumentException("a state has neither rows nor a copy");
    }
  }

  /** The rows that the log is applied to: a copy's if there is one. */
  public Contents followed() {
    return copy != null ? copy.staged() : Objects.requireNonNull(shown);
  }

  /** This state with other contents for the rows that the log is applied to. */
  public TableState following(Contents contents) {
    return copy != null
        ? new TableState(pipeline, sequence, author, shown, copy.with(contents))
        : new TableState(pipeline, sequence, author, contents, null);
  }

  public TableState next(String nextAuthor, @Nullable Contents nextShown, @Nullable Copy nextCopy) {
    return new TableState(pipeline, sequence + 1, nextAuthor, nextShown, nextCopy);
  }
}
