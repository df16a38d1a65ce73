package io.urutau.source.postgres.catalog;

import io.urutau.source.postgres.session.PostgresSession;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Tells cheaply whether some system catalogs have changed. While no transaction ends on the server,
 * the cost does not depend on their size. Only one thread at a time may use it.
 */
final class CatalogVersionProbe {
  /**
   * An SQL expression that changes whenever a transaction has ended. A standby's snapshot does not
   * list the open transactions, so its replay position counts too.
   */
  static final String ACTIVITY = "concat(pg_current_snapshot(), ' ', pg_last_wal_replay_lsn())";

  private final String query;
  private String activity = "";
  private String version = "";

  /** Each catalog is a name, which a WHERE clause may follow. */
  CatalogVersionProbe(List<String> catalogs) {
    query = "SELECT " + versionOf(catalogs);
  }

  /** Returns an SQL expression that changes when one of these rows is added, updated or removed. */
  static String versionOf(List<String> catalogs) {
    return catalogs.stream()
        .map("(SELECT sum(hashtext(xmin::text)) FROM %s)"::formatted)
        .collect(Collectors.joining(", ' ', ", "concat(", ")"));
  }

  /** Returns the catalogs that describe publications, apart from their lists of tables. */
  static List<String> publicationCatalogs(PostgresSession session) {
    return session.majorVersion() >= PublicationMembershipCheck.FIRST_WITH_SCHEMAS
        ? List.of("pg_publication", "pg_publication_namespace")
        : List.of("pg_publication");
  }

  /** Returns a text that differs from an earlier one if the catalogs have changed in between. */
  String read(PostgresSession session) {
    String now = session.text("SELECT " + ACTIVITY);
    if (!now.equals(activity)) {
      version = session.text(query);
      activity = now;
    }
    return version;
  }
}
