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

  static Verdict notCompared(Route route, String reason) {
    return new Verdict(route, Outcome.NOT_COMPARED, reason, null);
  }

  static Verdict failed(Route route, UrutauException failure) {
    return new Verdict(route, Outcome.FAILED, String.valueOf(failure.getMessage()), null);
  }

  /** Whether the target is known not to be a mirror of its source. */
  public boolean isWrong() {
    return outcome == Outcome.DIFFERS || outcome == Outcome.DISTURBED;
  }
}
