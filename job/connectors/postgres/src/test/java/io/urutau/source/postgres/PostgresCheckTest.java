package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static io.urutau.source.postgres.PostgresSourceHarness.sourceOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.urutau.error.ErrorCode;
import io.urutau.plan.TableRoute;
import io.urutau.source.Source;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicaIdentityCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each refusal names its cause and its fix, and leaves the database as it was. */
class PostgresCheckTest {
  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @Test
  void refusesTablesThatTheLogDoesNotCover() {
    database.execute(
        """
        CREATE TABLE "Orders" (id int);
        CREATE TABLE child () INHERITS ("Orders");
        CREATE VIEW v AS SELECT 1 AS id;
        CREATE UNLOGGED TABLE scratch (id int);
        CREATE TABLE bare ();
        CREATE TABLE p (id int) PARTITION BY LIST (id);
        CREATE TABLE p1 PARTITION OF p DEFAULT
        """);

    assertRefused(PostgresTableCodes.NO_TABLE, "but public.Orders does", route("orders"));
    assertRefused(PostgresTableCodes.UNFIT_TABLE, "public.child inherits", route("Orders"));
    assertRefused(PostgresTableCodes.UNFIT_TABLE, "a view", route("v"));
    assertRefused(PostgresTableCodes.UNFIT_TABLE, "SET LOGGED", route("scratch"));
    assertRefused(PostgresTableCodes.UNFIT_TABLE, "no columns", route("bare"));
    assertRefused(PostgresTableCodes.UNFIT_TABLE, "partition of public.p", route("p"), route("p1"));
    assertThat(sourceOf(database).catalog().check(List.of(route("child"), route("p1")))).hasSize(2);
  }

  @Test
  void refusesAKeyThatTheSourceDoesNotKeep() {
    database.execute(
        """
        CREATE TABLE t (
          "Id" int PRIMARY KEY, loose int UNIQUE, late int NOT NULL UNIQUE DEFERRABLE,
          partial int NOT NULL, f float8 NOT NULL UNIQUE, carried int NOT NULL);
        CREATE UNIQUE INDEX ON t (partial) WHERE partial > 0;
        CREATE UNIQUE INDEX ON t (loose) INCLUDE (carried)
        """);

    assertRefused(PostgresTableCodes.BAD_KEY, "write Id", route("t", "id"));
    assertRefused(PostgresTableCodes.BAD_KEY, "loose may be null", route("t", "loose"));
    assertRefused(PostgresTableCodes.BAD_KEY, "f is a float", route("t", "f"));
    for (String column : List.of("late", "partial", "carried")) {
      assertRefused(PostgresTableCodes.BAD_KEY, "use [Id]", route("t", column));
    }
    assertThat(sourceOf(database).catalog().check(List.of(route("t", "late", "Id"))).get(0).key())
        .containsExactly(2, 0);
  }

  @Test
  void namesEachMissingGrant() {
    String account = database.pipelineUser();
    TableRoute route = route("t", "id");
    database.executeAsAdmin(
        "CREATE TABLE t (id int PRIMARY KEY)",
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
        "REVOKE USAGE ON SCHEMA public FROM PUBLIC",
        "REVOKE CREATE ON DATABASE %1$s FROM %1$s_app".formatted(database.name()),
        "ALTER ROLE " + account + " NOREPLICATION");

    for (String grant :
        List.of(
            "ALTER ROLE \"%s\" REPLICATION",
            "GRANT USAGE ON SCHEMA \"public\" TO \"%s\"",
            "GRANT SELECT ON \"public\".\"t\" TO \"%s\"",
            "ALTER ROLE \"%s\" BYPASSRLS")) {
      assertRefused(
          grant.endsWith("REPLICATION")
              ? PostgresCodes.MISSING_GRANT
              : PostgresTableCodes.MISSING_TABLE_GRANT,
          grant.formatted(account),
          route);
      database.executeAsAdmin(grant.formatted(account));
    }
    assertRefused(PostgresTableCodes.NOT_OWNER, "source.publication", route);
    database.executeAsAdmin("ALTER TABLE t OWNER TO " + account);
    assertRefused(PostgresCodes.MISSING_GRANT, "GRANT CREATE ON DATABASE", route);
  }

  @Test
  void namesTheStatementThatMendsAnAdministratorsPublication() {
    database.execute(
        "CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY LIST (id)",
        "CREATE TABLE p1 PARTITION OF p DEFAULT");
    Source source = sourceOf(database, database.readerUri(), "given");
    Runnable check = () -> source.catalog().check(List.of(route("p", "id")));
    assertFails(
        check, ReplicationCodes.PUBLICATION_UNFIT, "CREATE PUBLICATION \"given\" FOR TABLE");
    database.execute("CREATE PUBLICATION given WITH (publish = 'insert')");

    for (String fix :
        List.of(
            "ALTER PUBLICATION \"given\" SET (publish = 'insert, update, delete, truncate')",
            "ALTER PUBLICATION \"given\" SET (publish_via_partition_root = true)",
            "ALTER PUBLICATION \"given\" ADD TABLE \"public\".\"p\"")) {
      assertFails(
          check,
          fix.contains("truncate")
              ? ReplicationCodes.PUBLICATION_UNFIT
              : ReplicationCodes.TABLE_NOT_PUBLISHED,
          fix);
      database.execute(fix);
    }
    check.run();
    assertFails(
        () -> source.catalog().check(List.of(route("p"))),
        ReplicaIdentityCodes.WEAK_IDENTITY,
        "ALTER TABLE \"public\".\"p1\" REPLICA IDENTITY FULL");
    assertFails(
        () -> source.catalog().check(List.of(route("p1", "id"))),
        PostgresTableCodes.UNFIT_TABLE,
        "instead");
  }

  @Test
  void refusesAPublicationThatHidesRowsOrColumns() {
    assumeThat(PostgresSourceHarness.majorVersion(database)).isGreaterThanOrEqualTo(15);
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text)",
        "CREATE PUBLICATION given FOR TABLE t WHERE (id > 0)");
    Source source = sourceOf(database, database.readerUri(), "given");
    Runnable check = () -> source.catalog().check(List.of(route("t", "id")));

    assertFails(check, ReplicationCodes.TABLE_NOT_PUBLISHED, "some rows");
    database.execute("ALTER PUBLICATION given SET TABLE t (id)");
    assertFails(check, ReplicationCodes.TABLE_NOT_PUBLISHED, "some columns");
    database.execute("ALTER PUBLICATION given SET TABLE t (id, v)");
    check.run();
  }

  @Test
  void refusesASlotThatIsNotAPipelines() {
    Runnable check = () -> sourceOf(database).catalog().check(List.of());
    database.executeAsAdmin("SELECT pg_create_physical_replication_slot(current_database())");
    assertFails(check, ReplicationCodes.FOREIGN_SLOT, "standby");
    database.executeAsAdmin("SELECT pg_drop_replication_slot(current_database())");

    try (TestDatabase other = PostgresServer.shared().newDatabase()) {
      other.executeAsAdmin(
          "SELECT pg_create_logical_replication_slot('" + database.name() + "', 'pgoutput')");
      assertFails(check, ReplicationCodes.FOREIGN_SLOT, other.name());
    }
  }

  private void assertRefused(ErrorCode code, String phrase, TableRoute... routes) {
    assertFails(() -> sourceOf(database).catalog().check(List.of(routes)), code, phrase);
    assertThat(database.queryAsAdmin("TABLE pg_publication")).isEmpty();
  }
}
