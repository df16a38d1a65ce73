package io.urutau.state;

import io.urutau.storage.StoredAs;

/** Where a table is in its life. */
public enum TablePhase {
  /** The table is being copied or repaired, or is about to be. */
  @StoredAs("copying")
  COPYING("copying"),
  /** The table follows the log together with the other tables. */
  @StoredAs("streaming")
  STREAMING("streaming"),
  /** The table stood still, and now reads the part of the log that it has missed. */
  @StoredAs("catchingUp")
  CATCHING_UP("catching up"),
  /** A user has asked the table to stand still. */
  @StoredAs("paused")
  PAUSED("paused"),
  /** The table has an error. It stays at its last exact snapshot, and tries again by itself. */
  @StoredAs("failed")
  FAILED("failed"),
  /** The source no longer has the table, and the target has its last changes. */
  @StoredAs("sourceDropped")
  SOURCE_DROPPED("source dropped");

  private final String label;

  TablePhase(String label) {
    this.label = label;
  }

  /** Returns the words that users see. */
  @Override
  public String toString() {
    return label;
  }
}
