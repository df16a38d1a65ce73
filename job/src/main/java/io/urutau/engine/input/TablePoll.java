package io.urutau.engine.input;

import io.urutau.plan.Filter;
import io.urutau.plan.Route;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.Queries;
import io.urutau.source.SourceTable;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The polls of one table. Each reads all rows from a floor on, which stays behind the cursor by the
 * table's window, and passes on those that the poll before did not have.
 */
final class TablePoll {
  /** Past this many, rows that have not changed are written again. */
  private static final int MOST_REMEMBERED = 500_000;

  private static final int BATCH_BYTES = 256 << 10;

  private final Route route;
  private final TableSchema schema;
  private final Queries database;
  private final MessageDigest digest = sha256();
  private final KeyProjection keys;

  /** For each key of the last poll, what was made of it; both as digests. */
  private Map<Long, Long> seen = new HashMap<>();

  private Floor floor;

  /** Takes what a poll finds. */
  interface Findings {
    /** Rows that pass the table's filter, or that do not. */
    void rows(RowBatch rows, boolean passing);

    void altered(String what);
  }

  TablePoll(Route route, TableSchema schema, Floor floor, Queries database) {
    this.route = route;
    this.schema = schema;
    this.floor = floor;
    this.database = database;
    keys = new KeyProjection(schema);
  }

  /** Polls once, and gives the floor of the next poll. */
  Floor poll(ChunkReader reader, Findings findings) {
    Cursor cursor = Cursor.read(route, database);
    if (!cursor.isTime() && cursor.greatest() < floor.value()) {
      findings.altered("its cursor has gone back");
      return floor;
    }
    Filter filter = route.selection().filter();
    Map<Long, Long> found = new HashMap<>();
    if (!read(reader, both(cursor.from(floor.value()), filter), true, found, findings)
        || (filter != null
            && !read(
                reader,
                both(cursor.from(floor.value()), filter.notTrue()),
                false,
                found,
                findings))) {
      findings.altered("its columns changed");
      return floor;
    }
    seen = found;
    floor = floor.after(cursor);
    return floor;
  }

  /** False if the table no longer has the columns that its target has. */
  private boolean read(
      ChunkReader reader,
      @Nullable Filter condition,
      boolean passing,
      Map<Long, Long> found,
      Findings findings) {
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
          Long before = found.containsKey(key) ? found.remove(key) : seen.remove(key);
          if (found.size() < MOST_REMEMBERED) {
            found.put(key, outcome);
          }
          if (before == null || before != outcome) {
            batch[0].add(row);
          }
          if (batch[0].length() >= BATCH_BYTES) {
            findings.rows(batch[0], passing);
            batch[0] = new RowBatch();
          }
        });
    findings.rows(batch[0], passing);
    return true;
  }

  private long digestOf(Row row) {
    digest.update(row.array(), row.start(), row.length());
    return ByteBuffer.wrap(digest.digest()).getLong();
  }

  private static @Nullable Filter both(@Nullable Filter one, @Nullable Filter other) {
    return one == null ? other : other == null ? one : new Filter.All(List.of(one, other));
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
