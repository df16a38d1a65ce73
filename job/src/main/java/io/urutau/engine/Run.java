package io.urutau.engine;

import io.urutau.plan.Plan;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import java.io.Serializable;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * One start of a pipeline. It keeps its id through every restart of the job.
 *
 * @param untilCaughtUp whether to end once all that was committed before the start is mirrored
 * @param chunkRows rows in a chunk, or 0 to size chunks for good files
 * @param maxParallelChunks 0 for the job's parallelism
 * @param indexDirectory on each worker; null for its temporary folder
 */
public record Run(
    String id,
    Plan plan,
    boolean untilCaughtUp,
    long chunkRows,
    int maxParallelChunks,
    @Nullable String indexDirectory)
    implements Serializable {

  /** A new run with default settings. */
  public static Run of(Plan plan, boolean untilCaughtUp) {
    return new Run(newId(), plan, untilCaughtUp, 0, 0, null);
  }

  /** A local folder for what may be lost at any time. */
  public Path scratch() {
    return indexDirectory != null ? Path.of(indexDirectory) : defaultScratch();
  }

  public static Path defaultScratch() {
    return Path.of(
        System.getProperty("java.io.tmpdir"), "urutau-" + System.getProperty("user.name"));
  }

  public static String newId() {
    return HexFormat.of().toHexDigits(new SecureRandom().nextLong());
  }

  public Source openSource() {
    return InstalledDrivers.source(plan);
  }

  public Sink openSink() {
    return InstalledDrivers.sink(plan, scratch());
  }
}
