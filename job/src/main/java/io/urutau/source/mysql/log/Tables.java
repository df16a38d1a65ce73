package io.urutau.source.mysql.log;

import io.urutau.plan.TableName;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.Ddl;
import io.urutau.source.mysql.ddl.TableNames;
import io.urutau.source.mysql.log.CascadeWalker.Child;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.table.Cascade;
import io.urutau.source.mysql.table.TableDefinition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns the events of a transaction into calls of the listener, for the tables that are followed.
 */
final class Tables {
  private static final int TABLE_ID_BYTES = 6;
  private static final int MOST_MAPPINGS = 10_000;

  /** A followed table, and how its rows in the log differ from its definition, if they do. */
  private record Target(Followed table, Optional<String> difference) {}

  /** What a table id stands for. {@code body} is the event that said so. */
  private record Mapping(
      ByteBuffer body,
      TableName name,
      @Nullable TableMap map,
      List<Target> targets,
      List<Child> children) {}

  private final List<Followed> followed;
  private final Map<Long, Mapping> mappings = new HashMap<>();
  private final BitSet changed = new BitSet();
  private final BitSet cascaded = new BitSet();
  private final RowsEvent rows = new RowsEvent();
  private final TableNames names;
  private final CharacterSets charsets;
  private final boolean systemIsUtc;
  private final Gtid gtid;
  private final ChildKeys childKeys;
  private boolean begun;

  Tables(
      List<Followed> followed,
      TableNames names,
      CharacterSets charsets,
      boolean systemIsUtc,
      Gtid gtid) {
    this.followed = followed;
    this.names = names;
    this.charsets = charsets;
    this.systemIsUtc = systemIsUtc;
    this.gtid = gtid;
    this.childKeys = new ChildKeys(followed, names, charsets);
  }

  /** Whether some table does not have the current transaction yet. */
  boolean anyFollows() {
    return followed.stream().anyMatch(Followed::follows);
  }

  /** Whether {@link #apply} may need this event, whatever transaction it takes effect in. */
  boolean mayConcern(Event event) {
    return switch (event.type()) {
      case Event.QUERY, Event.LOAD_DATA -> true;
      case Event.TABLE_MAP -> map(event).map() != null;
      default -> mapping(event).map() != null;
    };
  }

  /** Applies a statement, a table map or rows. */
  void apply(Event event, ChangeListener listener) {
    if (!begun) {
      begun = true;
      childKeys.refresh(listener);
    }
    switch (event.type()) {
      case Event.QUERY, Event.LOAD_DATA -> statement(query(event), listener);
      case Event.TABLE_MAP -> map(event);
      default -> rows(event, listener);
    }
  }

  Query query(Event event) {
    return Query.read(event, charsets, systemIsUtc);
  }

  void alterAll(String what, ChangeListener listener) {
    followed.forEach(table -> alter(table, what, listener));
  }

  void rolledBack(ChangeListener listener) {
    changed.stream()
        .forEach(index -> alter(followed.get(index), "logged rows were rolled back", listener));
  }

  void endTransaction() {
    changed.clear();
    cascaded.clear();
    if (mappings.size() > MOST_MAPPINGS) {
      mappings.clear();
    }
  }

  /** Has the next table maps judged anew. Only between statements. */
  void definitionsChanged(ChangeListener listener) {
    mappings.clear();
    childKeys.refresh(listener);
  }

  private static void alter(Followed table, String what, ChangeListener listener) {
    if (table.follows()) {
      table.alter(what, listener);
    }
  }

