package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.mysql.ddl.DdlEffect;
import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.ddl.UnfollowableChangeException;
import io.urutau.source.mysql.filter.CollationEvaluator;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.util.function.Function;

/**
 * The state of one followed table at the binlog reader's position: its definition, the transactions
 * that it already has, and whether it needs a new copy.
 */
final class FollowedMySqlTable {
  private final int index;
  private final TableName name;
  private final GtidEvent gtid;
  private final Function<MySqlTableDefinition, BinlogChangeEmitter> emitterFactory;
  private final GtidSet describedAt;
  private MySqlTableDefinition definition;
  private BinlogChangeEmitter emitter;
  private GtidSet skipped;
  private boolean whole;
  private boolean needsCopy;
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
    LiveTableLookup lookup = new LiveTableLookup(name, gtid, server, evaluator);
    this.emitterFactory =
        next ->
            new BinlogChangeEmitter(
                index, table.table().name(), next, server, charsets, evaluator, lookup);
    this.definition = MySqlTableDefinition.of(table.table());
    this.describedAt = GtidSet.parse(definition.describedAt());
    this.emitter = emitterFactory.apply(definition);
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
   * table already has it, or needs a new copy.
   */
  boolean needsTransaction() {
    return !needsCopy && !skipped.contains(gtid.origin(), gtid.number());
  }

  /**
   * Returns whether the table exists at this position, and {@link #definition} describes it as it
   * is there.
   */
  boolean isCurrentAt(GtidSet position) {
    return !needsCopy && !definition.gone() && position.covers(skipped.union(describedAt));
  }

  /**
   * Returns whether the definition was read after this position, so that rows may have been decoded
   * with columns that the table got only later.
   */
  boolean isBackdatedAt(GtidSet position) {
    return !needsCopy && !position.covers(describedAt);
  }

  void stop() {
    needsCopy = true;
  }

  void requestCopy(String what, ChangeListener listener) {
    needsCopy = true;
    listener.altered(index, what);
  }

  void apply(DdlStatement ddl, ChangeListener listener) {
    if (ddl.truncates(name) && ddl.mayNameTemporaryTable()) {
      listener.possiblyTruncated(index, "it or a temporary table of the same name was truncated");
    } else if (ddl.truncates(name)) {
      listener.truncate(index);
    }
    if (ddl.concerns(name, definition)) {
      statementCount++;
      emitter.forgetKey();
    }
    try {
      apply(
          ddl.effectOn(name, definition, describedAt.contains(gtid.origin(), gtid.number())),
          listener);
    } catch (UnfollowableChangeException e) {
      requestCopy(String.valueOf(e.getMessage()), listener);
    }
  }

  void apply(DdlEffect effect, ChangeListener listener) {
    MySqlTableDefinition next = effect.next();
    if (!next.equals(definition)) {
      try {
        emitter = emitterFactory.apply(next);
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
