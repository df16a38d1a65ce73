package io.urutau.source.mysql.log;

import io.urutau.row.Column;
import io.urutau.source.ChangeListener;
import io.urutau.source.ForeignKeys;
import io.urutau.source.mysql.ddl.GeneratedColumn;
import io.urutau.source.mysql.ddl.TableNames;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.ForeignKey;
import io.urutau.source.mysql.table.SqlType;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The followed tables' foreign keys whose cascades can be worked out, at the reader's place. */
final class ChildKeys {
  /**
   * One such foreign key.
   *
   * @param number its place in the table's {@link ForeignKeys#keys}
   * @param updatable whether changing its columns changes nothing else that the target depends on
   */
  record Link(
      Followed table,
      ForeignKey key,
      int number,
      List<ColumnDefinition> columns,
      boolean updatable) {}

  private final List<Followed> followed;
  private final TableNames names;
  private final CharacterSets charsets;
  private final Map<Followed, List<Link>> links = new HashMap<>();
  private final Map<Followed, ForeignKeys> told = new HashMap<>();
  private List<TableDefinition> definitions = List.of();

  ChildKeys(List<Followed> followed, TableNames names, CharacterSets charsets) {
    this.followed = followed;
    this.names = names;
    this.charsets = charsets;
  }

  CharacterSets charsets() {
    return charsets;
  }

  /** Reads the definitions again, and tells the listener of the foreign keys that changed. */
  void refresh(ChangeListener listener) {
    List<TableDefinition> now = followed.stream().map(Followed::definition).toList();
    if (now.equals(definitions)) {
      return;
    }
    definitions = now;
    followed.forEach(table -> links.put(table, linksOf(table)));
    for (Followed table : followed) {
      // Foreign keys that are unknown for a moment mostly turn out to be the same.
      if (table.definition().foreignKeys() != null) {
        ForeignKeys keys = describe(table);
        if (!keys.equals(told.getOrDefault(table, ForeignKeys.NONE))) {
          told.put(table, keys);
          listener.foreignKeys(table.index(), keys);
        }
      }
    }
  }

  Optional<Link> link(Followed table, String name) {
    return links.getOrDefault(table, List.of()).stream()
        .filter(link -> link.key().name().equals(name))
        .findFirst();
  }

  /** The link's parent, if its target has every row that it had before this transaction. */
  Optional<Followed> parentWithAllRows(Link link) {
    return followed.stream()
        .filter(table -> names.same(table.name(), link.key().parent()))
        .filter(table -> table.follows() && table.definition().choice().filter() == null)
        .filter(table -> table == link.table() || table.whole())
        .findFirst();
  }

  /** Where the parent's {@link ForeignKeys#columns} have those that the link references. */
  Optional<List<Integer>> referencedFields(Followed parent, Link link) {
    List<Integer> ids =
        told.getOrDefault(parent, ForeignKeys.NONE).columns().stream().map(Column::id).toList();
    List<Integer> fields =
        referenced(parent, link).stream().map(column -> ids.indexOf(column.id())).toList();
    return fields.size() == link.columns().size() && !fields.contains(-1)
        ? Optional.of(fields)
        : Optional.empty();
  }

  /** Those of the referenced columns that have the same fields as the link's own. */
  private static List<ColumnDefinition> referenced(Followed parent, Link link) {
    List<ColumnDefinition> all = parent.definition().columns();
    List<ColumnDefinition> found = new ArrayList<>();
    for (int part = 0; part < link.columns().size(); part++) {
      int position = link.key().parentColumns().get(part);
      if (position >= 0
          && position < all.size()
          && all.get(position).use() == ColumnDefinition.Use.VALUE
          && areAlike(all.get(position).type(), link.columns().get(part).type())) {
        found.add(all.get(position));
      }
    }
    return found;
  }

  /** See {@link TableMap#canBeReferenced}. */
  private static boolean areAlike(SqlType one, SqlType other) {
    return one.readsLike(other)
        && one.name().equals(other.name())
        && (one.collated() || one.octets() == other.octets());
  }

  private static List<Link> linksOf(Followed table) {
    TableDefinition definition = table.definition();
    List<ForeignKey> all = definition.foreignKeys() == null ? List.of() : definition.foreignKeys();
    List<Link> links = new ArrayList<>();
    for (ForeignKey key : all) {
      // What two foreign keys do to a shared column depends on the order that the server takes.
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
                                definition.choice().filtersOn(column)
                                    || GeneratedColumn.feedsNeededColumn(column, definition));
                links.add(new Link(table, key, links.size(), columns, alone && !feeds));
              });
    }
    return links;
  }

  private ForeignKeys describe(Followed table) {
    List<Link> own = links.getOrDefault(table, List.of());
    if (own.isEmpty()) {
      return ForeignKeys.NONE;
    }
    TableDefinition definition = table.definition();
    Set<ColumnDefinition> needed = new LinkedHashSet<>();
    definition.key().forEach(id -> needed.add(definition.column(id).orElseThrow()));
    own.forEach(link -> needed.addAll(link.columns()));
    followed.stream()
        .flatMap(child -> links.getOrDefault(child, List.of()).stream())
        .filter(link -> names.same(link.key().parent(), table.name()))
        .forEach(link -> needed.addAll(referenced(table, link)));
    List<ColumnDefinition> columns = List.copyOf(needed);
    return new ForeignKeys(
        columns.stream()
            .map(column -> new Column(column.id(), column.name(), column.inLake()))
            .toList(),
        own.stream()
            .map(
                link ->
                    new ForeignKeys.Key(
                        link.columns().stream().map(columns::indexOf).toList(),
                        link.columns().stream()
                            .map(column -> ForeignKey.comparison(column).orElseThrow())
                            .toList(),
                        link.key().setsNull()))
            .toList());
  }
}
