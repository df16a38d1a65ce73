package io.urutau.engine.trial;

import io.urutau.error.ErrorCode;

/** The codes of a {@link DestinationTrial}. */
public final class TrialCodes {
  static final ErrorCode REFUSED =
      ErrorCode.stop(
          763,
          "the destination cannot {action}: {reason}",
          "urutau check tried something that the spec needs on a scratch table, and it failed. The reason is the destination's own.",
          "{advice}");

  static final ErrorCode NOT_REMOVED =
      ErrorCode.warn(
          764,
          "the scratch table {table} was not removed: {reason}",
          "urutau check created the table to try the destination, and could not drop it or delete its files. A run does not need it.",
          "remove it by hand, and run urutau check with --read-only from now on");

  static final ErrorCode NOT_TRIED =
      ErrorCode.warn(
          766,
          "writing to {namespace} was not tried, because no scratch table can be created there: {reason}",
          "The pipeline has no table to create there, so it may work all the same.",
          "nothing; to leave the attempt out, run urutau check with --read-only");

  private TrialCodes() {}
}
