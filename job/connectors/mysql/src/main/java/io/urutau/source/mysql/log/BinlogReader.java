package io.urutau.source.mysql.log;

import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.TransactionIdentity;
import io.urutau.source.mysql.filter.CollationEvaluator;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.CollationCatalog;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Reads the binlog for a set of tables that can change between any two transactions. */
public final class BinlogReader implements LogReader {
  private static final long MIN_OBSERVER_ID = 1L << 31;

  private final MySqlConnectionFactory server;
  private final GtidEvent gtid = new GtidEvent();
  private final CollationEvaluator evaluator;
  private final CharsetConverters charsets;
  private final TableNameComparison names;
  private final boolean systemIsUtc;
  private final FollowedMySqlTables followed;
  private final BinlogEventDispatcher dispatcher;
  private final DictionaryChangeWatcher dictionary;
  private final BinlogTransactionReader transactions;

  /**
   * The last transaction given to {@link #noteTransaction}. The server commits in the order of its
   * binlog, so once this one is visible, all earlier ones are.
   */
  private @Nullable String lastNotedGtid;

  /** Reads the log after {@code from}. The session is used only during this call. */
  public BinlogReader(
      MySqlConnectionFactory server,
      MySqlSession session,
      long serverId,
      GtidPosition from,
      List<FollowedTable> given) {
    this.server = server;
    charsets = new CharsetConverters(server, new CollationCatalog(session));
    evaluator = new CollationEvaluator(server);
    names = TableNameComparison.of(session);
    systemIsUtc = session.value("SELECT @@system_time_zone").equals("UTC");
    GtidPosition now = session.executed();
    GtidSet start = from.replayFrom().union(session.purged().intersection(from.executed()));
    followed = new FollowedMySqlTables(this::newTable, start);
    followed.add(given);
    dispatcher = new BinlogEventDispatcher(followed, names, charsets, systemIsUtc, gtid);
    dictionary =
        new DictionaryChangeWatcher(server, followed, now.executed(), dispatcher::tablesChanged);
    transactions =
        new BinlogTransactionReader(
            new BinlogEventStream(server, serverId, start),
            new GtidProgress(from, start, now),
            gtid,
            dispatcher,
            new EarlierXaSearch(server, start, earlier -> readerWithoutTables(earlier, now)));
  }

  /** Returns a random server id, for a reader that must not disconnect the pipeline's own. */
  public static long observerId() {
    return ThreadLocalRandom.current().nextLong(MIN_OBSERVER_ID, 2 * MIN_OBSERVER_ID);
  }

  private FollowedMySqlTable newTable(int index, FollowedTable table) {
    return new FollowedMySqlTable(index, table, gtid, server, charsets, evaluator);
  }

  private BinlogTransactionReader readerWithoutTables(GtidSet start, GtidPosition now) {
    GtidEvent own = new GtidEvent();
    return new BinlogTransactionReader(
        new BinlogEventStream(server, observerId(), start),
        new GtidProgress(new GtidPosition(start, start, now.loggedBy(), now.server()), start, now),
        own,
        new BinlogEventDispatcher(
            new FollowedMySqlTables(this::newTable, start), names, charsets, systemIsUtc, own),
        null);
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    if (!inTransaction()) {
      dispatcher.refresh(listener);
    }
    return transactions.read(listener);
  }

  @Override
  public void follow(List<FollowedTable> added) {
    followed.add(added);
    dispatcher.tablesChanged();
  }

  @Override
  public void unfollow(int table) {
    followed.find(table).ifPresent(dictionary::forget);
    followed.remove(table);
    dispatcher.tablesChanged();
  }

  @Override
  public boolean inTransaction() {
    return transactions.inTransaction();
  }

  @Override
  public GtidPosition position() {
    return transactions.position();
  }

  @Override
  public Optional<Instant> commitTime() {
    return gtid.commitMicros() == 0
        ? Optional.empty()
        : Optional.of(Instant.EPOCH.plus(gtid.commitMicros(), ChronoUnit.MICROS));
  }

  @Override
  public String transaction() {
    return gtid.toString();
  }

  @Override
  public TransactionIdentity transactionIdentity() {
    return gtid.id();
  }

  @Override
  public void noteTransaction() {
    lastNotedGtid = transaction();
  }

  @Override
  public void awaitNoted() {
    if (lastNotedGtid != null) {
      try (MySqlSession session = server.borrow()) {
        session.awaitExecuted(lastNotedGtid);
      }
      lastNotedGtid = null;
    }
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    dispatcher.refresh(listener);
    dictionary.check(position().executed(), listener);
    dispatcher.refresh(listener);
  }

  @Override
  public boolean isExact(int index) {
    FollowedMySqlTable table = followed.find(index).orElse(null);
    return table != null
        && !followed.isJoining(table)
        && !table.isBackdatedAt(position().executed())
        && !dictionary.hasUnexplainedDifference(table);
  }

  @Override
  public void published(int table) {
    followed.find(table).ifPresent(FollowedMySqlTable::published);
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    followed.find(table).ifPresent(one -> one.skipThrough(((GtidPosition) position).executed()));
  }

  /** Does nothing, because MySQL keeps its binlog by age. */
  @Override
  public void confirm(LogPosition position) {}

  /** Does nothing. The server expects no replies, and was told to wait for a reader that stalls. */
  @Override
  public void keepAlive() {}

  @Override
  public void close() {
    transactions.close();
    evaluator.close();
  }
}
