package io.urutau.cli;

import io.urutau.engine.MonitoringSettings;
import io.urutau.engine.PipelineRun;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.SourceSettings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * The options that {@code run} and {@code verify} share. Both read whole tables, and both may start
 * the job.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RunOptions {
  private static final long MAX_SERVER_ID = 0xFFFF_FFFFL;
  private static final int MAX_PARALLEL_CHUNKS = 256;

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--chunk-size",
      paramLabel = "ROWS",
      description =
          "Rows in each chunk of a copy (default: enough for a data file of a good size).")
  @Nullable Long chunkSize;

  @Option(
      names = "--max-parallel-chunks",
      paramLabel = "N",
      description = "Chunks that are read at once (default: the job's parallelism).")
  @Nullable Long maxParallelChunks;

  @Option(
      names = "--server-id",
      paramLabel = "ID",
      description = "The MySQL replica id, in place of source.serverId.")
  @Nullable Long serverId;

  @Option(
      names = "--no-maintenance",
      description = "Run no maintenance in the job, and leave it to `urutau maintain`.")
  boolean noMaintenance;

  @Option(
      names = "--tick-max-retries",
      paramLabel = "N",
      description =
          "How many times in a row a background task may fail before that is logged as an error instead of a warning (default: 5).")
  int tickMaxRetries = PipelineRun.DEFAULT_TASK_MAX_RETRIES;

  @Mixin IndexDirOption scratch;

  /** Compiles the spec, and creates a run with a new id and these options. */
  PipelineRun run(SpecFileOption spec, boolean untilCaughtUp) {
    long chunkRows = within("--chunk-size", chunkSize, Integer.MAX_VALUE);
    int parallelChunks =
        (int) within("--max-parallel-chunks", maxParallelChunks, MAX_PARALLEL_CHUNKS);
    if (tickMaxRetries < 0) {
      throw new ParameterException(command.commandLine(), "--tick-max-retries cannot be negative");
    }
    PipelinePlan plan = withServerId(spec.compile());
    return new PipelineRun(
        PipelineRun.newId(),
        plan,
        untilCaughtUp,
        !noMaintenance,
        chunkRows,
        parallelChunks,
        tickMaxRetries,
        scratch.folder,
        MonitoringSettings.plain());
  }

  private PipelinePlan withServerId(PipelinePlan plan) {
    if (serverId == null) {
      return plan;
    }
    SourcePlan source = plan.source();
    long id = within("--server-id", serverId, MAX_SERVER_ID);
    SourceSettings settings =
        source
            .settings()
            .withServerId(id)
            .orElseThrow(
                () ->
                    new ParameterException(
                        command.commandLine(),
                        "--server-id has no effect on a " + source.kind() + " source"));
    return plan.withSource(
        new SourcePlan(
            source.kind(), settings, source.maxReconnectAttempts(), source.maxHeldLog()));
  }

  /**
   * Checks that the value is between 1 and {@code max}. Returns it, or 0 if the option was not
   * given.
   */
  private long within(String option, @Nullable Long value, long max) {
    if (value != null && (value < 1 || value > max)) {
      throw new ParameterException(
          command.commandLine(), option + " must be between 1 and " + max + ", not " + value);
    }
    return value == null ? 0 : value;
  }
}
