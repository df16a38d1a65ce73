package io.urutau.lake;

import io.urutau.plan.TableName;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many tables with thousands of snapshots this process holds in memory at once.
 *
 * <p>Iceberg needs about 2 KB for each snapshot, and three times that while it reads the metadata.
 * That is 350 MB for a week of commits. So only a few such tables are loaded at once, only a few
 * are maintained at once, and nobody keeps their metadata between uses.
 */
public final class LongHistoryLimiter {
  private static final int LONG_SNAPSHOTS = 5_000;

  /** At most: a commit adds one, and a marker or a compaction may come with it. */
  private static final int SNAPSHOTS_PER_COMMIT = 3;

  private static final int PERMITS = (int) Math.max(1, Runtime.getRuntime().maxMemory() >> 30);

  /**
   * After this wait a read goes ahead anyway, so that a catalog that hangs cannot block the tables
   * of another.
   */
  private static final Duration MAX_READ_WAIT = Duration.ofSeconds(8);

  private static final Semaphore READS = new Semaphore(PERMITS, true);
  private static final Semaphore MAINTENANCE_RUNS = new Semaphore(PERMITS, true);
  private static final Map<String, Boolean> IS_LONG = new ConcurrentHashMap<>();

  private LongHistoryLimiter() {}

  /** Runs maintenance, which holds the table's metadata in memory from start to end. */
  public static void maintain(TableName table, Runnable work) {
    withPermit(
        MAINTENANCE_RUNS,
        table,
        ChronoUnit.CENTURIES.getDuration(),
        () -> {
          work.run();
          return table;
        });
  }

  /**
   * Takes the number of commits that Urutau has made to a table that may not have been loaded yet.
   * Tables with few commits are then loaded all at once from the first time on.
   */
  public static void expectCommits(String table, long commits) {
    if (commits < LONG_SNAPSHOTS / SNAPSHOTS_PER_COMMIT) {
      IS_LONG.putIfAbsent(table, false);
    }
  }

  /** Runs work that loads the table's metadata. */
  static <T> T read(TableName table, Supplier<T> work) {
    return withPermit(READS, table, MAX_READ_WAIT, work);
  }

  static void recordHistoryLength(TableName table, @Nullable TableMetadata metadata) {
    IS_LONG.put(
        table.toString(), metadata != null && metadata.snapshots().size() >= LONG_SNAPSHOTS);
  }

  /**
   * Returns whether the table has a long history. A table that has not been loaded yet counts as
   * long.
   */
  static boolean mayBeLong(TableName table) {
    return IS_LONG.getOrDefault(table.toString(), true);
  }

  private static <T> T withPermit(
      Semaphore permits, TableName table, Duration maxWait, Supplier<T> work) {
    boolean taken;
    try {
      taken = mayBeLong(table) && permits.tryAcquire(maxWait.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new UncheckedIOException(new InterruptedIOException("the work was stopped"));
    }
    try {
      return work.get();
    } finally {
      if (taken) {
        permits.release();
      }
    }
  }
}