  /** Every statement repeats its table's map, which is decoded only when it differs. */
  private Mapping map(Event event) {
    Bytes body = event.body();
    long id = body.number(TABLE_ID_BYTES);
    body.take(2);
    ByteBuffer content = ByteBuffer.wrap(body.array(), body.at(), body.remaining());
    Mapping known = mappings.get(id);
    if (known != null && known.body().equals(content)) {
      return known;
    }
    TableName name = TableMap.readName(body);
    List<Followed> same =
        followed.stream().filter(table -> names.same(table.name(), name)).toList();
    List<Child> children = new ArrayList<>();
    for (Followed table : followed) {
      table.definition().cascades().stream()
          .filter(
              cascade ->
                  names.same(cascade.parent(), name) || cascade.parent().equals(Cascade.ANY_PARENT))
          .forEach(cascade -> children.add(new Child(table, cascade)));
    }
    TableMap map = same.isEmpty() && children.isEmpty() ? null : new TableMap(body);
    List<Target> targets =
        map == null
            ? List.of()
            : same.stream()
                .map(table -> new Target(table, map.difference(table.definition())))
                .toList();
    Mapping mapping =
        new Mapping(
            ByteBuffer.allocate(content.remaining()).put(content).flip(),
            name,
            map,
            targets,
            children);
    mappings.put(id, mapping);
    return mapping;
  }

  private Mapping mapping(Event event) {
    Mapping mapping = mappings.get(event.body().number(TABLE_ID_BYTES));
    if (mapping == null) {
      throw MySqlCodes.LOG_UNREADABLE.error(gtid, "it has rows of an unnamed table");
    }
    return mapping;
  }

  private void rows(Event event, ChangeListener listener) {
    Mapping mapping = mapping(event);
    TableMap map = mapping.map();
    if (map == null) {
      return;
    }
    for (Target target : mapping.targets()) {
      Followed table = target.table();
      if (target.difference().isPresent()) {
        alter(table, target.difference().orElseThrow(), listener);
      } else if (table.follows()) {
        changed.set(table.index());
        Bytes images = wholeRows(event, table);
        table.deliver(rows.change(), images, map, listener);
      }
    }
    if (!mapping.children().isEmpty()) {
      cascade(event, mapping, map, listener);
    }
  }

  private void cascade(Event event, Mapping mapping, TableMap map, ChangeListener listener) {
    List<Child> reached = new ArrayList<>();
    for (Child child : mapping.children()) {
      if (child.table().follows() && cascades(event, map, child.cascade())) {
        reached.add(child);
      }
    }
    if (!reached.isEmpty()) {
      Bytes images = rows.open(event);
      boolean updates = rows.change() == RowsEvent.Change.UPDATE;
      String what =
          (updates ? "a key change in " : "a delete in ")
              + mapping.name()
              + " may have cascaded to it";
      new CascadeWalker(childKeys, names, listener, reached, cascaded, what)
          .walk(
              mapping.name(),
              map,
              updates,
              isPartial(event) || images.isCutShort() ? null : images);
    }
  }

  private boolean isPartial(Event event) {
    return event.type() == Event.PARTIAL_UPDATE_ROWS || !rows.whole();
  }

  private Bytes wholeRows(Event event, Followed table) {
    if (event.type() == Event.PARTIAL_UPDATE_ROWS) {
      throw MySqlCodes.SESSION_SETTING.error(
          gtid,
          "logged only parts of JSON values",
          table.name(),
          "binlog_row_value_options=''",
          table.name());
    }
    Bytes images = rows.open(event);
    if (!rows.whole()) {
      throw MySqlCodes.SESSION_SETTING.error(
          gtid, "logged only some columns", table.name(), "binlog_row_image=FULL", table.name());
    }
    return images;
  }

  private boolean cascades(Event event, TableMap map, Cascade cascade) {
    Bytes images = rows.open(event);
    return rows.hidesCascades()
        && switch (rows.change()) {
          case INSERT -> false;
          case DELETE -> cascade.onDelete();
          case UPDATE ->
              cascade.onAnyUpdate()
                  || (!cascade.onUpdate().isEmpty()
                      && (isPartial(event) || map.updatesAny(images, cascade.onUpdate())));
        };
  }

  private void statement(Query query, ChangeListener listener) {
    boolean redefined = false;
    Ddl ddl = new Ddl(query.sql(), query.dialect(), names);
    for (Followed table : followed) {
      if (!table.follows()) {
        continue;
      }
      TableDefinition before = table.definition();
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

  /** A trigger or a view can lead to a table that the statement does not name. */
  private boolean mayReach(Query query, Followed table) {
    return query.databases().isEmpty()
        || query.databases().stream()
            .anyMatch(database -> names.same(database, table.name().namespace()));
  }
}
