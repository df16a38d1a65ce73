package io.urutau.engine;

import io.urutau.connector.InstalledDrivers;
import io.urutau.logging.LogContext;
import io.urutau.logging.LogEntry;
import io.urutau.plan.PipelinePlan;
import io.urutau.sink.Sink;
import java.io.Serializable;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One start of a pipeline: its plan and the options of the command line. It keeps its id through
 * every restart of the Flink job.
 *
 * @param untilCaughtUp whether the run ends once it has mirrored everything that the source
 *     committed before the start
 * @param maintains false if another process does the maintenance that the spec asks for
 * @param chunkRows how many rows a chunk of a copy has; 0 to size chunks so that they give files of
 *     a good size
 * @param maxParallelChunks how many chunks are read at once; 0 for the source's own limit, or else
 *     the job's parallelism
 * @param taskMaxRetries how many failures in a row of a background task are logged as warnings
 *     before they become errors
 * @param indexDirectory the folder for scratch files on each worker; null for the worker's
 *     temporary folder
 */
public record PipelineRun(
    String id,
    PipelinePlan plan,
    boolean untilCaughtUp,
    boolean maintains,
    long chunkRows,
    int maxParallelChunks,
    int taskMaxRetries,
    @Nullable String indexDirectory,
    MonitoringSettings monitoring)
    implements Serializable {

  public static final int DEFAULT_TASK_MAX_RETRIES = 5;

  /** Returns a new run with default settings. */
  public static PipelineRun of(PipelinePlan plan, boolean untilCaughtUp) {
    return new PipelineRun(
        newId(),
        plan,
        untilCaughtUp,
        true,
        0,
        0,
        DEFAULT_TASK_MAX_RETRIES,
        null,
        MonitoringSettings.plain());
  }

  public PipelineRun with(MonitoringSettings other) {
    return new PipelineRun(
        id,
        plan,
        untilCaughtUp,
        maintains,
        chunkRows,
        maxParallelChunks,
        taskMaxRetries,
        indexDirectory,
        other);
  }

  /** Returns the log context for one of the run's workers. {@code listener} gets each entry. */
  public LogContext logContext(String worker, Consumer<LogEntry> listener) {
    return new LogContext(
        monitoring.log(), Map.of("worker", worker, "owner", id), InstantSource.system(), listener);
  }

  /** Returns a local folder for files that may be lost at any time. */
  public Path scratch() {
    return scratch(indexDirectory);
  }

  /** Returns that folder for a command that has no run. */
  public static Path scratch(@Nullable String indexDirectory) {
    return indexDirectory != null
        ? Path.of(indexDirectory)
        : Path.of(
            System.getProperty("java.io.tmpdir"), "urutau-" + System.getProperty("user.name"));
  }

  public static String newId() {
    return HexFormat.of().toHexDigits(new SecureRandom().nextLong());
  }

  public Sink openSink() {
    return InstalledDrivers.sink(plan.originalName(), plan.sink(), scratch());
  }
}
