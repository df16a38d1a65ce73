package io.urutau.source.postgres.catalog;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads tables from the Postgres catalog. One query describes them all, and locks none of them. */
public final class CatalogTableReader {
  // How createdAsPartition works: ATTACH PARTITION updates the catalog row of every user column, in
  // the same command that writes pg_inherits. So if that transaction wrote a column's row in an
  // earlier command, the table was created as a partition. Only rows without an xmax can be
  // compared, because setting xmax overwrites cmin.
  private static final String DESCRIBE =
      """
      SELECT json_build_object(
        'oid', c.oid::int8,
        'name', json_build_object('namespace', n.nspname, 'name', c.relname),
        'kind', c.relkind,
        'schemaUsable', has_schema_privilege(n.oid, 'USAGE'),
        'readable', has_table_privilege(c.oid, 'SELECT'),
        'rowSecurity', row_security_active(c.oid),
        'attributes', ARRAY(
          SELECT json_build_object(
            'number', attnum, 'name', attname, 'type', atttypid::int8, 'modifier', atttypmod,
            'generated', attgenerated, 'notNull', attnotnull, 'version', a.xmin::text,
            'typeName', format_type(atttypid, atttypmod),
            'collation', CASE attcollation WHEN 0 THEN '' ELSE attcollation::regcollation::text END,
            'deterministic', NOT EXISTS (
              SELECT FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic),
            'toastable', attlen = -1, 'hasDefault', atthasdef OR attidentity <> '',
            'expressionOid', coalesce(d.oid::int8, 0),
            'inputs', ARRAY(
              SELECT DISTINCT used[1]::int
              FROM regexp_matches(d.adbin::text, ':varattno (-{0,1}[0-9]+)', 'g') AS used ORDER BY 1),
            'searchVersion', CASE WHEN attgenerated = 'v' AND d.adbin::text ~ 'type (3734|3769) ' THEN md5(ARRAY(
              SELECT xmin::text FROM pg_ts_config_map UNION ALL SELECT xmin::text FROM pg_ts_dict
              ORDER BY 1)::text) ELSE '' END)
          FROM pg_attribute a
          LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum AND attgenerated <> ''
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          ORDER BY attnum),
        'dropped', (
          SELECT coalesce(json_object_agg(attnum, xmin::text), '{}')
          FROM pg_attribute WHERE attrelid = c.oid AND attisdropped),
        'lastNumber', c.relnatts,
        'logsGenerated', current_setting('server_version_num')::int >= 180000,
        'listed', EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = c.oid),
        'primaryKey', ARRAY(SELECT unnest(pk.conkey) FROM pg_constraint pk
          WHERE pk.conrelid = c.oid AND pk.contype = 'p' AND NOT pk.condeferrable),
        'uniqueKeys', ARRAY(
          SELECT to_json(ARRAY(
            SELECT attname FROM pg_attribute
            WHERE attrelid = c.oid AND attnum = ANY (indkey[0:indnkeyatts - 1]) ORDER BY attnum))
          FROM pg_index
          WHERE indrelid = c.oid AND indisunique AND indimmediate AND indisvalid
            AND indpred IS NULL AND indexprs IS NULL
          ORDER BY indisprimary DESC, indexrelid),
        'partitionTree', ARRAY(
          WITH RECURSIVE below (oid) AS (
            SELECT c.oid UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = below.oid)
          SELECT json_build_object(
            'oid', m.oid::int8,
            'name', json_build_object(
              'namespace', (SELECT nspname FROM pg_namespace WHERE oid = m.relnamespace),
              'name', m.relname),
            'kind', m.relkind,
            'logged', m.relpersistence = 'p',
            'owned', pg_has_role(m.relowner, 'USAGE'),
            'file', m.relfilenode::int8,
            'version', m.xmin::text,
            'command', m.cmin::text::int8,
            'creator', (SELECT xmin::text FROM pg_attribute WHERE attrelid = m.oid AND attnum = -1),
            'parent', coalesce(link.inhparent::int8, 0),
            'attachment', CASE WHEN NOT link.inhdetachpending THEN link.xmin::text ELSE '' END,
            'attacher', coalesce(link.xmin::text::int8::bit(32)::int, 0),
            'attachCommand', coalesce(link.cmin::text::int8, 0),
            'oldValues', (
              SELECT coalesce(json_object_agg(attname, array_to_string(attmissingval, '')), '{}')
              FROM pg_attribute WHERE attrelid = m.oid AND atthasmissing AND NOT attisdropped),
            'restricted', EXISTS (
              SELECT FROM pg_publication_rel r WHERE prrelid = m.oid
                AND coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL),
            'fullIdentity', m.relreplident = 'f',
            'identity', ARRAY(
              SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid
              WHERE indrelid = m.oid AND indimmediate AND indisvalid
                AND attnum = ANY (indkey[0:indnkeyatts - 1])
                AND CASE m.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END),
            'createdAsPartition', m.relispartition AND EXISTS (
              SELECT FROM pg_attribute own
              WHERE own.attrelid = m.oid AND own.attnum > 0 AND NOT own.attisdropped
                AND own.xmin = link.xmin AND own.xmax = '0' AND link.xmax = '0'
                AND own.cmin::text::int8 < link.cmin::text::int8))
          FROM pg_class m
          LEFT JOIN LATERAL (
            SELECT inhparent, inhdetachpending, xmin, xmax, cmin FROM pg_inherits
            WHERE inhrelid = m.oid AND m.oid <> c.oid LIMIT 1) AS link ON true
          WHERE m.oid = ANY (ARRAY(TABLE below)) ORDER BY m.oid <> c.oid, m.oid),
        'ancestors', lineage.oids[2:]::int8[],
        'memberships', %s,
        'types', ARRAY(
          SELECT json_build_object(
            'oid', oid::int8, 'name', typname, 'category', typcategory,
            'base', typbasetype::int8, 'baseModifier', typtypmod,
            'element', CASE WHEN typoutput = 'array_out'::regproc THEN typelem::int8 ELSE 0 END,
            'delimiter', typdelim,
            'operators', coalesce((
              SELECT oprnamespace::regnamespace::text FROM pg_operator
              WHERE oprname = '=' AND oprleft = t.oid AND oprright = t.oid
                AND oprnamespace = t.typnamespace), 'pg_catalog'),
            'parts', (ARRAY[typbasetype, typelem] || ARRAY(
              SELECT rngsubtype FROM pg_range
              WHERE t.typtype IN ('r', 'm') AND t.oid IN (rngtypid, rngmultitypid)
              UNION ALL
              SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0))::int8[],
            'printedForms', (
              SELECT coalesce(json_object_agg(part, spelling), '{}') FROM (
                SELECT 'label ' || oid, enumlabel::text FROM pg_enum WHERE enumtypid = t.oid
                UNION ALL
                SELECT 'fields ' || t.oid, ARRAY(
                  SELECT attnum FROM pg_attribute
                  WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)::text
                WHERE typrelid <> 0) AS parts (part, spelling)),
            'versions', (
              SELECT coalesce(json_object_agg(part, version), '{}') FROM (
                SELECT 'label ' || oid, xmin::text FROM pg_enum WHERE enumtypid = t.oid
                UNION ALL
                SELECT 'fields ' || t.oid, relnatts::text FROM pg_class WHERE oid = typrelid
              ) AS parts (part, version)))
          FROM pg_type t WHERE oid = ANY (used.oids)),
        'moneyScale', scale(0::money::numeric),
        'nextTransaction', pg_snapshot_xmax(pg_current_snapshot())::text::int8,
        'openTransactions', ARRAY(SELECT pg_snapshot_xip(pg_current_snapshot())::text::int8),
        'horizon', pg_snapshot_xmin(pg_current_snapshot())::text::int8)
      FROM pg_class c
      JOIN pg_namespace n ON n.oid = c.relnamespace,
      LATERAL (
        WITH RECURSIVE above (oid) AS (
          SELECT c.oid
          UNION ALL
          SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = above.oid
          WHERE c.relispartition)
        SELECT array_agg(oid) AS oids FROM above) AS lineage,
      LATERAL (
        WITH RECURSIVE reached (oid) AS (
          SELECT unnest(?::int8[]::oid[] || ARRAY(
            SELECT atttypid FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0))
          UNION
          SELECT unnest(ARRAY(
            SELECT unnest(ARRAY[t.typbasetype, t.typelem] || ARRAY(
              SELECT rngsubtype FROM pg_range
              WHERE t.typtype IN ('r', 'm') AND t.oid IN (rngtypid, rngmultitypid)
              UNION ALL
              SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0))
            FROM pg_type t WHERE t.oid = reached.oid))
          FROM reached)
        SELECT array_agg(oid) AS oids FROM reached) AS used
      WHERE c.oid = ANY (?::int8[]::oid[])
      """;

