package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.log.CascadeWalker.CascadeChild;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.CascadePath;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Passes each table map, rows event and statement of a transaction to the followed tables that it
 * concerns. Those then call the listener.
 */
final class BinlogEventDispatcher {
  private static final Log LOG = Log.of(BinlogEventDispatcher.class);
  private static final int TABLE_ID_BYTES = 6;
  private static final int MAX_MAPPINGS = 10_000;

  /**
   * A followed table that a table map names.
   *
   * @param difference how the table map differs from the table's definition, if it does
   */
  private record TableTarget(FollowedMySqlTable table, Optional<String> difference) {}

  /**
   * What a table id in the binlog stands for.
   *
   * @param body the table map event that assigned the id
   * @param map null if no followed table is concerned, or if the event cannot be decoded
   */
  private record MappedTable(
      ByteBuffer body,
      TableName name,
      @Nullable TableMapEvent map,
      List<TableTarget> targets,
      List<CascadeChild> children) {
    boolean concernsAny() {
      return !targets.isEmpty() || !children.isEmpty();
    }
  }

  private final FollowedMySqlTables followed;
  private final Map<Long, MappedTable> mappings = new HashMap<>();
  private final BitSet changed = new BitSet();
  private final BitSet cascaded = new BitSet();
  private final RowsEvent rows = new RowsEvent();
  private final TableNameComparison names;
  private final CharsetConverters charsets;
  private final boolean systemIsUtc;
  private final GtidEvent gtid;
  private final ResolvableForeignKeys resolvableForeignKeys;
  private boolean outdated = true;

  BinlogEventDispatcher(
      FollowedMySqlTables followed,
      TableNameComparison names,
      CharsetConverters charsets,
      boolean systemIsUtc,
      GtidEvent gtid) {
    this.followed = followed;
    this.names = names;
    this.charsets = charsets;
    this.systemIsUtc = systemIsUtc;
    this.gtid = gtid;
    this.resolvableForeignKeys = new ResolvableForeignKeys(followed, names, charsets);
  }

  /** Returns whether any followed table still needs the current transaction. */
  boolean anyNeedsTransaction() {
    return followed.stream().anyMatch(FollowedMySqlTable::needsTransaction);
  }

  /** Returns whether {@link #apply} may need this event, for the tables that are followed now. */
  boolean mayConcern(BinlogEvent event) {
    return switch (event.type()) {
      case BinlogEvent.QUERY, BinlogEvent.LOAD_DATA -> true;
      case BinlogEvent.TABLE_MAP -> map(event).concernsAny();
      default -> mapping(event).concernsAny();
    };
  }

  /** Applies a statement, a table map or a rows event. */
  void apply(BinlogEvent event, ChangeListener listener) {
    switch (event.type()) {
      case BinlogEvent.QUERY, BinlogEvent.LOAD_DATA -> statement(query(event), listener);
      case BinlogEvent.TABLE_MAP -> map(event);
      default -> rows(event, listener);
    }
  }

  QueryEvent query(BinlogEvent event) {
    return QueryEvent.read(event, charsets, systemIsUtc);
  }

  void requestCopyOfAll(String what, ChangeListener listener) {
    followed.forEach(table -> requestCopy(table, what, listener));
  }

  void rolledBack(ChangeListener listener) {
    changed.stream()
        .forEach(
            index ->
                followed
                    .find(index)
                    .ifPresent(
                        table -> requestCopy(table, "logged rows were rolled back", listener)));
  }

  /** Notes that tables have come or gone, or have other definitions. */
  void tablesChanged() {
    outdated = true;
  }

  void endTransaction() {
    changed.clear();
    cascaded.clear();
    if (mappings.size() > MAX_MAPPINGS) {
      mappings.clear();
    }
  }

  /**
   * After a change of the tables, forgets the table maps, so that the next ones are compared with
   * the new definitions. Call this only between statements.
   */
  void refresh(ChangeListener listener) {
    if (outdated) {
      outdated = false;
      mappings.clear();
      followed.admit(listener);
      resolvableForeignKeys.refresh(listener);
    }
  }

