package io.urutau.source.mysql;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.NamePattern;
import io.urutau.plan.PipelinePlan;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.spec.MySqlSettings;
import java.util.stream.Stream;

/**
 * Writes the script of {@code urutau check --sql}. It grants on whole databases, so that it covers
 * new tables and the parents of cascading foreign keys.
 */
record MySqlSetupScript(PipelinePlan plan, MySqlSettings settings) {
  private static final String HEADER =
      """
      -- Sets up MySQL for Urutau. Run it as an administrator. It may be run again.
      -- It changes no setting of the server: urutau check lists those that are wrong.
      -- It holds no password: MySQL makes one up for a new account, and prints it once.
      SET NAMES utf8mb4;
      SET SESSION sql_mode = '';
      """;

  /** In a GRANT, a database's name is a pattern as for LIKE, unless partial_revokes is on. */
  private static final String GRANT_BY_SERVER =
      """
      SET @statement = IF(@@global.partial_revokes,
        %s,
        %s);
      PREPARE statement FROM @statement;
      EXECUTE statement;
      """;

  String text() {
    StringBuilder script = new StringBuilder(HEADER);
    if (plan.entries()
        .flatMap(route -> route.input().enrichments().stream())
        .anyMatch(join -> join.database() == null)) {
      script.append("-- Also grant SELECT on the tables that the queries under enrich read.\n");
    }
    addReader(script, settings.uri());
    if (plan.entries().anyMatch(route -> !route.polled())) {
      script.append(
          "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %s;\n"
              .formatted(account(settings.uri())));
    }
    DatabaseUri copier = settings.snapshotUri();
    if (copier != null && !copier.user().equals(settings.uri().user())) {
      addReader(script, copier);
      script.append("GRANT REPLICATION CLIENT ON *.* TO %s;\n".formatted(account(copier)));
    }
    return script.toString();
  }

  private void addReader(StringBuilder script, DatabaseUri login) {
    script.append(
        "\nCREATE USER IF NOT EXISTS %s IDENTIFIED %s;\n"
            .formatted(
                account(login),
                login.usesAwsIam()
                    ? "WITH AWSAuthenticationPlugin AS 'RDS' REQUIRE SSL"
                    : "BY RANDOM PASSWORD"));
    Stream.concat(
            plan.routes().stream().map(route -> NamePattern.exactly(route.source().namespace())),
            plan.wildcards().entries().stream().map(entry -> entry.pattern().namespace()))
        .distinct()
        .forEach(databases -> script.append(grantOn(databases, login)));
  }

  private String grantOn(NamePattern databases, DatabaseUri login) {
    String asPattern = grant(databases.toLike(), login);
    if (databases.wild()) {
      return "-- If partial_revokes is on, this matches nothing: grant the same on each database instead.\n"
          + asPattern
          + ";\n";
    }
    String asName = grant(databases.text(), login);
    return asName.equals(asPattern)
        ? asName + ";\n"
        : GRANT_BY_SERVER.formatted(MySqlSession.literal(asName), MySqlSession.literal(asPattern));
  }

  private String grant(String database, DatabaseUri login) {
    boolean locks =
        plan.entries().anyMatch(route -> route.delivery().consistentCopy())
            || plan.wildcards().entries().stream().anyMatch(entry -> entry.keyless() != null);
    return "GRANT SELECT%s ON %s.* TO %s"
        .formatted(locks ? ", LOCK TABLES" : "", MySqlSession.quote(database), account(login));
  }

  private static String account(DatabaseUri login) {
    return MySqlSession.quote(login.user()) + "@`%`";
  }
}
