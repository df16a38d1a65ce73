package io.urutau.source.postgres.catalog;

import io.urutau.source.postgres.session.PostgresSession;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives what {@link CatalogTableReader#byOid} would, but describes only the tables that may have
 * changed since the last call. Role memberships are not watched, so a table's grants may be old.
 *
 * <p>If no transaction has ended on the server, that takes one small query, however many tables
 * there are. Otherwise the versions of each table's catalog rows are compared.
 */
public final class CatalogTableCache {
  /** What any table's description may depend on. */
  private static final List<String> SHARED_CATALOGS =
      List.of(
          "pg_enum",
          "pg_type WHERE typtype <> 'c' AND typcategory <> 'A'",
          "pg_collation WHERE oid >= 16384",
          "pg_operator WHERE oid >= 16384");

  /** A table in a partition tree gets no version, because it depends on other tables. */
  private static final String VERSIONS =
      """
      SELECT c.oid::int8, concat_ws(' ', c.xmin,
        (SELECT nspname FROM pg_namespace WHERE oid = relnamespace),
        ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
        ARRAY(SELECT xmin FROM pg_index WHERE indrelid = c.oid),
        ARRAY(SELECT oid FROM pg_publication_rel WHERE prrelid = c.oid))
      FROM pg_class c
      WHERE c.oid = ANY (?::int8[]::oid[]) AND relkind = 'r' AND NOT relispartition AND NOT relhassubclass
      """;

  /**
   * The state of the server at one moment.
   *
   * @param updates how often publications were altered. That is a statistic, so it can change
   *     without a transaction
   */
  private record ServerMoment(String updates, long next, List<Long> open, long horizon) {}

  private final PostgresSession session;
  private final CatalogTableReader reader;
  private final String momentQuery;
  private final String sharedQuery;
  private final Map<Long, CatalogTable> tables = new HashMap<>();
  private final Map<Long, String> versions = new HashMap<>();
  private @Nullable ServerMoment lastMoment;

  /** The session must be on a primary. */
  public CatalogTableCache(PostgresSession session, CatalogTableReader reader) {
    this.session = session;
    this.reader = reader;
    momentQuery =
        """
        SELECT %s, pg_snapshot_xmax(now)::text::int8, ARRAY(SELECT pg_snapshot_xip(now)::text::int8),
          pg_snapshot_xmin(now)::text::int8
        FROM pg_current_snapshot() AS now
        """
            .formatted(PublicationMembershipCheck.updatesSql(session.majorVersion()));
    List<String> shared = new ArrayList<>(SHARED_CATALOGS);
    shared.addAll(CatalogVersionProbe.publicationCatalogs(session));
    sharedQuery = "SELECT " + CatalogVersionProbe.versionOf(shared);
  }

  /** Returns those of the tables that still exist, each as a new object. */
  public Map<Long, CatalogTable> byOid(Set<Long> oids) {
    ServerMoment now =
        session
            .query(
                momentQuery,
                row ->
                    new ServerMoment(
                        row.getString(1),
                        row.getLong(2),
                        List.of((Long[]) row.getArray(3).getArray()),
                        row.getLong(4)))
            .get(0);
    tables.keySet().retainAll(oids);
    versions.keySet().retainAll(oids);
    Set<Long> doubtful = new HashSet<>(oids);
    if (now.equals(lastMoment)) {
      doubtful.removeAll(tables.keySet());
    }
    Map<Long, String> current = doubtful.isEmpty() ? Map.of() : readVersions(doubtful, now);
    doubtful.removeIf(oid -> isUnchanged(oid, current.get(oid)));
    // The versions were read after that moment, so an unchanged table was the same then.
    tables.replaceAll((oid, table) -> table.seenAt(now.next(), now.open(), now.horizon()));
    tables.keySet().removeAll(doubtful);
    if (!doubtful.isEmpty()) {
      tables.putAll(reader.byOid(doubtful));
    }
    versions.putAll(current);
    lastMoment = now;
    return Map.copyOf(tables);
  }

  private Map<Long, String> readVersions(Set<Long> oids, ServerMoment now) {
    String shared = " " + session.text(sharedQuery) + " " + now.updates();
    return session
        .query(
            VERSIONS,
            row -> Map.entry(row.getLong(1), row.getString(2) + shared),
            (Object) oids.stream().mapToLong(Long::longValue).toArray())
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Generated columns and composite types depend on catalog rows that no version covers. */
  private boolean isUnchanged(long oid, @Nullable String version) {
    CatalogTable table = tables.get(oid);
    return table != null
        && version != null
        && version.equals(versions.get(oid))
        && table.attributes().stream().allMatch(column -> column.generated().isEmpty())
        && table.types().stream().noneMatch(type -> type.category() == 'C');
  }
}