  private static final String COLUMN_VERSIONS =
      """
      SELECT attnum, a.xmin::text
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0
      WHERE c.oid = ?::int8::oid AND nspname = ?::name AND relname = ?::name
      """;

  private static final String FIND =
      """
      SELECT c.oid::int8, nspname, relname
      FROM unnest(?::text[], ?::text[]) AS wanted (namespace, name), LATERAL (
        SELECT c.oid, nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = wanted.namespace AND relname = wanted.name AND relkind NOT IN ('i', 'I')
        LIMIT 1) AS c
      """;

  private static final String FIND_SIMILAR =
      """
      SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE lower(relname) = lower(?::text COLLATE "C") AND relkind NOT IN ('i', 'I')
      """;

  private final PostgresSession session;
  private final String publication;
  private final String describe;

  public CatalogTableReader(PostgresSession session, String publication) {
    this.session = session;
    this.publication = publication;
    this.describe = DESCRIBE.formatted(PublicationMembershipCheck.sql(session.majorVersion()));
  }

  /** Returns a partition's bounds as an SQL condition, or {@code true} for any other table. */
  public static String boundsOf(PostgresSession session, long leaf) {
    return session.text(
        "SELECT coalesce(pg_get_partition_constraintdef(?::int8::oid), 'true')", leaf);
  }

