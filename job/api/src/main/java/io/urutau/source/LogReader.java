package io.urutau.source;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Reads committed transactions from a source's log, whole and in commit order, in bounded memory.
 * Only one thread uses it.
 */
public interface LogReader extends AutoCloseable {
  /**
   * Decodes a small part of the log and reports its changes. It waits at most some tens of
   * milliseconds for data.
   *
   * @return false if there was nothing to read
   */
  boolean read(ChangeListener listener) throws InterruptedException;

  /**
   * Begins to report the changes of more tables. It is called only between transactions, and must
   * be quick, because all other tables wait meanwhile. An error of one table is not thrown, but
   * reported later as {@link ChangeListener#failed}.
   *
   * <p>The tables get the next indexes, in order. An index is never used twice, not even after
   * {@link #unfollow}.
   *
   * <p>If the reader {@link #hasPassed} a table's position, the table is about to be copied, so the
   * rows that changed in between are not wanted. But if its definition changed in between, the
   * reader must report that, at the latest in the next {@link #checkUnlogged}.
   */
  void follow(List<FollowedTable> tables);

  /**
   * Stops reporting a table's changes, and drops what is held for it. It is called only between
   * transactions, also for a table that was reported as failed, altered or dropped.
   */
  void unfollow(int table);

  /**
   * Whether the table would miss changes if it were followed from now on. It then has to catch up
   * on a reader from {@link ChangeLog#openCatchUp}. It is called only between transactions.
   */
  default boolean hasPassed(FollowedTable table) {
    return !table.position().covers(position(), table.table().name());
  }

  /** Whether the reader is inside a transaction: it has read some of it, and not its end. */
  boolean inTransaction();

  /**
   * Returns how far the log has been read. It is called only between transactions. The position
   * also moves past changes of tables that are not followed.
   */
  LogPosition position();

  /**
   * Returns where the server's log ends now. It is called only between transactions. It may be
   * empty if a server that sends nothing is certain to have nothing more.
   */
  default Optional<LogPosition> head() {
    return Optional.empty();
  }

  /** Returns the position or the id of the transaction whose changes are being reported. */
  String transaction();

  /**
   * Identifies the transaction whose changes are being reported. The reader of a source that has a
   * {@link TableCopier} must implement this.
   */
  default TransactionIdentity transactionIdentity() {
    throw new UnsupportedOperationException();
  }

  /**
   * Returns when the current transaction was committed, by the server's clock. Between
   * transactions, it is the time of the last one.
   */
  Optional<Instant> commitTime();

  /**
   * Returns the value of the metadata column {@code phase} for the change that is being reported.
   */
  default String phase() {
    return "stream";
  }

  /**
   * Returns the broker's message that holds the change being reported, if the change came in a
   * message.
   */
  default Optional<MessageInfo> message() {
    return Optional.empty();
  }

  /** Remembers the transaction whose changes are being reported, for {@link #awaitNoted}. */
  default void noteTransaction() {}

  /**
   * Waits until queries on the source see the noted transactions, and then forgets them. A commit
   * can be in the log before other sessions see it, for example while it waits for a synchronous
   * standby. A listener may call this.
   */
  default void awaitNoted() {}

  /**
   * Delivers any changes that the reader has held back, and reports what has happened to the tables
   * without appearing in the log, such as DDL on Postgres. It is called between transactions,
   * before {@link #position} is stored.
   */
  void checkUnlogged(ChangeListener listener);

  /**
   * Whether the changes reported so far give exactly the table at {@link #position}. While this is
   * false, the table's commits wait.
   *
   * <p>It is false while a value that had to be queried from the source may be newer than the
   * position. It is also false while something has happened to the table whose place in the log the
   * reader has not found yet.
   */
  default boolean isExact(int table) {
    return true;
  }

  /**
   * Whether calling {@link #checkUnlogged} before the next {@link #read} is likely to make a
   * waiting table exact. For a busy table, there may be no other such place nearby in the log.
   */
  default boolean wantsCheck() {
    return false;
  }

  /**
   * Tells the reader that the table's copy is published, so that the table is now {@link
   * FollowedTable#whole}.
   */
  default void published(int table) {}

  /**
   * Makes the reader skip a table's rows in the transactions that a copy at {@code position} has,
   * including rows that it still holds back. The reader may be before or after that position.
   */
  void skipThrough(int table, LogPosition position);

  /**
   * Tells the server that everything up to this position is safely stored in the destination, so
   * that it may drop that part of the log.
   */
  void confirm(LogPosition position);

  /**
   * Keeps the server from closing the stream. It is called about once a second while the engine
   * cannot take more changes.
   */
  void keepAlive();

  /**
   * Sends the last confirmed position to the server, if it can, and disconnects. It never throws.
   */
  @Override
  void close();
}
