package io.urutau.source;

import java.time.Duration;
import java.util.Optional;

/**
 * Copies the rows that a table has now, so that the log need not reach back to the table's first
 * row.
 */
public interface TableCopier {
  /**
   * Waits until a chunk that is read from now on sees every change before {@code position}, which
   * the log will not deliver. That can take as long as the oldest open transaction lasts.
   */
  void awaitVisible(LogPosition position) throws InterruptedException;

  /**
   * Divides a keyed table into chunks. Together they must hold every row that no change in the log
   * touches meanwhile.
   */
  ChunkPlan planChunks(SourceTable table, ChunkSizing sizing);

  /**
   * Opens a reader that sees each chunk as it is when it is read, and takes no lock that blocks a
   * writer.
   */
  ChunkReader openChunkReader();

  /**
   * Opens a consistent view of an append table at one position, which covers all that a log reader
   * had read before this call. Returns empty if that takes longer than {@code timeout}. Fails with
   * {@link SourceCodes#COPY_OUTDATED} if the table has other columns there, even just one more.
   */
  Optional<ConsistentCopy> openConsistentCopy(
      SourceTable table, ChunkSizing sizing, Duration timeout);
}