  private static void requestCopy(FollowedMySqlTable table, String what, ChangeListener listener) {
    if (table.needsTransaction()) {
      table.requestCopy(what, listener);
    }
  }

  /**
   * Records a table map. Every statement repeats its tables' maps, so a map is decoded only if it
   * differs from the last one with its id.
   */
  private MappedTable map(BinlogEvent event) {
    ByteCursor body = event.body();
    long id = body.number(TABLE_ID_BYTES);
    body.take(2);
    ByteBuffer content = ByteBuffer.wrap(body.array(), body.at(), body.remaining());
    MappedTable known = mappings.get(id);
    if (known != null && known.body().equals(content)) {
      return known;
    }
    TableName name = TableMapEvent.readName(body);
    List<FollowedMySqlTable> same =
        followed.stream().filter(table -> names.same(table.name(), name)).toList();
    List<CascadeChild> children = new ArrayList<>();
    for (FollowedMySqlTable table : followed) {
      table.definition().cascades().stream()
          .filter(
              cascade ->
                  names.same(cascade.parent(), name)
                      || cascade.parent().equals(CascadePath.ANY_PARENT))
          .forEach(cascade -> children.add(new CascadeChild(table, cascade)));
    }
    TableMapEvent map = same.isEmpty() && children.isEmpty() ? null : decodedOrNull(body);
    List<TableTarget> targets =
        same.stream()
            .map(
                table ->
                    new TableTarget(
                        table, map == null ? Optional.empty() : map.difference(table.definition())))
            .toList();
    MappedTable mappedTable =
        new MappedTable(
            ByteBuffer.allocate(content.remaining()).put(content).flip(),
            name,
            map,
            targets,
            children);
    mappings.put(id, mappedTable);
    return mappedTable;
  }

  private MappedTable mapping(BinlogEvent event) {
    MappedTable mappedTable = mappings.get(event.body().number(TABLE_ID_BYTES));
    if (mappedTable == null) {
      throw MySqlCodes.LOG_UNREADABLE.error(gtid, "it has a rows event without a table map");
    }
    return mappedTable;
  }

  private static @Nullable TableMapEvent decodedOrNull(ByteCursor body) {
    try {
      return new TableMapEvent(body);
    } catch (UrutauException e) {
      LOG.debug("Could not decode a table map", e);
      return null;
    }
  }

  private void rows(BinlogEvent event, ChangeListener listener) {
    MappedTable mappedTable = mapping(event);
    if (!mappedTable.concernsAny()) {
      return;
    }
    TableMapEvent map = event.type() == BinlogEvent.LOST_ROWS ? null : mappedTable.map();
    for (TableTarget target : mappedTable.targets()) {
      FollowedMySqlTable table = target.table();
      if (target.difference().isPresent()) {
        requestCopy(table, target.difference().orElseThrow(), listener);
      } else if (table.needsTransaction() && map == null) {
        String reason =
            mappedTable.map() == null ? "its table map cannot be decoded" : "a row is too large";
        table.fail(MySqlCodes.ROWS_UNREADABLE.error(table.name(), gtid, reason), listener);
      } else if (table.needsTransaction() && map != null) {
        emit(event, map, table, listener);
      }
    }
    if (!mappedTable.children().isEmpty()) {
      cascade(event, mappedTable, map, listener);
    }
  }

  private void emit(
      BinlogEvent event, TableMapEvent map, FollowedMySqlTable table, ChangeListener listener) {
    ByteCursor images = rows.open(event);
    if (event.type() == BinlogEvent.PARTIAL_UPDATE_ROWS) {
      failForSetting(
          table, "logged only parts of JSON values", "binlog_row_value_options=''", listener);
    } else if (!rows.hasAllColumns()) {
      failForSetting(table, "logged only some columns", "binlog_row_image=FULL", listener);
    } else {
      changed.set(table.index());
      table.emit(rows.operation(), images, map, listener);
    }
  }

