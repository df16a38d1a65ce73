package io.urutau.source.mysql.table;

import io.urutau.plan.TableName;
import io.urutau.source.mysql.table.ParentReferenceReader.ParentReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Follows a table's cascading foreign keys up through its parents and their parents, to find every
 * change that can reach the table without being logged.
 */
final class CascadePathFinder {
  private final ParentReferenceReader references;
  private final ColumnMetadataReader columns;
  private final Set<TableName> deletes = new LinkedHashSet<>();
  private final Map<TableName, Set<String>> updates = new LinkedHashMap<>();

  /** The tables whose changes cascade to a watched parent. */
  private final Set<TableName> upstreamTables = new HashSet<>();

  private CascadePathFinder(ParentReferenceReader references, ColumnMetadataReader columns) {
    this.references = references;
    this.columns = columns;
  }

  /**
   * Finds everything that cascades into the table. It walks up once from each of the table's own
   * foreign keys.
   */
  static IncomingCascades into(
      ParentReferenceReader references, ColumnMetadataReader columns, TableName table) {
    Map<String, List<ParentReference>> byName =
        references.of(table).stream()
            .collect(
                Collectors.groupingBy(
                    ParentReference::name, LinkedHashMap::new, Collectors.toList()));
    List<CascadePath> paths = new ArrayList<>();
    List<MySqlForeignKey> foreignKeys = new ArrayList<>();
    byName.forEach(
        (name, parts) -> {
          CascadePathFinder finder = new CascadePathFinder(references, columns);
          parts.forEach(part -> finder.watchCause(part, true, true));
          Stream.concat(finder.deletes.stream(), finder.updates.keySet().stream())
              .distinct()
              .forEach(parent -> paths.add(finder.cascade(name, parent)));
          finder.foreignKey(parts).ifPresent(foreignKeys::add);
        });
    return new IncomingCascades(List.copyOf(paths), List.copyOf(foreignKeys));
  }

  /**
   * Returns the foreign key that was walked. It is empty if the key changes no rows, or if the
   * account cannot see its parent.
   */
  private Optional<MySqlForeignKey> foreignKey(List<ParentReference> parts) {
    ParentReference first = parts.get(0);
    if (deletes.isEmpty() && updates.isEmpty()) {
      return Optional.empty();
    }
    Map<String, Integer> positions = columns.positions(first.parent());
    if (!parts.stream().map(ParentReference::parentColumn).allMatch(positions::containsKey)) {
      return Optional.empty();
    }
    return Optional.of(
        new MySqlForeignKey(
            first.name(),
            parts.stream().map(ParentReference::column).toList(),
            first.parent(),
            parts.stream().map(part -> positions.getOrDefault(part.parentColumn(), 0)).toList(),
            action(first.onDelete()),
            action(first.onUpdate()),
            upstreamTables.contains(first.parent())));
  }

  private static MySqlForeignKey.ReferentialAction action(String rule) {
    return switch (rule) {
      case "CASCADE" -> MySqlForeignKey.ReferentialAction.CASCADE;
      case "SET NULL" -> MySqlForeignKey.ReferentialAction.SET_NULL;
      default -> MySqlForeignKey.ReferentialAction.NONE;
    };
  }

  /**
   * Watches the parents that can change this table in a way that cascades further: by deleting its
   * rows if {@code deletesMatter}, or by changing a column that {@code matters}.
   */
  private void watchCauses(TableName table, boolean deletesMatter, Predicate<String> matters) {
    for (ParentReference reference : references.of(table)) {
      if (watchCause(reference, deletesMatter, matters.test(reference.column()))) {
        upstreamTables.add(reference.parent());
      }
    }
  }

  /** Watches the reference's parent if it can cause such a change, and returns whether it can. */
  private boolean watchCause(
      ParentReference reference, boolean deletesMatter, boolean columnMatters) {
    TableName parent = reference.parent();
    boolean followsUpdate = action(reference.onUpdate()) != MySqlForeignKey.ReferentialAction.NONE;
    boolean followsDelete =
        (deletesMatter && reference.onDelete().equals("CASCADE"))
            || (columnMatters && reference.onDelete().equals("SET NULL"));
    if (followsDelete && deletes.add(parent)) {
      watchCauses(parent, true, column -> false);
    }
    if (columnMatters
        && followsUpdate
        && updates
            .computeIfAbsent(parent, unused -> new TreeSet<>())
            .add(reference.parentColumn())) {
      watchCauses(parent, false, reference.parentColumn()::equals);
    }
    return followsDelete || (columnMatters && followsUpdate);
  }

  private CascadePath cascade(String via, TableName parent) {
    Map<String, Integer> positions = columns.positions(parent);
    Set<String> watched = updates.getOrDefault(parent, Set.of());
    List<Integer> onUpdate =
        positions.entrySet().stream()
            .filter(column -> watched.contains(column.getKey()))
            .map(Map.Entry::getValue)
            .sorted()
            .toList();
    boolean hidden = positions.isEmpty() || onUpdate.size() != watched.size();
    return new CascadePath(via, parent, deletes.contains(parent), onUpdate, hidden);
  }
}
