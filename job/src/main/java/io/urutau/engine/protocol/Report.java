package io.urutau.engine.protocol;

import io.urutau.event.UrutauException;
import io.urutau.journal.Log;
import io.urutau.sink.StoredTable;
import io.urutau.state.Recopy;
import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** From a reader or a committer to the coordinator. */
public sealed interface Report extends Serializable {
  long epoch();

  /** A committer will accept this epoch's messages. */
  record Opened(long epoch) implements Report {}

  /**
   * The log reader has sent a cut to the writers of the tables that changed.
   *
   * @param asOf the source's time at that position
   * @param exact false if some table's changes had to wait for a later cut
   * @param dropped the tables that the source no longer has, and whose last changes are cut
   */
  record CutMade(
      long epoch,
      long cut,
      String position,
      Instant asOf,
      List<Integer> tables,
      boolean exact,
      List<Integer> dropped,
      boolean last)
      implements Report {}

  /**
   * A table's log cannot be followed without a new copy. No later cut has the table.
   *
   * @param cascade whether a foreign key is the cause, which may act again at any time
   */
  record Parked(long epoch, int table, Recopy request, boolean cascade) implements Report {}

  /**
   * A table's commit.
   *
   * @param cut the last one that it holds, or 0 if it has only chunks
   */
  record Committed(long epoch, int table, long cut, StoredTable stored) implements Report {}

  /** More rows of a table's copy have been read. */
  record RowsCopied(long epoch, int table, long rows, long estimatedRows) implements Report {}

  /** A reader is done with a {@link Order.ReadChunk} or a {@link Order.CopyExactly}. */
  record CopyRead(long epoch, int table) implements Report {}

  /**
   * The epoch cannot go on.
   *
   * @param table that was being copied or committed, or null
   */
  record Failed(long epoch, @Nullable Integer table, UrutauException error) implements Report {
    private static final Log LOG = Log.of(Failed.class);

    public static Failed of(long epoch, @Nullable Integer table, UrutauException error) {
      LOG.debug("epoch {} failed", epoch, error);
      return new Failed(epoch, table, error.withoutCause());
    }
  }
}
