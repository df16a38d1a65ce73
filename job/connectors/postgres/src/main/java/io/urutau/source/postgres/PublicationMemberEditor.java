package io.urutau.source.postgres;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.session.NonBlockingTableLock;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Adds tables to the pipeline's own publication and takes them out, while its log may be read. */
record PublicationMemberEditor(PostgresSession session, PostgresPublication publication) {
  private static final Log LOG = Log.of(PublicationMemberEditor.class);

  /** A statement locks each of its tables, and the server has room for only so many locks. */
  private static final int TABLES_PER_STATEMENT = 200;

  /** For each major version, the first release that {@link #keepsStaleCache} is false for. */
  private static final Map<Integer, Integer> FIRST_FIXED =
      Map.of(14, 140018, 15, 150013, 16, 160009, 17, 170005);

  /**
   * Whether a server of this {@code server_version_num} can lose changes after ADD TABLE. If a
   * transaction wrote to the table before that statement and commits after it, the sender remembers
   * the table as unpublished, and goes on leaving out its changes.
   */
  static boolean keepsStaleCache(int version) {
    return version < FIRST_FIXED.getOrDefault(version / 10_000, 0);
  }

  /** Adds the tables with few statements. It is safe only without the stale cache, or a slot. */
  void add(List<CatalogTable> tables) {
    for (List<TableName> batch : batches(tables.stream().map(CatalogTable::name).toList())) {
      session.execute(publication.add(batch));
    }
  }

  /** Adds a table unless an open transaction has written to it, and returns whether it did. */
  boolean tryAddWithoutWriters(CatalogTable table) {
    return new NonBlockingTableLock(session, table.oid(), table.name())
        .tryWithoutWriters(publication.add(List.of(table.name())));
  }

  /** Takes the tables out, except those that are locked or were dropped just now. */
  void dropWhereFree(Collection<TableName> tables) {
    for (List<TableName> batch : batches(List.copyOf(tables))) {
      if (!tryDrop(batch) && batch.size() > 1) {
        batch.forEach(table -> tryDrop(List.of(table)));
      }
    }
  }

  /** Takes the tables out, and fails if one is locked. */
  void drop(Collection<TableName> tables) {
    batches(List.copyOf(tables)).forEach(batch -> session.execute(publication.drop(batch)));
  }

  private boolean tryDrop(List<TableName> tables) {
    try {
      drop(tables);
      return true;
    } catch (UrutauException e) {
      if (!PostgresCodes.concernsOnlyItsTable(e)) {
        throw e;
      }
      LOG.debug("A table stays in the publication for now", e);
      return false;
    }
  }

  private static List<List<TableName>> batches(List<TableName> tables) {
    List<List<TableName>> batches = new ArrayList<>();
    for (int from = 0; from < tables.size(); from += TABLES_PER_STATEMENT) {
      batches.add(tables.subList(from, Math.min(tables.size(), from + TABLES_PER_STATEMENT)));
    }
    return batches;
  }
}
