package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static io.urutau.source.postgres.PostgresSourceHarness.sourceOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.source.AttachedTables;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.Source;
import io.urutau.source.SourceCodes;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.spec.ReplicaIdentityMode;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresCopyTest {
  private static final ChunkSizing SMALL = new ChunkSizing(1000, 2);
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final List<List<Object>> ROWS =
      IntStream.rangeClosed(1, 10_000).mapToObj(id -> List.<Object>of(id)).toList();

  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @BeforeEach
  void createTable() {
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t SELECT generate_series(1, 10000)");
  }

  @Test
  void chunksHoldEveryRowOnce() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    ChunkPlan plan =
        pipeline.source().copier().orElseThrow().planChunks(pipeline.tables().get(0), SMALL);

    assertThat(plan.chunks()).isBetween(9, 12);
    assertThat(plan.estimatedRows()).isBetween(9000L, 11_000L);
    assertThat(pipeline.copy(SMALL)).isEqualTo(ROWS);
  }

  @Test
  void copiesAnEmptyTable() {
    database.execute("TRUNCATE t");

    assertThat(PostgresSourceHarness.attach(database, route("t", "id")).copy(SMALL)).isEmpty();
  }

  @Test
  void copiesPartitionsWithAGrantOnTheRootAlone() {
    database.execute(
        """
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE small PARTITION OF p FOR VALUES FROM (1) TO (900);
        CREATE TABLE rest PARTITION OF p DEFAULT PARTITION BY HASH (id);
        CREATE TABLE even PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO p TABLE t;
        CREATE PUBLICATION given FOR TABLE p WITH (publish_via_partition_root);
        REVOKE ALL ON small, rest, even, odd FROM %s_reader
        """
            .formatted(database.name()));
    Source source = sourceOf(database, database.readerUri(), "given");

    assertThat(PostgresSourceHarness.attach(source, route("p", "id")).copy(SMALL))
        .hasSameSizeAs(ROWS)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @CsvSource({
    "VACUUM FULL t, rewritten",
    "ALTER TABLE t RENAME id TO n, column id was renamed",
    "ALTER TABLE t ADD v float DEFAULT random(), rewritten",
    "DROP TABLE t, dropped"
  })
  void refusesAPlanThatNoLongerHolds(String statement, String phrase) {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    ChunkPlan plan =
        pipeline.source().copier().orElseThrow().planChunks(pipeline.tables().get(0), SMALL);
    database.execute(statement);

    try (ChunkReader reader = pipeline.source().copier().orElseThrow().openChunkReader()) {
      assertFails(() -> pipeline.read(List.of(reader), plan), SourceCodes.COPY_OUTDATED, phrase);
    }
  }

  @Test
  void waitsForATransactionThatWroteBeforeItsTableWasPublished() throws Exception {
    database.execute("CREATE TABLE other (id int PRIMARY KEY)");
    Source source = PostgresSourceHarness.attach(database, route("other", "id")).source();
    Statement open = database.connect().createStatement();
    open.execute("BEGIN; DELETE FROM t WHERE id > 1");
    AttachedTables attachedTables =
        source.log().attach(List.of(route("t", "id"), route("other", "id")), true);
    FutureTask<List<List<Object>>> copy =
        new FutureTask<>(
            () -> {
              source.copier().orElseThrow().awaitVisible(attachedTables.position());
              return new PostgresSourceHarness(
                      source, attachedTables.position(), attachedTables.tables())
                  .copy(SMALL);
            });
    new Thread(copy).start();

    await().until(() -> pipelineSessions("query LIKE '%pg_snapshot_xip%'") == 1);
    open.execute("COMMIT");

    assertThat(copy.get()).containsExactly(List.of(1));
  }

  @Test
  void anExactCopyAndTheLogHoldEachRowOnceBetweenThem() {
    String role = "ALTER ROLE " + database.pipelineUser();
    database.executeAsAdmin(
        role + " SET idle_in_transaction_session_timeout = 1",
        role + " SET default_transaction_read_only = on");
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t"));
    database.execute("DELETE FROM t WHERE id = 10000", "INSERT INTO t VALUES (10000)");
    try (ChangeRecorder changes = pipeline.follow()) {
      ConsistentCopy copy =
          pipeline
              .source()
              .copier()
              .orElseThrow()
              .openConsistentCopy(pipeline.tables().get(0), SMALL, PATIENCE)
              .orElseThrow();
      changes.reader().skipThrough(0, copy.position());
      database.execute("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (0)");

      assertThat(copy.readers()).hasSize(2);
      assertThat(pipeline.read(copy.readers(), copy.plan())).isEqualTo(ROWS);
      assertThat(changes.catchUp()).containsExactly("delete [1]", "insert [0]");
      assertThat(temporarySlots()).isEmpty();
      copy.readers().forEach(ChunkReader::close);
    }
    pipeline.source().close();
    await().until(() -> pipelineSessions("true") == 0);
  }

  @Test
  void anExactCopyGivesUpBehindAnOpenTransaction() throws SQLException {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t"));
    database.connect().createStatement().execute("BEGIN; INSERT INTO t VALUES (0)");

    assertThat(
            pipeline
                .source()
                .copier()
                .orElseThrow()
                .openConsistentCopy(pipeline.tables().get(0), SMALL, Duration.ofMillis(200)))
        .isEmpty();
    await().until(() -> temporarySlots().isEmpty());
  }

  @Test
  void givesUpOnALockSoonerThanHoldUpTheApplication() throws SQLException {
    database.execute("ALTER TABLE t DROP CONSTRAINT t_pkey");
    database.connect().createStatement().execute("BEGIN; SELECT FROM t LIMIT 1");

    assertFails(() -> PostgresSourceHarness.attach(database, route("t")), PostgresCodes.LOCKED);
    assertThat(database.query("TABLE pg_publication_tables")).isEmpty();
  }

  @Test
  void anExactCopyReadsWithTheCopyAccount() {
    PostgresSourceHarness pipeline =
        PostgresSourceHarness.attach(
            sourceOf(database, ReplicaIdentityMode.AUTO, database.readerUri()), route("t"));
    ConsistentCopy copy =
        pipeline
            .source()
            .copier()
            .orElseThrow()
            .openConsistentCopy(pipeline.tables().get(0), SMALL, PATIENCE)
            .orElseThrow();

    assertThat(pipeline.read(copy.readers(), copy.plan())).isEqualTo(ROWS);
    await().until(() -> pipelineSessions("true") == 0);
    copy.readers().forEach(ChunkReader::close);
  }

  private List<List<Object>> temporarySlots() {
    return database.query(
        "SELECT FROM pg_replication_slots WHERE temporary AND database = current_database()");
  }

  private int pipelineSessions(String condition) {
    return database
        .queryAsAdmin(
            "SELECT FROM pg_stat_activity WHERE usename = '%s' AND %s"
                .formatted(database.pipelineUser(), condition))
        .size();
  }
}
