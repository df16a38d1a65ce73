package io.urutau.engine.deadletter;

import io.urutau.error.ErrorCode;

/** The codes for a table of dead letters that cannot be used. */
public final class DeadLetterCodes {
  static final ErrorCode NAME_TAKEN =
      ErrorCode.stop(
              721,
              "{table} is both the target of a source table and the place for the dead letters of another",
              "A target's dead letters go to the table with its name and the suffix _dead_letters. Whichever of the two had that table first keeps it.",
              "list one of the two source tables by name with another target, or leave it out with source.exclude. If neither writes to {table} any more, drop it")
          .ofTable();

  static final ErrorCode FOREIGN_ROWS =
      ErrorCode.stop(
              722,
              "something other than Urutau has written to {table}, which is for the dead letters of {target}",
              "Urutau finds the letters that it already has by their ids, so it must be the only writer of that table.",
              "copy the rows that you want to keep to another table, and drop {table}. Urutau then creates it again")
          .ofTable();

  private DeadLetterCodes() {}
}
