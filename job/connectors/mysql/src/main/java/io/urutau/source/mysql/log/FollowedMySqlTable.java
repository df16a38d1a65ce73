package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.mysql.ddl.DdlEffect;
import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.ddl.UnfollowableChangeException;
import io.urutau.source.mysql.filter.CollationEvaluator;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * The state of one followed table at the binlog reader's position: its definition, the transactions
 * that it already has, and whether it has stopped.
 */
final class FollowedMySqlTable {
  private final int index;

  private final GtidEvent gtid;
  private final BiFunction<TableName, MySqlTableDefinition, BinlogChangeEmitter> emitterFactory;
  private final GtidSet describedAt;
  private TableName name;
  private MySqlTableDefinition definition;
  private BinlogChangeEmitter emitter;
  private GtidSet skipped;
  private boolean whole;
  private boolean stopped;
  private long statementCount;

  FollowedMySqlTable(
      int index,
      FollowedTable table,
      GtidEvent gtid,
      MySqlConnectionFactory server,
      CharsetConverters charsets,
      CollationEvaluator evaluator) {
    this.index = index;
    this.name = table.table().name();
    this.gtid = gtid;
    this.whole = table.whole();
    this.emitterFactory =
        (nameNow, next) ->
            new BinlogChangeEmitter(
                index,
                nameNow,
                next,
                server,
                charsets,
                evaluator,
                new LiveTableLookup(nameNow, gtid, server, evaluator));
    this.definition = MySqlTableDefinition.of(table.table());
    this.describedAt = GtidSet.parse(definition.describedAt());
    this.emitter = emitterFactory.apply(name, definition);
    this.skipped = ((GtidPosition) table.position()).executed();
  }

  int index() {
    return index;
  }

  TableName name() {
    return name;
  }

  MySqlTableDefinition definition() {
    return definition;
  }

  /** See {@link FollowedTable#whole}. */
  boolean whole() {
    return whole;
  }

  void published() {
    whole = true;
  }

  void emit(
      RowsEvent.RowOperation operation,
      ByteCursor images,
      TableMapEvent map,
      ChangeListener listener) {
    try {
      emitter.emit(operation, images, map, listener);
    } catch (UnfollowableChangeException e) {
      requestCopy(String.valueOf(e.getMessage()), listener);
    } catch (UrutauException e) {
      failUnlessOutage(e, listener);
    }
  }

  /** Returns how many logged DDL statements have concerned the table so far. */
  long statementCount() {
    return statementCount;
  }

  void skipThrough(GtidSet position) {
    skipped = skipped.union(position);
  }

  /**
   * Returns whether the current transaction must be applied to the table. That is false if the
   * table already has it, or has stopped.
   */
  boolean needsTransaction() {
    return !stopped && !skipped.contains(gtid.origin(), gtid.number());
  }

  /** Like {@link #needsTransaction}, for a transaction that the reader has passed. */
  boolean needs(Gtid transaction) {
    return !stopped && !skipped.contains(transaction.origin(), transaction.number());
  }

  /**
   * Returns whether the table exists at this position, and {@link #definition} describes it as it
   * is there.
   */
  boolean isCurrentAt(GtidSet position) {
    return !stopped && !definition.gone() && position.covers(skipped.union(describedAt));
  }

  /**
   * Returns whether the definition was read after this position, so that rows may have been decoded
   * with columns that the table got only later.
   */
  boolean isBackdatedAt(GtidSet position) {
    return !stopped && !position.covers(describedAt);
  }

  /** Reports a drop before the table's position, since a run may have ended before acting on it. */
  void reportEarlierDrop(ChangeListener listener) {
    if (!stopped && definition.gone()) {
      listener.dropped(index);
    }
  }

  /** Makes the table need nothing more. */
  void stop() {
    stopped = true;
  }

  void requestCopy(String what, ChangeListener listener) {
    if (!stopped) {
      stop();
      listener.altered(index, what);
    }
  }

  void fail(UrutauException error, ChangeListener listener) {
    stop();
    listener.failed(index, error);
  }

  /** Fails the table with an error that came up in its own work. A lost server concerns all. */
  void failUnlessOutage(UrutauException error, ChangeListener listener) {
    if (error.is(MySqlCodes.UNREACHABLE)) {
      throw error;
    }
    fail(
        error.is(MySqlCodes.MALFORMED)
            ? MySqlCodes.ROWS_UNREADABLE.error(name, gtid, error.event().message()).because(error)
            : error,
        listener);
  }

  /** Applies a statement of this transaction. */
  void apply(DdlStatement ddl, Gtid transaction, ChangeListener listener) {
    if (ddl.truncates(name) && ddl.mayNameTemporaryTable()) {
      listener.possiblyTruncated(index, "it or a temporary table of the same name was truncated");
    } else if (ddl.truncates(name)) {
      listener.truncate(index);
    }
    if (ddl.concerns(name, definition)) {
      statementCount++;
      emitter.forgetKey();
    }
    boolean alreadyApplied = describedAt.contains(transaction.origin(), transaction.number());
    TableName oldName = name;
    try {
      boolean renamed = !alreadyApplied && !definition.gone() && followRename(ddl, listener);
      apply(
          renamed
              ? ddl.effectBesidesRename(oldName, definition, false)
              : ddl.effectOn(name, definition, alreadyApplied),
          listener);
    } catch (UnfollowableChangeException e) {
      requestCopy(String.valueOf(e.getMessage()), listener);
    } catch (UrutauException e) {
      failUnlessOutage(e, listener);
    }
  }

  /** Returns whether the statement renames the table, and the listener wants it to go on. */
  private boolean followRename(DdlStatement ddl, ChangeListener listener) {
    Optional<TableName> next = ddl.newNameOf(name);
    if (next.isEmpty() || !listener.renamed(index, definition.toSourceTable(next.get()))) {
      return false;
    }
    name = next.get();
    emitter = emitterFactory.apply(name, definition);
    return true;
  }

  void apply(DdlEffect effect, ChangeListener listener) {
    MySqlTableDefinition next = effect.next();
    if (!next.equals(definition)) {
      try {
        emitter = emitterFactory.apply(name, next);
      } catch (UrutauException e) {
        requestCopy(
            "a column of its filter got a type that does not suit the filter's values", listener);
        return;
      }
      definition = next;
      listener.evolved(index, next.toSourceTable(name), effect.oldRows());
      if (next.gone()) {
        listener.dropped(index);
      }
    }
    if (!effect.repairReason().isEmpty()) {
      listener.rewritten(index, effect.repairReason());
    }
  }
}
