package io.urutau.source;

import io.urutau.error.UrutauException;
import java.util.function.Supplier;

/**
 * One line in the report of {@code urutau check}.
 *
 * @param text for a warning or a problem, a coded line that includes the statement which fixes it
 */
public record CheckFinding(Severity severity, String text) {
  public static CheckFinding problem(UrutauException error) {
    return new CheckFinding(Severity.PROBLEM, String.valueOf(error.getMessage()));
  }

  /**
   * Runs one check. The result is OK with the text that the check returns, or a problem with the
   * coded error that it throws.
   */
  public static CheckFinding of(Supplier<String> check) {
    try {
      return new CheckFinding(Severity.OK, check.get());
    } catch (UrutauException e) {
      return problem(e);
    }
  }

  public enum Severity {
    /** Something that is as it should be. */
    OK,
    /** Something that a start will change, such as a slot that it will create. */
    CHANGE,
    /** Something that may cause trouble later. */
    WARNING,
    /** Something that fails one table, while the pipeline starts with the others. */
    FAILS,
    /** Something that stops a start. */
    PROBLEM
  }
}
