package io.urutau.source.mysql.log;

import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.source.CascadingForeignKeys;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.GeneratedColumnInputs;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlColumnType;
import io.urutau.source.mysql.table.MySqlForeignKey;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps the followed tables' foreign keys whose cascades can be worked out, as they are at the
 * reader's position, and reports them to the listener.
 */
final class ResolvableForeignKeys {
  /**
   * A foreign key whose cascades can be worked out, with the child table that has it.
   *
   * @param number its index in the table's {@link CascadingForeignKeys#keys}
   * @param updatable whether a cascade may update its columns. That is false if a filter, a
   *     generated column or another foreign key also uses one of them
   */
  record ChildLink(
      FollowedMySqlTable table,
      MySqlForeignKey key,
      int number,
      List<MySqlColumnDefinition> columns,
      boolean updatable) {}

  /** Two decoders for a link's parent, since an update needs its old and new row at once. */
  record ParentDecoders(ParentKeyDecoder before, ParentKeyDecoder after) {}

  /** What the listener was last told of a table, and the table's definition at that time. */
  private record ReportedKeys(MySqlTableDefinition definition, CascadingForeignKeys keys) {}

  private final FollowedMySqlTables followed;
  private final TableNameComparison names;
  private final CharsetConverters charsets;
  private final Map<FollowedMySqlTable, List<ChildLink>> links = new HashMap<>();
  private final Map<FollowedMySqlTable, ReportedKeys> reported = new HashMap<>();
  private final IdentityHashMap<ChildLink, ParentDecoders> parentDecoders = new IdentityHashMap<>();

  ResolvableForeignKeys(
      FollowedMySqlTables followed, TableNameComparison names, CharsetConverters charsets) {
    this.followed = followed;
    this.names = names;
    this.charsets = charsets;
  }

  /**
   * Returns the decoders for the parent's rows in the layout of this table map. They are reused
   * until the map or the definitions change. The result is empty if the parent's columns do not
   * have the link's types.
   */
  @SuppressWarnings("ReferenceEquality") // A table map that is repeated is the same object.
  Optional<ParentDecoders> parentDecoders(ChildLink link, TableMapEvent map) {
    ParentDecoders cached = parentDecoders.get(link);
    if (cached != null && cached.before().map() == map) {
      return Optional.of(cached);
    }
    Optional<ParentDecoders> created =
        ParentKeyDecoder.of(link, map, charsets)
            .map(
                before ->
                    new ParentDecoders(
                        before, ParentKeyDecoder.of(link, map, charsets).orElseThrow()));
    created.ifPresent(decoders -> parentDecoders.put(link, decoders));
    return created;
  }

  /** Reads the tables again, and tells the listener of the foreign keys that changed. */
  void refresh(ChangeListener listener) {
    parentDecoders.clear();
    links.clear();
    followed.forEach(table -> links.put(table, linksOf(table)));
    reported.keySet().retainAll(links.keySet());
    Map<TableName, List<ChildLink>> byParent = new HashMap<>();
    for (FollowedMySqlTable child : followed) {
      for (ChildLink link : links.getOrDefault(child, List.of())) {
        byParent
            .computeIfAbsent(names.folded(link.key().parent()), unused -> new ArrayList<>())
            .add(link);
      }
    }
    for (FollowedMySqlTable table : followed) {
      // After some DDL the foreign keys are unknown for a moment. That is not reported, because
      // they mostly turn out to be the same.
      if (table.definition().foreignKeys() != null) {
        report(
            table,
            describe(table, byParent.getOrDefault(names.folded(table.name()), List.of())),
            listener);
      }
    }
  }

  private void report(
      FollowedMySqlTable table, CascadingForeignKeys keys, ChangeListener listener) {
    ReportedKeys last = reported.get(table);
    if (last != null
        && last.definition().equals(table.definition())
        && last.keys().columns().containsAll(keys.columns())) {
      // At most a child has left. With other columns, the listener would have to read the target
      // again.
      return;
    }
    if (!keys.equals(reportedKeys(table))) {
      listener.foreignKeys(table.index(), keys);
    }
    reported.put(table, new ReportedKeys(table.definition(), keys));
  }

  private CascadingForeignKeys reportedKeys(FollowedMySqlTable table) {
    ReportedKeys last = reported.get(table);
    return last == null ? CascadingForeignKeys.NONE : last.keys();
  }