  /** Reads those of the tables that still exist. */
  public Map<Long, CatalogTable> byOid(Collection<Long> oids) {
    return byOid(oids, new long[0]);
  }

  /**
   * Like {@link #byOid(Collection)}, but also describes these types, which the log may mention
   * although no column has them any more.
   */
  public Map<Long, CatalogTable> byOid(Collection<Long> oids, long[] types) {
    long[] wanted = oids.stream().mapToLong(Long::longValue).toArray();
    return session
        .query(
            describe,
            row -> CatalogJsonReader.read(row.getString(1), CatalogTable.class),
            publication,
            types,
            wanted)
        .stream()
        .collect(Collectors.toMap(CatalogTable::oid, table -> table));
  }

  public Optional<CatalogTable> byOid(long oid) {
    return Optional.ofNullable(byOid(List.of(oid)).get(oid));
  }

  /**
   * Whether the table still has the same name and columns. This is cheaper than a full read,
   * because it skips the partitions.
   */
  public boolean hasSameColumns(CatalogTable table) {
    Map<Integer, String> versions = new HashMap<>(table.dropped());
    table.attributes().forEach(column -> versions.put(column.number(), column.version()));
    return versions
        .entrySet()
        .equals(
            Set.copyOf(
                session.query(
                    COLUMN_VERSIONS,
                    row -> Map.entry(row.getInt(1), row.getString(2)),
                    table.oid(),
                    table.name().namespace(),
                    table.name().name())));
  }

  /** Finds the oids of those of the tables that exist. */
  public Map<TableName, Long> oidsOf(Collection<TableName> names) {
    return session
        .query(
            FIND,
            row -> Map.entry(new TableName(row.getString(2), row.getString(3)), row.getLong(1)),
            names.stream().map(TableName::namespace).toArray(String[]::new),
            names.stream().map(TableName::name).toArray(String[]::new))
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (one, same) -> one));
  }

  /** Reads those of the tables that exist. */
  public Map<TableName, CatalogTable> existing(Collection<TableName> names) {
    return byOid(oidsOf(names).values()).values().stream()
        .collect(Collectors.toMap(CatalogTable::name, table -> table));
  }

  /** The error for a missing table. It points to one that differs only in case or schema. */
  public UrutauException missing(TableName name) {
    List<TableName> similar =
        session.query(
            FIND_SIMILAR, row -> new TableName(row.getString(1), row.getString(2)), name.name());
    return PostgresTableCodes.NO_TABLE.error(
        name, session.text("SELECT current_database()"), hint(name, similar));
  }

  /** Reads the tables in the given order, and fails if one does not exist. */
  public List<CatalogTable> byName(List<TableName> names) {
    Map<TableName, CatalogTable> found = existing(names);
    return names.stream()
        .map(name -> Optional.ofNullable(found.get(name)).orElseThrow(() -> missing(name)))
        .toList();
  }

  private static String hint(TableName missing, Collection<TableName> existing) {
    return existing.stream()
        .filter(other -> other.name().equalsIgnoreCase(missing.name()))
        .map(other -> ", but " + other + " does (names are case-sensitive)")
        .sorted()
        .findFirst()
        .orElse("");
  }
}
