package io.urutau.sink.iceberg;

import io.urutau.error.UrutauException;
import io.urutau.lake.OptimisticTableUpdater;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableName;
import io.urutau.sink.DeclarationUpdate;
import io.urutau.state.StoredDeclaration;
import io.urutau.storage.StateJson;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;

/** Stores a table's last 20 declarations, each in a numbered table property. */
final class DeclarationProperties {
  private static final Pattern NAME =
      Pattern.compile(Pattern.quote(ReservedNames.DECLARATION) + "\\d{9}");

  private DeclarationProperties() {}

  /**
   * Stores the declaration unless the latest one has the same settings. Returns the one that the
   * table had before.
   */
  static Optional<StoredDeclaration> replace(RefreshingTable table, StoredDeclaration next) {
    DeclarationUpdate update = new DeclarationUpdate(next);
    OptimisticTableUpdater.apply(
        table,
        IcebergCodes.REPLACED,
        metadata -> !update.isNeeded(latest(table.name(), metadata)),
        draft -> add(draft, next));
    return update.previous();
  }

  /**
   * Adds the declaration to a draft of a table that has none, which saves a new table a separate
   * commit.
   */
  static void addFirst(StagedTableOperations draft, StoredDeclaration first) {
    if (names(draft.current()).isEmpty()) {
      add(draft, first);
    }
  }

  private static void add(StagedTableOperations draft, StoredDeclaration next) {
    List<String> names = names(draft.current());
    long number =
        names.isEmpty()
            ? 1
            : Long.parseLong(names.get(0).substring(ReservedNames.DECLARATION.length())) + 1;
    String name = String.format(Locale.ROOT, "%s%09d", ReservedNames.DECLARATION, number);
    Set<String> oldest =
        names.stream().skip(DeclarationUpdate.HISTORY_SIZE - 1).collect(Collectors.toSet());
    draft.edit(
        table -> table.setProperties(Map.of(name, StateJson.write(next))).removeProperties(oldest));
  }

  /**
   * Returns the latest declaration. An unreadable one counts as none, because nothing depends on
   * it.
   */
  static Optional<StoredDeclaration> latest(TableName name, TableMetadata table) {
    try {
      return names(table).stream()
          .findFirst()
          .map(table.properties()::get)
          .map(json -> StateJson.read(json, StoredDeclaration.class, name.toString()));
    } catch (UrutauException unreadable) {
      return Optional.empty();
    }
  }

  /** Returns the names of the declarations' properties, newest first. */
  private static List<String> names(TableMetadata table) {
    return table.properties().keySet().stream()
        .filter(NAME.asMatchPredicate())
        .sorted(Comparator.reverseOrder())
        .toList();
  }
}
