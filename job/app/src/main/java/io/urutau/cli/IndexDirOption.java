package io.urutau.cli;

import io.urutau.connector.InstalledDrivers;
import io.urutau.engine.PipelineRun;
import io.urutau.plan.PipelinePlan;
import io.urutau.sink.Sink;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The option {@code --index-dir}, which names a local folder for data that does not fit in memory.
 */
final class IndexDirOption {
  @Option(
      names = "--index-dir",
      paramLabel = "FOLDER",
      description =
          "A local folder for key indexes and comparisons (default: the temporary folder).")
  @Nullable String folder;

  /** Opens the plan's sink for a command that runs outside any job. */
  Sink openSink(PipelinePlan plan) {
    return InstalledDrivers.sink(plan.originalName(), plan.sink(), PipelineRun.scratch(folder));
  }
}
