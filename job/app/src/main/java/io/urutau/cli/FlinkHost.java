package io.urutau.cli;

import io.urutau.engine.ListenAddress;
import io.urutau.engine.PipelineRun;
import io.urutau.logging.LogSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Where a command runs its job: on an embedded Flink, or on a cluster. */
interface FlinkHost {
  /**
   * Configures this process's logging, if the process is Urutau's own. It is called before anything
   * is logged.
   */
  default void prepareLog(LogSettings logSettings) {}

  /** Returns the host name by which users reach the JobManager's machine. */
  default String jobManagerHost() {
    return "localhost";
  }

  /**
   * Returns a host that serves Flink's web UI at the address, or empty if this is a cluster, which
   * has its own.
   */
  default Optional<FlinkHost> withWebUi(ListenAddress address) {
    return Optional.empty();
  }

  /**
   * Checks that the run can start, and submits its job. Returns when the job has ended without an
   * error, or right after the submission under {@code flink run -d}.
   */
  void execute(PipelineRun run) throws Exception;

  /**
   * Executes the run, and calls {@code listening} once the dashboard accepts requests. A host that
   * cannot observe that moment calls it before it submits the job.
   */
  default void execute(PipelineRun run, Runnable listening) throws Exception {
    listening.run();
    execute(run);
  }

  /**
   * Registers the jars of SDKs and plugins to send along with the job, if the job runs in other
   * processes.
   */
  default void shipJars(List<Path> jars) {}
}
