package io.urutau.source.postgres.catalog;

import io.urutau.plan.TableName;
import io.urutau.source.postgres.session.PostgresQuoting;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.spec.PostgresSettings;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The Postgres publication that makes the server send the changes of the pipeline's tables. Either
 * Urutau manages it, or an administrator does.
 */
public sealed interface PostgresPublication permits ManagedPublication, AdministratorPublication {
  /** One of the pipeline's tables, with the check of its replica identity. */
  record TableToPublish(CatalogTable table, ReplicaIdentityCheck identity) {}

  static PostgresPublication of(PostgresSettings settings, @Nullable String pipeline) {
    return settings.publication() == null
        ? new ManagedPublication(settings.slotName() + "_pub", pipeline)
        : new AdministratorPublication(settings.publication());
  }

  String name();

  /** Fails if the publication, and therefore the slot, is known to belong to another pipeline. */
  default void checkOwner(PostgresSession session) {}

  /** Fails if the publication as a whole cannot be used. This changes nothing. */
  void check(PostgresSession session, List<TableToPublish> tables);

  /**
   * Returns a check that fails if the publication cannot deliver every change of a table. It
   * changes nothing, and needs no query for a usual table.
   */
  Consumer<TableToPublish> tableCheck(PostgresSession session);

  /**
   * Returns the statements that create the publication or correct its options, if any are needed.
   */
  default List<String> preparation(PostgresSession session) {
    return List.of();
  }

  /** Returns those of the tables that we must add to it, after the {@link #preparation}. */
  default List<CatalogTable> additions(PostgresSession session, List<TableToPublish> tables) {
    return List.of();
  }

  /** Returns the tables that we must take out of it, by oid, so that only these stay. */
  default Map<Long, TableName> removals(PostgresSession session, Set<TableName> kept) {
    return Map.of();
  }

  /** Returns the statement that adds these tables. */
  default String add(Collection<TableName> tables) {
    return alter("ADD", tables);
  }

  /** Returns the statement that takes these tables out. */
  default String drop(Collection<TableName> tables) {
    return alter("DROP", tables);
  }

  private String alter(String action, Collection<TableName> tables) {
    return "ALTER PUBLICATION %s %s TABLE %s"
        .formatted(
            PostgresQuoting.quote(name()),
            action,
            tables.stream()
                .map(table -> "ONLY " + PostgresQuoting.quote(table))
                .collect(Collectors.joining(", ")));
  }

  /** Drops the publication if it is ours, and returns a line that tells the user what was done. */
  String release(PostgresSession session);
}
