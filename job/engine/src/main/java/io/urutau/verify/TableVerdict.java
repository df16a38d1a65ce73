package io.urutau.verify;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import org.jspecify.annotations.Nullable;

/**
 * The result of verifying one target against its source.
 *
 * @param note a phrase or a coded line for the user; it may be empty if the rows were compared
 * @param rows the counts, or null if the rows were not compared
 */
public record TableVerdict(
    TableRoute route, VerdictOutcome outcome, String note, @Nullable ComparisonCounts rows) {

  public enum VerdictOutcome {
    EQUAL,
    /**
     * In an append table, the last row of each key is the source's. The note says what was not
     * checked.
     */
    LAST_ROWS_EQUAL,
    /** An append table has each of the source's rows. The note says what was not checked. */
    ROWS_PRESENT,
    DIFFERS,
    /**
     * The target was rolled back or written by someone else, so its rows have no known position.
     */
    EXTERNALLY_MODIFIED,
    /** Nothing is known to be wrong, and a later comparison can succeed. */
    NOT_COMPARED,
    /** One of the sides could not be read. */
    FAILED
  }

  static TableVerdict of(TableRoute route, ComparisonCounts rows, String note) {
    return new TableVerdict(
        route, rows.equal() ? VerdictOutcome.EQUAL : VerdictOutcome.DIFFERS, note, rows);
  }

  public static TableVerdict notCompared(TableRoute route, String reason) {
    return new TableVerdict(route, VerdictOutcome.NOT_COMPARED, reason, null);
  }

  public static TableVerdict failed(TableRoute route, UrutauException failure) {
    return new TableVerdict(
        route, VerdictOutcome.FAILED, String.valueOf(failure.getMessage()), null);
  }

  /** Returns this verdict with one more line in its note. */
  public TableVerdict withNote(String more) {
    return new TableVerdict(route, outcome, note.isEmpty() ? more : note + "\n" + more, rows);
  }

  /** Whether the rows were compared as far as they can be, and nothing was wrong. */
  public boolean passed() {
    return outcome == VerdictOutcome.EQUAL
        || outcome == VerdictOutcome.LAST_ROWS_EQUAL
        || outcome == VerdictOutcome.ROWS_PRESENT;
  }

  /** Whether the target is known not to be a mirror of its source. */
  public boolean isWrong() {
    return outcome == VerdictOutcome.DIFFERS || outcome == VerdictOutcome.EXTERNALLY_MODIFIED;
  }
}
