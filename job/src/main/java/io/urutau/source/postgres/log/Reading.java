package io.urutau.source.postgres.log;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the tables of one log reader share. */
final class Reading {
  private final Lookout lookout;
  private final boolean keysOnly;
  private @Nullable Commit replayed;

  /** If only keys matter, no row is filtered out or read from the source. */
  Reading(Lookout lookout, boolean keysOnly) {
    this.lookout = lookout;
    this.keysOnly = keysOnly;
  }

  Lookout lookout() {
    return lookout;
  }

  boolean keysOnly() {
    return keysOnly;
  }

  /** Names the earlier transaction whose queued change is being given, or null if none is. */
  void replay(@Nullable Commit commit) {
    replayed = commit;
  }

  Optional<Commit> replayed() {
    return Optional.ofNullable(replayed);
  }
}
