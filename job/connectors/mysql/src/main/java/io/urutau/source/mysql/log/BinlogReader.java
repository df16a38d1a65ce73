package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.TransactionIdentity;
import io.urutau.source.mysql.ddl.SqlTokens;
import io.urutau.source.mysql.ddl.TableNameComparison;
import io.urutau.source.mysql.filter.CollationEvaluator;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.CollationCatalog;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the binlog as a sequence of committed transactions. It finds where each begins and ends,
 * and which of its rows took effect.
 *
 * <p>Rows are passed on as they are read, unless they can still be rolled back. The rows after a
 * savepoint wait for the transaction's end. The rows of an XA transaction wait for its commit,
 * which the binlog has as a separate, later transaction.
 */
public final class BinlogReader implements LogReader {
  private static final int EVENTS_PER_READ = 64;

  /**
   * An XA transaction that is prepared, and neither committed nor rolled back yet.
   *
   * @param before the position from which the binlog must be read to get its rows again
   */
  private record PreparedXaTransaction(GtidSet before, UncommittedEventSpool events) {}

  private final MySqlConnectionFactory server;
  private final long serverId;
  private final BinlogEvent event = new BinlogEvent();
  private final GtidEvent gtid = new GtidEvent();
  private final CollationEvaluator evaluator;
  private final CharsetConverters charsets;
  private final List<FollowedMySqlTable> followed = new ArrayList<>();
  private final BinlogEventDispatcher dispatcher;
  private final DictionaryChangeWatcher dictionary;
  private final GtidProgress progress;
  private final Map<String, PreparedXaTransaction> prepared = new LinkedHashMap<>();
  private final Map<String, Long> savepoints = new HashMap<>();
  private BinlogEventStream events;
  private boolean rewound;
  private boolean inTransaction;
  private boolean begun;
  private String xid = "";
  private @Nullable UncommittedEventSpool undecided;
  private @Nullable UncommittedEventSpool committedEvents;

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
    this.serverId = serverId;
    this.charsets = new CharsetConverters(server, new CollationCatalog(session));
    this.evaluator = new CollationEvaluator(server);
    boolean systemIsUtc = session.value("SELECT @@system_time_zone").equals("UTC");
    this.dispatcher =
        new BinlogEventDispatcher(
            followed, TableNameComparison.of(session), charsets, systemIsUtc, gtid);
    GtidPosition now = session.executed();
    this.dictionary = new DictionaryChangeWatcher(server, followed, now.executed());
    GtidSet start = from.replayFrom().union(session.purged().intersection(from.executed()));
    this.progress = new GtidProgress(from, start, now);
    follow(given);
    this.events = new BinlogEventStream(server, serverId, start);
  }

  /** Reads some events, and never goes past the end of a transaction. */
  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    for (int count = 0; count < EVENTS_PER_READ; count++) {
      if (committedEvents != null) {
        replay(committedEvents, listener);
      } else if (events.next(event, count == 0 ? BinlogEventStream.POLL : Duration.ZERO)) {
        handle(listener);
      } else {
        return count > 0;
      }
      if (!inTransaction) {
        break;
      }
    }
    return true;
  }

  private void replay(UncommittedEventSpool spool, ChangeListener listener) {
    if (spool.next(event)) {
      dispatcher.apply(event, listener);
    } else {
      spool.close();
      committedEvents = null;
      end();
    }
  }

  private void handle(ChangeListener listener) {
    switch (event.type()) {
      case BinlogEvent.GTID, BinlogEvent.TAGGED_GTID -> {
        if (inTransaction) {
          throw unreadable("transaction " + gtid + " has no end");
        }
        gtid.read(event);
        inTransaction = true;
      }
      case BinlogEvent.TABLE_MAP,
          BinlogEvent.WRITE_ROWS,
          BinlogEvent.UPDATE_ROWS,
          BinlogEvent.DELETE_ROWS,
          BinlogEvent.WRITE_ROWS_V1,
          BinlogEvent.UPDATE_ROWS_V1,
          BinlogEvent.DELETE_ROWS_V1,
          BinlogEvent.PARTIAL_UPDATE_ROWS ->
          change(listener);
      case BinlogEvent.QUERY, BinlogEvent.LOAD_DATA -> statement(listener);
      case BinlogEvent.XID -> commit();
      case BinlogEvent.XA_PREPARE -> prepare();
      case BinlogEvent.FORMAT_DESCRIPTION -> progress.noteTime(event.timestamp());
      case BinlogEvent.PREVIOUS_GTIDS -> {
        if (!position().executed().covers(GtidEvent.readSet(event.body()))) {
          throw MySqlCodes.LOG_PURGED.error();
        }
      }
      case BinlogEvent.ANONYMOUS_GTID -> throw unreadable("it was written with gtid_mode off");
      case BinlogEvent.INCIDENT -> {
        stopUnlessCovered("an incident event says that changes were not logged");
        end();
      }
      default -> {
        if (!event.changesNothing()) {
          stopUnlessCovered("it has an event of the unknown type " + event.type());
        }
      }
    }
  }

  private void change(ChangeListener listener) {
    if (undecided == null) {
      dispatcher.apply(event, listener);
    } else if (dispatcher.mayConcern(event)) {
      event.copyTo(undecided);
    }
  }

  private void statement(ChangeListener listener) {
    if (QueryEvent.isBegin(event)) {
      begun = true;
      return;
    }
    SqlTokens sql = dispatcher.query(event).sql();
    if (sql.startsWith("XA", "START")) {
      begun = true;
      xid = sql.joinedFrom(2);
      undecided = new UncommittedEventSpool();
    } else if (sql.startsWith("XA", "COMMIT")) {
      commitPrepared(sql.joinedFrom(2), listener);
    } else if (sql.startsWith("XA", "ROLLBACK")) {
      PreparedXaTransaction undone = prepared.remove(sql.joinedFrom(2));
      if (undone != null) {
        undone.events().close();
      }
      end();
    } else if (sql.startsWith("SAVEPOINT")) {
      undecided = undecided == null ? new UncommittedEventSpool() : undecided;
      savepoints.put(sql.name(1).toLowerCase(Locale.ROOT), undecided.size());
    } else if (sql.startsWith("ROLLBACK", "TO")) {
      Long size = savepoints.get(sql.name(2).toLowerCase(Locale.ROOT));
      if (size == null || undecided == null) {
        stopUnlessCovered("transaction " + gtid + " rolls back to a savepoint that is not logged");
      } else {
        undecided.truncate(size);
      }
    } else if (sql.startsWith("ROLLBACK")) {
      dispatcher.rolledBack(listener);
      end();
    } else if (sql.startsWith("COMMIT")) {
      commit();
    } else if (begun && !sql.startsWith("XA", "END")) {
      change(listener);
    } else if (!begun) {
      dispatcher.apply(event, listener);
      // CREATE TABLE ... SELECT is logged as a CREATE TABLE that also starts a transaction, and
      // then the rows.
      begun = sql.startsWith("CREATE", "TABLE") && sql.has("START", "TRANSACTION");
      if (!begun) {
        end();
      }
    }
  }

  private void commit() {
    if (undecided == null) {
      end();
    } else {
      committedEvents = undecided;
      undecided = null;
    }
  }

  private void prepare() {
    boolean onePhase = event.body().next() != 0;
    if (onePhase) {
      commit();
      return;
    }
    if (undecided == null) {
      throw unreadable("transaction " + gtid + " is prepared and was never started");
    }
    prepared.put(xid, new PreparedXaTransaction(progress.streamed(), undecided));
    undecided = null;
    end();
  }

  private void commitPrepared(String name, ChangeListener listener) {
    PreparedXaTransaction transaction = prepared.remove(name);
    if (transaction != null) {
      committedEvents = transaction.events();
    } else if (!rewound && dispatcher.anyNeedsTransaction()) {
      rewind();
    } else {
      dispatcher.requestCopyOfAll(
          "XA transaction " + name + " committed, and its rows are not in the binlog", listener);
      end();
    }
  }

  /** Starts again at the oldest binlog, to find an XA transaction that was prepared earlier. */
  private void rewind() {
    GtidSet oldest =
        evaluator.withSession(MySqlSession::purged).intersection(position().executed());
    close();
    prepared.clear();
    progress.rewind(oldest);
    events = new BinlogEventStream(server, serverId, oldest);
    rewound = true;
    inTransaction = false;
  }

  private void end() {
    if (!inTransaction) {
      throw unreadable("a transaction has no GTID");
    }
    if (undecided != null) {
      undecided.close();
      undecided = null;
    }
    savepoints.clear();
    dispatcher.endTransaction();
    progress.add(gtid);
    inTransaction = false;
    begun = false;
  }

  /**
   * Fails, unless every table already has the current transaction, as after a new copy. Such a
   * transaction does not have to be understood.
   */
  private void stopUnlessCovered(String reason) {
    if (!inTransaction || dispatcher.anyNeedsTransaction()) {
      throw unreadable(reason);
    }
  }

  private UrutauException unreadable(String reason) {
    return MySqlCodes.LOG_UNREADABLE.error(position().label(), reason);
  }

  @Override
  public void follow(List<FollowedTable> added) {
    for (FollowedTable table : added) {
      followed.add(
          new FollowedMySqlTable(followed.size(), table, gtid, server, charsets, evaluator));
    }
    dispatcher.tablesChanged();
  }

  @Override
  public void unfollow(int table) {
    followed.get(table).stop();
  }

  @Override
  public boolean inTransaction() {
    return inTransaction;
  }

  @Override
  public GtidPosition position() {
    return progress.position(
        prepared.isEmpty() ? progress.streamed() : prepared.values().iterator().next().before());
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
    return new Gtid(gtid.origin(), gtid.number());
  }

  @Override
  public void noteTransaction() {
    lastNotedGtid = transaction();
  }

  @Override
  public void awaitNoted() {
    if (lastNotedGtid != null) {
      try (MySqlSession session = server.connect()) {
        session.awaitExecuted(lastNotedGtid);
      }
      lastNotedGtid = null;
    }
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    dictionary.check(position().executed(), listener);
    dispatcher.definitionsChanged(listener);
  }

  @Override
  public boolean isExact(int table) {
    FollowedMySqlTable one = followed.get(table);
    return !one.isBackdatedAt(position().executed()) && !dictionary.hasUnexplainedDifference(one);
  }

  @Override
  public void published(int table) {
    followed.get(table).published();
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    followed.get(table).skipThrough(((GtidPosition) position).executed());
  }

  /** Does nothing, because MySQL keeps its binlog by age. */
  @Override
  public void confirm(LogPosition position) {}

  /** Does nothing. The server expects no replies, and was told to wait for a reader that stalls. */
  @Override
  public void keepAlive() {}

  @Override
  public void close() {
    events.close();
    evaluator.close();
    prepared.values().forEach(transaction -> transaction.events().close());
    Stream.of(undecided, committedEvents)
        .filter(Objects::nonNull)
        .forEach(UncommittedEventSpool::close);
  }
}
