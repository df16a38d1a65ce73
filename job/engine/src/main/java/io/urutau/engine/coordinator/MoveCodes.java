package io.urutau.engine.coordinator;

import io.urutau.error.ErrorCode;

/** The codes of a {@link DestinationMove}. */
public final class MoveCodes {
  static final ErrorCode SPECS_DO_NOT_FIT =
      ErrorCode.stop(
          770,
          "the pipeline cannot be moved, because {reason}",
          "urutau move needs an old spec whose pipeline has run, and a new spec for the same tables in a destination where it has not.",
          "{change}");
  static final ErrorCode NOT_SETTLED =
      ErrorCode.stop(
              771,
              "{table} cannot be moved while a copy or a repair of it is due",
              "Only the rows that readers see are moved.",
              "run the old spec with --until-caught-up, and move again")
          .ofTable();
  static final ErrorCode UNREADABLE_HISTORY =
      ErrorCode.stop(
              772,
              "{table} may hold history that Urutau cannot read back, such as the values of a dropped column",
              "A move writes only the columns that the source has now, and never drops an append table's values unasked.",
              "register the table in the new catalog and move again; or drop those columns; or leave the table out of both specs")
          .ofTable();

  private MoveCodes() {}
}
