package io.urutau.engine.polling;

import io.urutau.plan.RowFilter;
import io.urutau.plan.TableRoute;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.QuerySource;
import io.urutau.source.SourceTable;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Polls one table. Each poll reads all rows from a lower bound on, which stays behind the cursor by
 * the table's {@code lateWindow}. It passes on only the rows that the previous poll did not have,
 * or that have changed since.
 */
final class TablePoller {
  /**
   * How many rows of a poll are remembered. Any further rows are written again by the next poll,
   * even if they have not changed.
   */
  private static final int MAX_REMEMBERED_ROWS = 500_000;

  private static final int BATCH_BYTES = 256 << 10;

  private final TableRoute route;
  private final TableSchema schema;
  private final QuerySource database;
  private final MessageDigest digest = sha256();
  private final KeyProjection keys;

  /**
   * Maps the digest of each key in the last poll to the digest of its row, or to 0 if the row did
   * not pass the filter.
   */
  private Map<Long, Long> seen = new HashMap<>();

  private PollLowerBound lowerBound;

  /** Receives what a poll finds. */
  interface PollListener {
    /** Receives new or changed rows. {@code passing} says whether they pass the table's filter. */
    void rows(RowBatch rows, boolean passing);

    /** Reports that the table needs a new copy, with the reason as a phrase for the user. */
    void altered(String what);
  }

  TablePoller(
      TableRoute route, TableSchema schema, PollLowerBound lowerBound, QuerySource database) {
    this.route = route;
    this.schema = schema;
    this.lowerBound = lowerBound;
    this.database = database;
    keys = new KeyProjection(schema);
  }

  /**
   * How far a table has been polled.
   *
   * @param lowerBound where its next poll begins
   * @param polledAt the database's time, in microseconds, at which its last complete poll began
   */
  record PollProgress(PollLowerBound lowerBound, long polledAt) {}

  /** Polls once. Returns empty if the table was reported as altered. */
  Optional<PollProgress> poll(ChunkReader reader, PollListener listener) {
    PollCursor cursor = PollCursor.read(route, database);
    if (!cursor.isTime() && cursor.greatest() < lowerBound.value()) {
      listener.altered("its cursor has gone back");
      return Optional.empty();
    }
    RowFilter filter = route.selection().filter();
    Map<Long, Long> digests = new HashMap<>();
    if (!read(reader, both(cursor.from(lowerBound.value()), filter), true, digests, listener)
        || (filter != null
            && !read(
                reader,
                both(cursor.from(lowerBound.value()), filter.notTrue()),
                false,
                digests,
                listener))) {
      listener.altered("its columns changed");
      return Optional.empty();
    }
    seen = digests;
    lowerBound = lowerBound.after(cursor);
    return Optional.of(new PollProgress(lowerBound, cursor.now()));
  }

  /**
   * Reads the rows that meet the condition. Returns false if the table no longer has the columns
   * that its target has.
   */
  private boolean read(
      ChunkReader reader,
      @Nullable RowFilter condition,
      boolean passing,
      Map<Long, Long> digests,
      PollListener listener) {
    SourceTable table = database.describe(route.with(route.selection().filteredBy(condition)));
    if (!table.schema().equals(schema)) {
      return false;
    }
    RowBatch[] batch = {new RowBatch()};
    reader.read(
        table,
        ChunkPlan.WHOLE,
        0,
        row -> {
          long key = digestOf(keys.of(row));
          long outcome = passing ? digestOf(row) : 0;
          Long before = digests.containsKey(key) ? digests.remove(key) : seen.remove(key);
          if (digests.size() < MAX_REMEMBERED_ROWS) {
            digests.put(key, outcome);
          }
          if (before == null || before != outcome) {
            batch[0].add(row);
          }
          if (batch[0].length() >= BATCH_BYTES) {
            listener.rows(batch[0], passing);
            batch[0] = new RowBatch();
          }
        });
    listener.rows(batch[0], passing);
    return true;
  }

  private long digestOf(Row row) {
    digest.update(row.array(), row.start(), row.length());
    return ByteBuffer.wrap(digest.digest()).getLong();
  }

  private static @Nullable RowFilter both(@Nullable RowFilter one, @Nullable RowFilter other) {
    return one == null ? other : other == null ? one : new RowFilter.All(List.of(one, other));
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
