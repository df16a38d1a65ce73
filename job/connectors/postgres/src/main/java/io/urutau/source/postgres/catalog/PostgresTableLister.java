package io.urutau.source.postgres.catalog;

import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.session.PostgresSession;
import java.util.List;
import java.util.function.Predicate;

/** Lists the tables of a database that could be mirrored, each with its primary key. */
public final class PostgresTableLister {
  /** A primary key with a float or an array in it is left out, even if a domain hides that type. */
  private static final String LIST =
      """
      SELECT nspname, relname, ARRAY(
        SELECT attname::text
        FROM pg_index, unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY AS part (number, place), pg_attribute
        WHERE indrelid = c.oid AND indisprimary AND indimmediate AND indisvalid
          AND attrelid = c.oid AND attnum = number
          AND NOT EXISTS (
            WITH RECURSIVE used (oid) AS (
              SELECT atttypid FROM pg_attribute
              WHERE attrelid = c.oid AND attnum = ANY (indkey[0:indnkeyatts - 1])
              UNION
              SELECT typbasetype FROM used JOIN pg_type USING (oid))
            SELECT FROM used JOIN pg_type USING (oid)
            WHERE oid IN ('float4'::regtype, 'float8'::regtype) OR typoutput = 'array_out'::regproc)
        ORDER BY place)
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND NOT relispartition
        AND nspname <> 'information_schema' AND NOT starts_with(nspname, 'pg_')
        AND NOT EXISTS (
          SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
      ORDER BY nspname, relname
      """;

  private final CatalogVersionProbe probe =
      new CatalogVersionProbe(
          List.of(
              "pg_class",
              "pg_index",
              "pg_namespace",
              "pg_attribute WHERE attnum > 0 AND attnotnull",
              "pg_depend WHERE deptype = 'e'"));

  private String listedVersion = "";
  private List<DiscoveredTable> listed = List.of();

  /** Reads the list again only if the catalog has changed since the last call. */
  public synchronized List<DiscoveredTable> tables(
      PostgresSession session, Predicate<String> namespaces) {
    String version = probe.read(session);
    if (!version.equals(listedVersion)) {
      listed =
          session.query(
              LIST,
              row ->
                  new DiscoveredTable(
                      new TableName(row.getString(1), row.getString(2)),
                      List.of((String[]) row.getArray(3).getArray())));
      listedVersion = version;
    }
    return listed.stream().filter(table -> namespaces.test(table.name().namespace())).toList();
  }
}