  private void failForSetting(
      FollowedMySqlTable table, String problem, String setting, ChangeListener listener) {
    table.fail(MySqlCodes.SESSION_SETTING.error(gtid, problem, table.name(), setting), listener);
  }

  /** Without a {@code map}, the event's rows cannot be read, and so may reach every child. */
  private void cascade(
      BinlogEvent event,
      MappedTable mappedTable,
      @Nullable TableMapEvent map,
      ChangeListener listener) {
    List<CascadeChild> reached = new ArrayList<>();
    for (CascadeChild child : mappedTable.children()) {
      if (child.table().needsTransaction()
          && (map == null || cascades(event, map, child.cascade()))) {
        reached.add(child);
      }
    }
    if (!reached.isEmpty()) {
      ByteCursor images = map == null ? null : rows.open(event);
      boolean updates = images == null || rows.operation() == RowsEvent.RowOperation.UPDATE;
      String change = images == null ? "a change" : updates ? "a key change" : "a delete";
      String what = change + " in " + mappedTable.name() + " may have cascaded to it";
      new CascadeWalker(resolvableForeignKeys, names, listener, reached, cascaded, what)
          .walk(
              mappedTable.name(),
              map,
              updates,
              images == null || isPartial(event) || images.isTruncated() ? null : images);
    }
  }

  private boolean isPartial(BinlogEvent event) {
    return event.type() == BinlogEvent.PARTIAL_UPDATE_ROWS || !rows.hasAllColumns();
  }

  private boolean cascades(BinlogEvent event, TableMapEvent map, CascadePath cascade) {
    ByteCursor images = rows.open(event);
    return rows.hidesCascades()
        && switch (rows.operation()) {
          case INSERT -> false;
          case DELETE -> cascade.onDelete();
          case UPDATE ->
              cascade.onAnyUpdate()
                  || (!cascade.onUpdate().isEmpty()
                      && (isPartial(event)
                          || images.isTruncated()
                          || map.updatesAny(images, cascade.onUpdate())));
        };
  }

  private void statement(QueryEvent query, ChangeListener listener) {
    if (query.sql().writesRows()) {
      followed.forEach(table -> writeStatement(query, table, listener));
      return;
    }
    DdlStatement ddl = new DdlStatement(query.sql(), query.settings(), names);
    Gtid transaction = gtid.id();
    followed.remember(transaction, ddl);
    for (FollowedMySqlTable table : followed) {
      if (table.needsTransaction()) {
        TableName name = table.name();
        MySqlTableDefinition before = table.definition();
        table.apply(ddl, transaction, listener);
        outdated |= !table.definition().equals(before) || !table.name().equals(name);
      }
    }
    refresh(listener);
  }

  /**
   * Handles a write that was logged as a statement. A table that it does not name is most likely
   * unchanged, so it is only compared with the source. That cannot be done for an append table.
   */
  private void writeStatement(QueryEvent query, FollowedMySqlTable table, ChangeListener listener) {
    if (!table.needsTransaction() || table.definition().gone() || !mayReach(query, table)) {
      return;
    }
    if (table.definition().key().isEmpty() || query.sql().mentions(table.name().name())) {
      failForSetting(table, "was logged as a statement", "binlog_format=ROW", listener);
    } else {
      listener.rewritten(
          table.index(), "a write that was logged as a statement may have reached it");
    }
  }

  /**
   * Returns whether a write that was logged as a statement may have changed the table. Any write in
   * its database counts, because a trigger or a view can lead to a table that the statement does
   * not name.
   */
  private boolean mayReach(QueryEvent query, FollowedMySqlTable table) {
    return query.databases().isEmpty()
        || query.databases().stream()
            .anyMatch(database -> names.same(database, table.name().namespace()));
  }
}
