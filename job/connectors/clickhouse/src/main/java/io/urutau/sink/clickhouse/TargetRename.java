package io.urutau.sink.clickhouse;

import io.urutau.error.UrutauException;
import java.util.UUID;

/**
 * Gives a target another name. Its state is stored under the new name first. That state describes
 * no table until RENAME TABLE brings the one with its UUID there, so that statement alone decides,
 * whenever the run ends.
 */
record TargetRename(ClickHouseTarget from, ClickHouseTarget to) {
  /** Returns false if the table cannot be renamed, for example because a grant is missing. */
  boolean run() {
    ClickHouseTargetState found = from.requireState();
    if (found.staging() != null || to.existing().isPresent()) {
      return false;
    }
    // This completes the last commit, and keeps earlier epochs from making another.
    new ClickHouseTableSetup(from).resume(found.state(), "rename/" + UUID.randomUUID());
    ClickHouseTargetState settled = from.requireState();
    try {
      to.storedState()
          .update(
              old -> {
                if (to.existing().isPresent()) {
                  throw to.moved();
                }
                return settled;
              });
      from.client()
          .execute(
              "RENAME TABLE "
                  + ClickHouseQuoting.name(from.name())
                  + " TO "
                  + ClickHouseQuoting.name(to.name()));
      return true;
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      return false;
    }
  }
}
