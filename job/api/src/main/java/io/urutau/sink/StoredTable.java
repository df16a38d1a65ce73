package io.urutau.sink;

import io.urutau.state.TableState;
import java.io.Serializable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A target's stored state, with the snapshot that belongs to it.
 *
 * @param snapshot the snapshot that a reader queries to see {@link TableState#published}; null if
 *     nothing is published yet
 * @param holdsDefaults whether the table can give a new column a value in existing rows without
 *     rewriting them
 * @param sourceDropped the time that {@link Sink#markSourceDropped} noted; null if there is no note
 */
public record StoredTable(
    TableState state,
    @Nullable String snapshot,
    boolean holdsDefaults,
    @Nullable Instant sourceDropped)
    implements Serializable {
  public StoredTable(TableState state, @Nullable String snapshot, boolean holdsDefaults) {
    this(state, snapshot, holdsDefaults, null);
  }

  public StoredTable(TableState state, @Nullable String snapshot) {
    this(state, snapshot, false);
  }

  /**
   * For a destination without snapshots. The state's sequence number serves as the snapshot's name.
   */
  public static StoredTable withoutSnapshots(TableState state) {
    return new StoredTable(
        state, state.published() == null ? null : Long.toString(state.sequence()));
  }

  public StoredTable withSourceDropped(@Nullable Instant since) {
    return new StoredTable(state, snapshot, holdsDefaults, since);
  }
}
