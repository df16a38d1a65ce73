package io.urutau.cli;

import io.urutau.engine.Run;

/** The Flink that a command runs its job on. */
interface Host {
  /** Sets how much this process logs, where that is ours to set. */
  void logAt(LogLevel level);

  /**
   * Checks that the run can start, and submits it. Returns when it has ended well, or at once if
   * nobody waits for it.
   */
  void execute(Run run) throws Exception;
}