  Optional<ChildLink> link(FollowedMySqlTable table, String name) {
    return links.getOrDefault(table, List.of()).stream()
        .filter(link -> link.key().name().equals(name))
        .findFirst();
  }

  /**
   * Returns the link's parent, if it is followed and its target has every row that it had before
   * this transaction.
   */
  Optional<FollowedMySqlTable> parentWithAllRows(ChildLink link) {
    return followed.stream()
        .filter(table -> names.same(table.name(), link.key().parent()))
        .filter(
            table -> table.needsTransaction() && table.definition().selection().filter() == null)
        .filter(table -> table == link.table() || table.whole())
        .findFirst();
  }

  /**
   * Returns the positions of the link's referenced columns among the parent's {@link
   * CascadingForeignKeys#columns}, or empty if one is missing.
   */
  Optional<List<Integer>> referencedFields(FollowedMySqlTable parent, ChildLink link) {
    List<Integer> ids = reportedKeys(parent).columns().stream().map(Column::id).toList();
    List<Integer> fields =
        referenced(parent, link).stream().map(column -> ids.indexOf(column.id())).toList();
    return fields.size() == link.columns().size() && !fields.contains(-1)
        ? Optional.of(fields)
        : Optional.empty();
  }

  /**
   * Returns those of the parent's referenced columns that are decoded in the same way as the link's
   * own columns.
   */
  private static List<MySqlColumnDefinition> referenced(FollowedMySqlTable parent, ChildLink link) {
    List<MySqlColumnDefinition> all = parent.definition().columns();
    List<MySqlColumnDefinition> found = new ArrayList<>();
    for (int part = 0; part < link.columns().size(); part++) {
      int position = link.key().parentColumns().get(part);
      if (position >= 0
          && position < all.size()
          && all.get(position).use() == MySqlColumnDefinition.ColumnUse.VALUE
          && areAlike(all.get(position).type(), link.columns().get(part).type())) {
        found.add(all.get(position));
      }
    }
    return found;
  }

  /** Compares two types for the reason that {@link TableMapEvent#canBeReferenced} gives. */
  private static boolean areAlike(MySqlColumnType one, MySqlColumnType other) {
    return one.readsLike(other)
        && one.name().equals(other.name())
        && (one.collated() || one.octets() == other.octets());
  }

  private static List<ChildLink> linksOf(FollowedMySqlTable table) {
    MySqlTableDefinition definition = table.definition();
    List<MySqlForeignKey> all =
        definition.foreignKeys() == null ? List.of() : definition.foreignKeys();
    List<ChildLink> links = new ArrayList<>();
    for (MySqlForeignKey key : all) {
      // If two foreign keys share a column, the result depends on the order in which the server
      // applies them.
      boolean alone =
          all.stream()
              .allMatch(
                  other ->
                      other.equals(key) || Collections.disjoint(other.columns(), key.columns()));
      key.comparableColumns(definition)
          .ifPresent(
              columns -> {
                boolean feeds =
                    columns.stream()
                        .anyMatch(
                            column ->
                                definition.selection().filtersOn(column)
                                    || GeneratedColumnInputs.feedsNeededColumn(column, definition));
                links.add(new ChildLink(table, key, links.size(), columns, alone && !feeds));
              });
    }
    return links;
  }

  private CascadingForeignKeys describe(FollowedMySqlTable table, List<ChildLink> children) {
    List<ChildLink> own = links.getOrDefault(table, List.of());
    if (own.isEmpty()) {
      return CascadingForeignKeys.NONE;
    }
    MySqlTableDefinition definition = table.definition();
    Set<MySqlColumnDefinition> needed = new LinkedHashSet<>();
    definition.key().forEach(id -> needed.add(definition.column(id).orElseThrow()));
    own.forEach(link -> needed.addAll(link.columns()));
    children.forEach(link -> needed.addAll(referenced(table, link)));
    List<MySqlColumnDefinition> columns = List.copyOf(needed);
    return new CascadingForeignKeys(
        columns.stream()
            .map(column -> new Column(column.id(), column.name(), column.targetType()))
            .toList(),
        own.stream()
            .map(
                link ->
                    new CascadingForeignKeys.CascadingKey(
                        link.columns().stream().map(columns::indexOf).toList(),
                        link.columns().stream()
                            .map(column -> MySqlForeignKey.comparison(column).orElseThrow())
                            .toList(),
                        link.key().setsNull()))
            .toList());
  }
}
