package io.urutau.source.postgres.catalog;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Checks that a publication has covered a table without interruption, since any gap loses changes.
 *
 * <p>A publication can cover a table by name, by schema, through a partitioned parent, or as one of
 * all tables. For each of these ways, the catalog query gives a token that is built from
 * transaction ids and so changes with any relevant DDL. This class compares stored tokens with
 * current ones.
 */
public final class PublicationMembershipCheck {
  static final int FIRST_WITH_SCHEMAS = 15;

  /**
   * The most updates of pg_publication that still count as only a change of owner. Switching an
   * option off and on again, in addition to changing the owner, takes three.
   */
  private static final int MAX_UPDATES_FOR_NEW_OWNER = 2;

  private static final String TOKENS =
      """
      ARRAY(
        WITH RECURSIVE parents (oid, path) AS (
          SELECT c.oid, ''::text
          UNION ALL
          SELECT inhparent, path || '+' || link.xmin::text
          FROM parents JOIN pg_inherits link ON inhrelid = parents.oid WHERE c.relispartition)
        SELECT concat_ws('/',
          concat_ws('.', p.oid, p.xmin, way),
          concat(p.pubinsert, p.pubupdate, p.pubdelete, p.pubtruncate, p.pubviaroot,
            nullif(to_jsonb(p) ->> 'pubgencols', 'n'), route),
          concat_ws('.', p.pubowner, (
            SELECT max(xmin::text) FROM pg_shdepend
            WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
              AND classid = p.tableoid AND objid = p.oid AND deptype = 'o')),
          %s)
        FROM pg_publication p, LATERAL (
          SELECT 0::oid, (SELECT max(path) FROM parents WHERE p.pubviaroot) WHERE p.puballtables
          UNION ALL
          SELECT listed.oid, path FROM parents
          JOIN pg_publication_rel listed ON prrelid = parents.oid AND prpubid = p.oid
          %s) AS ways (way, route)
        WHERE p.pubname = ? ORDER BY way)
      """;

  /**
   * The tokens for coverage by schema. They include the pg_depend row that ties a table to its
   * schema, because SET SCHEMA updates that row.
   */
  private static final String BY_SCHEMA =
      """
      UNION ALL
      SELECT listed.oid, concat(
        (array_agg(concat(path, '@', tie.xmin) ORDER BY length(path)))[1],
        '#', CASE WHEN p.pubviaroot THEN count(*) END)
      FROM parents JOIN pg_class holder ON holder.oid = parents.oid
      JOIN pg_publication_namespace listed ON pnnspid = holder.relnamespace AND pnpubid = p.oid
      LEFT JOIN pg_depend tie ON tie.classid = 'pg_class'::regclass AND tie.objid = holder.oid
        AND tie.objsubid = 0 AND tie.refclassid = 'pg_namespace'::regclass
      GROUP BY listed.oid
      """;

  /**
   * The parts of a token.
   *
   * @param version the last transaction that altered the publication itself
   * @param way the oid of the catalog row that lists the table or its schema; 0 for all tables
   * @param route the publication's options, and the transactions that attached the table to its
   *     parents or moved it into its schema
   * @param owner the publication's owner, and the transaction that made that role the owner
   * @param updates how often any publication of the database was altered, according to the
   *     statistics
   */
  private record MembershipToken(
      String publication, String version, String way, String route, String owner, String updates) {
    static MembershipToken parse(String text) {
      String[] parts = (text + "///").split("/", -1);
      String[] ids = (parts[0] + "..").split("\\.", -1);
      return new MembershipToken(ids[0], ids[1], ids[2], parts[1], parts[2], parts[3]);
    }

    boolean continuesAs(MembershipToken now) {
      if (!publication.equals(now.publication) || !way.equals(now.way)) {
        return false;
      }
      if (route.isEmpty()) {
        // Urutau 0.1.0 stored only the first three parts.
        return version.equals(now.version);
      }
      return route.equals(now.route) && (version.equals(now.version) || onlyChangedOwner(now));
    }

    private boolean onlyChangedOwner(MembershipToken now) {
      return !owner.equals(now.owner)
          && IntStream.rangeClosed(0, MAX_UPDATES_FOR_NEW_OWNER)
              .mapToObj(since -> Long.toString(Long.parseLong(now.updates) - since))
              .anyMatch(updates::equals);
    }
  }

  private PublicationMembershipCheck() {}

  /**
   * Returns the SQL expression that gives the tokens for the pg_class row {@code c}. Its only
   * parameter is the name of the publication.
   */
  static String sql(int majorVersion) {
    return TOKENS.formatted(
        updatesSql(majorVersion), majorVersion >= FIRST_WITH_SCHEMAS ? BY_SCHEMA : "");
  }

  /** Returns the SQL expression for how often any publication of the database was altered. */
  static String updatesSql(int majorVersion) {
    // On Postgres 14, reading the statistics waits for a file.
    return majorVersion >= FIRST_WITH_SCHEMAS
        ? "pg_stat_get_tuples_updated('pg_publication'::regclass)"
        : "0";
  }

  /** Whether the publication covered the table all the time between two reads of its tokens. */
  public static boolean isUninterrupted(List<String> before, List<String> now) {
    return before.size() == now.size()
        && IntStream.range(0, now.size())
            .allMatch(
                at ->
                    MembershipToken.parse(before.get(at))
                        .continuesAs(MembershipToken.parse(now.get(at))));
  }
}
