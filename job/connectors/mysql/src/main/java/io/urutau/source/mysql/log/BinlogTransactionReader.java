package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.SqlTokens;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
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
final class BinlogTransactionReader implements AutoCloseable {
  private static final int EVENTS_PER_READ = 64;

  /**
   * An XA transaction that is prepared, and neither committed nor rolled back yet.
   *
   * @param before the position from which the binlog must be read to get its rows again
   */
  private record PreparedXaTransaction(GtidSet before, UncommittedEventSpool events) {}

  private final BinlogEvent event = new BinlogEvent();
  private final GtidEvent gtid;
  private final BinlogEventDispatcher dispatcher;
  private final GtidProgress progress;
  private final BinlogEventStream events;
  private final @Nullable EarlierXaSearch earlier;
  private final Map<String, PreparedXaTransaction> prepared = new LinkedHashMap<>();
  private final Map<String, Long> savepoints = new HashMap<>();
  private boolean inTransaction;
  private boolean begun;

  /** The name of the XA transaction whose rows are being read; empty for any other transaction. */
  private String xid = "";

  /** The name of an XA transaction that has committed, and whose rows are being searched for. */
  private @Nullable String sought;

  private @Nullable UncommittedEventSpool undecided;
  private @Nullable UncommittedEventSpool committedEvents;

  /**
   * Creates a reader, which takes over the stream and the search.
   *
   * @param gtid is set to each transaction as it begins
   * @param earlier finds what was prepared before the stream's start; null if that is not needed
   */
  BinlogTransactionReader(
      BinlogEventStream events,
      GtidProgress progress,
      GtidEvent gtid,
      BinlogEventDispatcher dispatcher,
      @Nullable EarlierXaSearch earlier) {
    this.events = events;
    this.progress = progress;
    this.gtid = gtid;
    this.dispatcher = dispatcher;
    this.earlier = earlier;
  }

  /** Reads some events, and never goes past the end of a transaction. */
  boolean read(ChangeListener listener) throws InterruptedException {
    if (sought != null && earlier != null) {
      search(earlier, sought, listener);
      return true;
    }
    for (int count = 0; count < EVENTS_PER_READ; count++) {
      if (committedEvents != null) {
        replay(committedEvents, listener);
      } else if (events.next(event, count == 0 ? BinlogEventStream.POLL : Duration.ZERO)) {
        handle(listener);
      } else {
        return count > 0;
      }
      if (!inTransaction || sought != null) {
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
    } else if (!xid.isEmpty() || dispatcher.mayConcern(event)) {
      // All of an XA transaction is kept, since more tables may be followed by the time it commits.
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
      commitPrepared(sql.joinedFrom(2));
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

  private void commitPrepared(String name) {
    PreparedXaTransaction transaction = prepared.remove(name);
    if (transaction != null) {
      committedEvents = transaction.events();
    } else if (earlier != null && dispatcher.anyNeedsTransaction()) {
      sought = name;
    } else {
      end();
    }
  }

  /**
   * Looks a little further for the rows of a transaction that was prepared before the stream's
   * start.
   */
  private void search(EarlierXaSearch search, String name, ChangeListener listener)
      throws InterruptedException {
    committedEvents = search.take(name);
    if (committedEvents != null) {
      sought = null;
    } else if (!search.advance(listener)) {
      sought = null;
      dispatcher.requestCopyOfAll(
          "XA transaction " + name + " committed, and its rows are not in the binlog", listener);
      end();
    }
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
    xid = "";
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

  boolean inTransaction() {
    return inTransaction;
  }

  GtidPosition position() {
    return progress.position(
        prepared.isEmpty() ? progress.streamed() : prepared.values().iterator().next().before());
  }

  /**
   * Hands over the events of an XA transaction that is prepared here. It is null if there is none.
   */
  @Nullable UncommittedEventSpool takePrepared(String name) {
    PreparedXaTransaction transaction = prepared.remove(name);
    return transaction == null ? null : transaction.events();
  }

  /** Disconnects, and keeps the prepared transactions. */
  void disconnect() {
    events.close();
  }

  @Override
  public void close() {
    disconnect();
    if (earlier != null) {
      earlier.close();
    }
    prepared.values().forEach(transaction -> transaction.events().close());
    Stream.of(undecided, committedEvents)
        .filter(Objects::nonNull)
        .forEach(UncommittedEventSpool::close);
  }
}
