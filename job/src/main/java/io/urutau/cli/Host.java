package io.urutau.cli;

import io.urutau.engine.Address;
import io.urutau.engine.Run;
import io.urutau.journal.LogStyle;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The Flink that a command runs its job on. */
interface Host {
  /**
   * Sets up the log of this process, where that is ours to do. Called before anything is logged.
   */
  default void prepareLog(LogStyle style) {}

  /** The name by which users reach the JobManager's machine. */
  default String machine() {
    return "localhost";
  }

  /** This host with Flink's web UI at an address; empty if it has its own. */
  default Optional<Host> withWebUi(Address address) {
    return Optional.empty();
  }

  /**
   * Checks that the run can start, and submits it. Returns when it has ended well, or at once if
   * nobody waits for it.
   */
  void execute(Run run) throws Exception;

  /** The same, with a call once the dashboard listens. A host that cannot know makes it first. */
  default void execute(Run run, Runnable listening) throws Exception {
    listening.run();
    execute(run);
  }

  /** Takes jars that its jobs need, if they run in other processes. */
  default void carry(List<Path> jars) {}
}
