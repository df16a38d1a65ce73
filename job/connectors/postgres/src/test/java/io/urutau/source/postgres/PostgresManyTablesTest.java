package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static io.urutau.source.postgres.PostgresSourceHarness.sourceOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.DiscoveredTable;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.Source;
import io.urutau.source.TableCopier;
import io.urutau.source.postgres.catalog.CatalogTableCache;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What keeps thousands of tables cheap gives the same answers as asking afresh. */
class PostgresManyTablesTest {
  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @BeforeEach
  void createTables() {
    database.execute(
        """
        CREATE TYPE mood AS ENUM ('sad');
        CREATE TYPE pair AS (x int);
        CREATE DOMAIN amount AS int;
        CREATE TABLE t (id int PRIMARY KEY, v text, m mood, n amount);
        CREATE TABLE nested (id int PRIMARY KEY, p pair[]);
        CREATE TABLE quiet (id int PRIMARY KEY);
        INSERT INTO t VALUES (1)
        """);
  }

  @Test
  void theCacheShowsEveryChangeAndDescribesNoOtherTable() {
    database.execute("CREATE PUBLICATION given");
    try (PostgresConnectionFactory server =
            new PostgresConnectionFactory(DatabaseUri.parse(database.uri()), null);
        PostgresSession session = server.open()) {
      CatalogTableReader reader = new CatalogTableReader(session, "given");
      CatalogTableCache cache = new CatalogTableCache(session, reader);
      Set<Long> oids =
          Set.copyOf(
              reader
                  .oidsOf(
                      Stream.of("t", "nested", "quiet").map(name -> route(name).source()).toList())
                  .values());
      long quiet = reader.byName(List.of(route("quiet").source())).get(0).oid();
      Object columns = cache.byOid(oids).get(quiet).attributes();
      database.execute("ALTER TABLE t ADD more int", "INSERT INTO quiet VALUES (1)");
      assertThat(cache.byOid(oids).get(quiet).attributes()).isSameAs(columns);

      for (String change :
          List.of(
              "ALTER TABLE t RENAME v TO w",
              "ALTER TABLE t ALTER w SET NOT NULL",
              "CREATE UNIQUE INDEX by_w ON t (w)",
              "ALTER TABLE t REPLICA IDENTITY USING INDEX by_w",
              "DROP INDEX by_w",
              "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'",
              "ALTER TYPE pair ADD ATTRIBUTE y int",
              "ALTER DOMAIN amount RENAME TO total",
              "ALTER PUBLICATION given ADD TABLE t",
              "ALTER PUBLICATION given DROP TABLE t; ALTER PUBLICATION given ADD TABLE t",
              "ALTER PUBLICATION given SET (publish = 'insert')",
              "ALTER PUBLICATION given DROP TABLE t",
              "CREATE TABLE child () INHERITS (t)",
              "DROP TABLE child",
              "DROP TABLE t")) {
        database.execute("TRUNCATE t");
        cache.byOid(oids);
        database.executeAsAdmin(change);
        assertThat(cache.byOid(oids))
            .as(change)
            .usingRecursiveComparison()
            .ignoringFieldsMatchingRegexes(".*(nextTransaction|openTransactions|horizon)")
            // A token ends with a statistic, which can change at any time.
            .withEqualsForType(
                (one, other) -> withoutStatistic(one).equals(withoutStatistic(other)), String.class)
            .isEqualTo(reader.byOid(oids));
      }
    }
  }

  @Test
  void theListOfTablesShowsEveryChangeOfANameOrAKey() {
    try (Source source = sourceOf(database)) {
      for (String change :
          List.of(
              "CREATE TABLE more (n int NOT NULL)",
              "ALTER TABLE more ADD PRIMARY KEY (n)",
              "ALTER TABLE more RENAME n TO id",
              "ALTER TABLE more RENAME TO most",
              "ALTER SCHEMA public RENAME TO shop",
              "DROP TABLE shop.most")) {
        List<DiscoveredTable> before = source.catalog().tables(schema -> true);
        database.executeAsAdmin(change);
        try (Source fresh = sourceOf(database)) {
          assertThat(source.catalog().tables(schema -> true))
              .as(change)
              .isNotEqualTo(before)
              .isEqualTo(fresh.catalog().tables(schema -> true));
        }
      }
    }
  }

  @Test
  void aClosedReadersConnectionServesTheNextOneAndHoldsNoLock() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    TableCopier copier = pipeline.source().copier().orElseThrow();
    ChunkPlan plan = copier.planChunks(pipeline.tables().get(0), PostgresSourceHarness.ONE_CHUNK);
    ChunkReader closed = copier.openChunkReader();
    closed.close();
    try (ChunkReader reader = copier.openChunkReader()) {
      closed.close();
      assertFails(() -> pipeline.read(List.of(closed), plan), PostgresCodes.UNREACHABLE);
      assertThat(pipeline.read(List.of(reader), plan)).hasSize(1);
    }

    assertThat(
            database.queryAsAdmin(
                "SELECT state FROM pg_stat_activity WHERE datname = current_database() AND query = 'ROLLBACK'"))
        .containsExactly(List.of("idle"));
    pipeline.source().close();
    await()
        .until(
            () ->
                database
                    .queryAsAdmin(
                        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'urutau'")
                    .isEmpty());
  }

  private static String withoutStatistic(String text) {
    return text.replaceFirst("/\\d+$", "");
  }
}
