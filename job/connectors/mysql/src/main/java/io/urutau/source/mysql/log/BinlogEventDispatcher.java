package io.urutau.source.mysql.log;

import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.ddl.TableNameComparison;
import io.urutau.source.mysql.log.CascadeWalker.CascadeChild;
import io.urutau.source.mysql.server.MySqlCodes;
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
   * @param map null if the table is neither followed nor a parent of a followed table
   */
  private record MappedTable(
      ByteBuffer body,
      TableName name,
      @Nullable TableMapEvent map,
      List<TableTarget> targets,
      List<CascadeChild> children) {}

  private final List<FollowedMySqlTable> followed;
  private final Map<Long, MappedTable> mappings = new HashMap<>();
  private final BitSet changed = new BitSet();
  private final BitSet cascaded = new BitSet();
  private final RowsEvent rows = new RowsEvent();
  private final TableNameComparison names;
  private final CharsetConverters charsets;
  private final boolean systemIsUtc;
  private final GtidEvent gtid;
  private final ResolvableForeignKeys resolvableForeignKeys;
  private boolean begun;

  BinlogEventDispatcher(
      List<FollowedMySqlTable> followed,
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

  /**
   * Returns whether {@link #apply} may need this event. The answer does not depend on the current
   * transaction, since an XA transaction's events are applied in a later one.
   */
  boolean mayConcern(BinlogEvent event) {
    return switch (event.type()) {
      case BinlogEvent.QUERY, BinlogEvent.LOAD_DATA -> true;
      case BinlogEvent.TABLE_MAP -> map(event).map() != null;
      default -> mapping(event).map() != null;
    };
  }

  /** Applies a statement, a table map or a rows event. */
  void apply(BinlogEvent event, ChangeListener listener) {
    if (!begun) {
      begun = true;
      resolvableForeignKeys.refresh(listener);
    }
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
            index -> requestCopy(followed.get(index), "logged rows were rolled back", listener));
  }

  void tablesChanged() {
    mappings.clear();
    begun = false;
  }

  void endTransaction() {
    changed.clear();
    cascaded.clear();
    if (mappings.size() > MAX_MAPPINGS) {
      mappings.clear();
    }
  }

  /**
   * Forgets the table maps, so that the next ones are compared with the new definitions. Call this
   * only between statements.
   */
  void definitionsChanged(ChangeListener listener) {
    mappings.clear();
    resolvableForeignKeys.refresh(listener);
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
    TableMapEvent map = same.isEmpty() && children.isEmpty() ? null : new TableMapEvent(body);
    List<TableTarget> targets =
        map == null
            ? List.of()
            : same.stream()
                .map(table -> new TableTarget(table, map.difference(table.definition())))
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

  private void rows(BinlogEvent event, ChangeListener listener) {
    MappedTable mappedTable = mapping(event);
    TableMapEvent map = mappedTable.map();
    if (map == null) {
      return;
    }
    for (TableTarget target : mappedTable.targets()) {
      FollowedMySqlTable table = target.table();
      if (target.difference().isPresent()) {
        requestCopy(table, target.difference().orElseThrow(), listener);
      } else if (table.needsTransaction()) {
        changed.set(table.index());
        ByteCursor images = requireFullRows(event, table);
        table.emit(rows.operation(), images, map, listener);
      }
    }
    if (!mappedTable.children().isEmpty()) {
      cascade(event, mappedTable, map, listener);
    }
  }

  private void cascade(
      BinlogEvent event, MappedTable mappedTable, TableMapEvent map, ChangeListener listener) {
    List<CascadeChild> reached = new ArrayList<>();
    for (CascadeChild child : mappedTable.children()) {
      if (child.table().needsTransaction() && cascades(event, map, child.cascade())) {
        reached.add(child);
      }
    }
    if (!reached.isEmpty()) {
      ByteCursor images = rows.open(event);
      boolean updates = rows.operation() == RowsEvent.RowOperation.UPDATE;
      String what =
          (updates ? "a key change in " : "a delete in ")
              + mappedTable.name()
              + " may have cascaded to it";
      new CascadeWalker(resolvableForeignKeys, names, listener, reached, cascaded, what)
          .walk(
              mappedTable.name(),
              map,
              updates,
              isPartial(event) || images.isTruncated() ? null : images);
    }
  }

  private boolean isPartial(BinlogEvent event) {
    return event.type() == BinlogEvent.PARTIAL_UPDATE_ROWS || !rows.hasAllColumns();
  }

  private ByteCursor requireFullRows(BinlogEvent event, FollowedMySqlTable table) {
    if (event.type() == BinlogEvent.PARTIAL_UPDATE_ROWS) {
      throw MySqlCodes.SESSION_SETTING.error(
          gtid,
          "logged only parts of JSON values",
          table.name(),
          "binlog_row_value_options=''",
          table.name());
    }
    ByteCursor images = rows.open(event);
    if (!rows.hasAllColumns()) {
      throw MySqlCodes.SESSION_SETTING.error(
          gtid, "logged only some columns", table.name(), "binlog_row_image=FULL", table.name());
    }
    return images;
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
                      && (isPartial(event) || map.updatesAny(images, cascade.onUpdate())));
        };
  }

  private void statement(QueryEvent query, ChangeListener listener) {
    boolean redefined = false;
    DdlStatement ddl = new DdlStatement(query.sql(), query.settings(), names);
    for (FollowedMySqlTable table : followed) {
      if (!table.needsTransaction()) {
        continue;
      }
      MySqlTableDefinition before = table.definition();
      if (query.sql().writesRows() && !before.gone() && mayReach(query, table)) {
        throw MySqlCodes.SESSION_SETTING.error(
            gtid, "was logged as a statement", table.name(), "binlog_format=ROW", "--all");
      }
      table.apply(ddl, listener);
      redefined |= !table.definition().equals(before);
    }
    if (redefined) {
      definitionsChanged(listener);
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
