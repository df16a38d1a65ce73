package io.urutau.source.mysql.log;

import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.mysql.ddl.Ddl;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import io.urutau.source.mysql.table.TableDefinition;
import io.urutau.source.mysql.table.TableDefinition.Cascade;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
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

  /** One followed table. */
  private static final class Followed {
    final int index;
    final TableName name;
    final TableDefinition definition;
    final RowDecoder before;
    final RowDecoder after;
    GtidSet skipped;
    boolean altered;

    Followed(int index, FollowedTable table, CharacterSets charsets) {
      this.index = index;
      this.name = table.table().name();
      this.definition = TableDefinition.of(table.table());
      this.before = new RowDecoder(definition, charsets);
      this.after = new RowDecoder(definition, charsets);
      this.skipped = ((GtidPosition) table.position()).executed();
    }
  }

  /** A followed table, and how its rows in the log differ from its definition, if they do. */
  private record Target(Followed table, Optional<String> difference) {}

  private record Child(Followed table, Cascade cascade) {}

  /** What a table id stands for. {@code body} is the event that said so. */
  private record Mapping(
      ByteBuffer body, @Nullable TableMap map, List<Target> targets, List<Child> children) {}

  private final List<Followed> followed = new ArrayList<>();
  private final Map<Long, Mapping> mappings = new HashMap<>();
  private final BitSet changed = new BitSet();
  private final RowsEvent rows = new RowsEvent();
  private final Comparator<String> names;
  private final CharacterSets charsets;
  private final Gtid gtid;

  Tables(List<FollowedTable> tables, boolean exactNames, CharacterSets charsets, Gtid gtid) {
    this.names = exactNames ? Comparator.naturalOrder() : String.CASE_INSENSITIVE_ORDER;
    this.charsets = charsets;
    this.gtid = gtid;
    tables.forEach(table -> followed.add(new Followed(followed.size(), table, charsets)));
  }

  void skipThrough(int table, GtidSet position) {
    followed.get(table).skipped = followed.get(table).skipped.union(position);
  }

  /** Whether some table does not have the current transaction yet. */
  boolean anyFollows() {
    return followed.stream().anyMatch(this::follows);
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
    switch (event.type()) {
      case Event.QUERY, Event.LOAD_DATA -> statement(Query.read(event, charsets), listener);
      case Event.TABLE_MAP -> map(event);
      default -> rows(event, listener);
    }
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
    if (mappings.size() > MOST_MAPPINGS) {
      mappings.clear();
    }
  }

  private boolean follows(Followed table) {
    return !table.altered && !table.skipped.contains(gtid.origin(), gtid.number());
  }

  private void alter(Followed table, String what, ChangeListener listener) {
    if (follows(table)) {
      table.altered = true;
      listener.altered(table.index, what);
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
    List<Followed> same = followed.stream().filter(table -> same(table.name, name)).toList();
    List<Child> children = new ArrayList<>();
    for (Followed table : followed) {
      table.definition.cascades().stream()
          .filter(cascade -> same(cascade.parent(), name))
          .forEach(cascade -> children.add(new Child(table, cascade)));
    }
    TableMap map = same.isEmpty() && children.isEmpty() ? null : new TableMap(body);
    List<Target> targets =
        map == null
            ? List.of()
            : same.stream()
                .map(table -> new Target(table, map.difference(table.definition)))
                .toList();
    Mapping mapping =
        new Mapping(
            ByteBuffer.allocate(content.remaining()).put(content).flip(), map, targets, children);
    mappings.put(id, mapping);
    return mapping;
  }

  private boolean same(TableName one, TableName other) {
    return names.compare(one.namespace(), other.namespace()) == 0
        && names.compare(one.name(), other.name()) == 0;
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
    for (Child child : mapping.children()) {
      if (follows(child.table())) {
        checkCascade(event, map, child);
      }
    }
    for (Target target : mapping.targets()) {
      Followed table = target.table();
      if (target.difference().isPresent()) {
        alter(table, target.difference().orElseThrow(), listener);
      } else if (follows(table)) {
        changed.set(table.index);
        deliver(wholeRows(event, table), map, table, listener);
      }
    }
  }

  private Bytes wholeRows(Event event, Followed table) {
    if (event.type() == Event.PARTIAL_UPDATE_ROWS) {
      throw MySqlCodes.SESSION_SETTING.error(
          gtid, "logged only parts of JSON values", table.name, "binlog_row_value_options=''");
    }
    Bytes images = rows.open(event);
    if (!rows.whole()) {
      throw MySqlCodes.SESSION_SETTING.error(
          gtid, "logged only some columns", table.name, "binlog_row_image=FULL");
    }
    return images;
  }

  private void deliver(Bytes images, TableMap map, Followed table, ChangeListener listener) {
    while (images.remaining() > 0) {
      Row row = table.before.decode(images, map);
      switch (rows.change()) {
        case INSERT -> listener.insert(table.index, row);
        case UPDATE -> listener.update(table.index, row, table.after.decode(images, map));
        case DELETE -> listener.delete(table.index, row);
      }
    }
  }

  private void checkCascade(Event event, TableMap map, Child child) {
    Cascade cascade = child.cascade();
    rows.open(event);
    if (!rows.checksForeignKeys()) {
      return;
    }
    if (rows.change() == RowsEvent.Change.DELETE && cascade.onDelete()) {
      throw MySqlCodes.CASCADE.error("a delete", cascade.parent(), child.table().name);
    }
    if (rows.change() == RowsEvent.Change.UPDATE
        && !cascade.onUpdate().isEmpty()
        && map.updatesAny(wholeRows(event, child.table()), cascade.onUpdate())) {
      throw MySqlCodes.CASCADE.error("a key change", cascade.parent(), child.table().name);
    }
  }

  private void statement(Query query, ChangeListener listener) {
    Ddl ddl = new Ddl(query.sql(), names);
    for (Followed table : followed) {
      if (!follows(table)) {
        continue;
      }
      if (query.sql().writesRows() && mayReach(query, table)) {
        throw MySqlCodes.SESSION_SETTING.error(
            gtid, "was logged as a statement", table.name, "binlog_format=ROW");
      }
      if (ddl.truncates(table.name)) {
        listener.truncate(table.index);
      }
      ddl.alteration(table.name, table.definition).ifPresent(what -> alter(table, what, listener));
    }
  }

  /** A trigger or a view can lead to a table that the statement does not name. */
  private boolean mayReach(Query query, Followed table) {
    return query.databases().isEmpty()
        || query.databases().stream()
            .anyMatch(database -> names.compare(database, table.name.namespace()) == 0);
  }
}
