package io.urutau.verify;

import io.urutau.event.UrutauException;
import io.urutau.plan.Route;
import org.jspecify.annotations.Nullable;

/**
 * How one target compares with its source.
 *
 * @param note a phrase or a coded line for the user; may be empty if the rows were compared
 * @param rows null if they were not compared
 */
public record Verdict(Route route, Outcome outcome, String note, @Nullable Tally rows) {

  public enum Outcome {
    EQUAL,
    /** Of an append table: the last row of each key is the source's. The note says what is open. */
    LAST_ROWS_EQUAL,
    /** Of an append table: it has each of the source's rows. The note says what is open. */
    ROWS_PRESENT,
    DIFFERS,
    /** Rolled back or written by someone else, so that its rows have no known position. */
    DISTURBED,
    /** Nothing is known to be wrong, and a later comparison can succeed. */
    NOT_COMPARED,
    /** One of the sides could not be read. */
    FAILED
  }

  static Verdict of(Route route, Tally rows, String note) {
    return new Verdict(route, rows.equal() ? Outcome.EQUAL : Outcome.DIFFERS, note, rows);
  }

  public static Verdict notCompared(Route route, String reason) {
    return new Verdict(route, Outcome.NOT_COMPARED, reason, null);
  }

  static Verdict failed(Route route, UrutauException failure) {
    return new Verdict(route, Outcome.FAILED, String.valueOf(failure.getMessage()), null);
  }

  /** Whether the rows were compared as far as they can be, and nothing was wrong. */
  public boolean passed() {
    return outcome == Outcome.EQUAL
        || outcome == Outcome.LAST_ROWS_EQUAL
        || outcome == Outcome.ROWS_PRESENT;
  }

  /** Whether the target is known not to be a mirror of its source. */
  public boolean isWrong() {
    return outcome == Outcome.DIFFERS || outcome == Outcome.DISTURBED;
  }
}
