package io.urutau.engine.reader;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The commit boundaries that one table has been sent and has not committed yet. Its size bounds
 * what piles up while the table cannot commit.
 */
final class CommitWindow {
  /** With this many uncommitted boundaries, the table's log stream waits. */
  static final int FULL = 64;

  /** From this many on, the coordinator may take the table off the main log stream. */
  static final int LAGGING = FULL / 2;

  private final Deque<Long> uncommitted = new ArrayDeque<>();
  private volatile long committed;

  /**
   * Counts a boundary that was due. One that a goal brought forward adds no changes to the pile.
   */
  void sent(long boundary) {
    uncommitted.add(boundary);
  }

  /** Any thread may call this, unlike the other methods. */
  void committed(long boundary) {
    committed = boundary;
  }

  long lastCommitted() {
    return committed;
  }

  int size() {
    while (!uncommitted.isEmpty() && uncommitted.element() <= committed) {
      uncommitted.remove();
    }
    return uncommitted.size();
  }
}
