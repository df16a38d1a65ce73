package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows of XA transactions that were prepared before a reader's start, and that commit
 * after it. They are most likely in the last binlog file before that start, so the search begins
 * with one file, and takes twice as many each time. It keeps every transaction that it finds.
 */
final class EarlierXaSearch implements AutoCloseable {
  private static final Log LOG = Log.of(EarlierXaSearch.class);

  private final MySqlConnectionFactory server;
  private final GtidSet end;
  private final Function<GtidSet, BinlogTransactionReader> readers;
  private @Nullable BinlogTransactionReader reader;
  private int files = 1;
  private boolean reading;
  private boolean exhausted;

  /**
   * Prepares a search, and does not connect yet.
   *
   * @param end the start of the reader that is served
   * @param readers opens a reader that follows no table, after the given transactions
   */
  EarlierXaSearch(
      MySqlConnectionFactory server,
      GtidSet end,
      Function<GtidSet, BinlogTransactionReader> readers) {
    this.server = server;
    this.end = end;
    this.readers = readers;
  }

  /** Hands over a transaction's events, or returns null if it has not been found so far. */
  @Nullable UncommittedEventSpool take(String name) {
    return reader == null || reading ? null : reader.takePrepared(name);
  }

  /** Reads a little more. Returns false if there is nothing left to search. */
  boolean advance(ChangeListener listener) throws InterruptedException {
    if (reader == null || !reading) {
      return !exhausted && widen();
    }
    try {
      if (reader.inTransaction() || !reader.position().executed().covers(end)) {
        reader.read(listener);
      } else {
        reader.disconnect();
        reading = false;
      }
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      LOG.debug("Could not search the earlier binlog for an XA transaction", e);
      close();
      exhausted = true;
    }
    return true;
  }

  private boolean widen() {
    close();
    GtidSet from;
    try (MySqlSession session = server.borrow()) {
      GtidSet purged = session.purged();
      from = purged.union(startOfFiles(session).orElse(purged));
      exhausted = purged.covers(from);
    }
    if (from.covers(end)) {
      exhausted = true;
      return false;
    }
    files *= 2;
    reader = readers.apply(from);
    reading = true;
    return true;
  }

  /** Returns the transactions before the last {@link #files}; empty if there are not so many. */
  private Optional<GtidSet> startOfFiles(MySqlSession session) {
    List<String> names = session.query("SHOW BINARY LOGS", row -> row.getString("Log_name"));
    int wanted = files;
    for (int at = names.size() - 1; at > 0; at--) {
      // The second event of a file lists the transactions in all earlier files.
      String sql = "SHOW BINLOG EVENTS IN " + MySqlSession.literal(names.get(at)) + " LIMIT 1, 1";
      GtidSet before =
          GtidSet.unionOf(session.query(sql, row -> GtidSet.parse(row.getString("Info"))));
      if (!before.covers(end) && --wanted == 0) {
        return Optional.of(before);
      }
    }
    return Optional.empty();
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
      reader = null;
    }
    reading = false;
  }
}
