package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.ONE_CHUNK;
import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static io.urutau.source.postgres.PostgresSourceHarness.sourceOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.source.ChunkReader;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.LogPosition;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.source.postgres.spec.ReplicaIdentityMode;
import io.urutau.testing.Loopback;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs a server to itself: a standby, and limits on slots. */
class PostgresOwnServerTest {
  @AutoClose
  private static final PostgresServer SERVER =
      PostgresServer.start(
          Map.of("max_replication_slots", "1", "max_wal_senders", "4", "autovacuum", "off"));

  @AutoClose private final TestDatabase database = SERVER.newDatabase();

  @BeforeEach
  void createTable() {
    database.execute("CREATE TABLE t (id int PRIMARY KEY)");
  }

  @Test
  void aCatchUpWithoutAFreeSlotDelaysOnlyItsTable() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    try (ChangeRecorder changes = pipeline.follow()) {
      assertFails(
          () ->
              pipeline
                  .source()
                  .log()
                  .openCatchUp(pipeline.start(), pipeline.followedFrom(pipeline.start())),
          ReplicationCodes.NO_ROOM_TO_CATCH_UP,
          "max_replication_slots");
      database.execute("INSERT INTO t VALUES (1)");

      assertThat(changes.catchUp()).containsExactly("insert [1]");
    }
  }

  @Test
  void copiesFromAStandbyOnceItHasCaughtUp(@TempDir Path folder) throws Exception {
    try (EmbeddedPostgres standby = startStandby(folder);
        Connection admin = standby.getPostgresDatabase().getConnection();
        Statement control = admin.createStatement()) {
      control.execute("SELECT pg_wal_replay_pause()");
      await().until(() -> holds(control, "pg_get_wal_replay_pause_state() = 'paused'"));
      String uri = database.readerUri().replace(":" + SERVER.port(), ":" + standby.getPort());
      database.execute("INSERT INTO t VALUES (1)");
      PostgresSourceHarness pipeline =
          PostgresSourceHarness.attach(
              sourceOf(database, ReplicaIdentityMode.AUTO, uri), route("t", "id"));
      FutureTask<List<List<Object>>> copy =
          new FutureTask<>(
              () -> {
                pipeline.source().copier().orElseThrow().awaitVisible(pipeline.start());
                return pipeline.copy(ONE_CHUNK);
              });
      new Thread(copy).start();

      await()
          .until(
              () ->
                  holds(
                      control,
                      "EXISTS (SELECT FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND query LIKE '%replay_lsn%')"));
      assertThat(copy).isNotDone();
      control.execute("SELECT pg_wal_replay_resume()");
      assertThat(copy.get()).containsExactly(List.of(1));
      assertThat(pipeline.source().admin().examine(List.of(route("t"))))
          .anyMatch(finding -> finding.text().contains(PostgresCodes.APPEND_FROM_PRIMARY.id()));

      control.execute("SELECT pg_promote()");
      assertFails(
          () -> pipeline.source().catalog().check(List.of(route("t", "id"))),
          PostgresCodes.FOREIGN_COPY_SERVER);
    }
  }

  @Test
  void followsAPromotedStandbyOnlyFromAPositionThatItHad(@TempDir Path folder) throws Exception {
    PostgresSourceHarness before = PostgresSourceHarness.attach(database, route("t", "id"));
    try (EmbeddedPostgres standby = startStandby(folder);
        Connection admin = standby.getPostgresDatabase().getConnection();
        Statement control = admin.createStatement()) {
      control.execute("SELECT pg_promote()");
      database.execute("INSERT INTO t SELECT generate_series(1, 1000)");
      LogPosition lost = before.source().log().parse(before.source().log().mark().token());
      control.execute("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 9999999))");
      String uri = database.uri().replace(":" + SERVER.port(), ":" + standby.getPort());
      PostgresSourceHarness after =
          new PostgresSourceHarness(sourceOf(database, uri, null), before.start(), before.tables());

      after.checkResume(before.start());
      assertThat(after.source().log().failedOverSince(before.start())).isTrue();
      assertThat(before.source().log().failedOverSince(before.start())).isFalse();
      assertFails(() -> after.checkResume(lost), PostgresCodes.OTHER_SERVER, "timeline 2");
      assertFails(() -> after.follow(lost), PostgresCodes.OTHER_SERVER, "timeline 2");
    }
    assertThat(
            database.query(
                "SELECT FROM pg_replication_slots s WHERE to_jsonb(s) ->> 'failover' = 'false'"))
        .isEmpty();
  }

  @Test
  void copiesAnAppendTableWhileNoSlotIsSpare() {
    database.execute("INSERT INTO t VALUES (1)");
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t"));

    ConsistentCopy copy =
        pipeline
            .source()
            .copier()
            .orElseThrow()
            .openConsistentCopy(pipeline.tables().get(0), ONE_CHUNK, Duration.ofSeconds(5))
            .orElseThrow();

    assertThat(pipeline.read(copy.readers(), copy.plan())).containsExactly(List.of(1));
    copy.readers().forEach(ChunkReader::close);
  }

  @Test
  void makesAnInvalidatedSlotAnewOnlyForAFreshStart() {
    PostgresSourceHarness lost = PostgresSourceHarness.attach(database, route("t", "id"));
    database.executeAsAdmin(
        "ALTER SYSTEM SET max_slot_wal_keep_size = 0", "SELECT pg_reload_conf()");
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              database.executeAsAdmin(
                  "SELECT txid_current()", "SELECT pg_switch_wal()", "CHECKPOINT");
              return !database
                  .query("SELECT FROM pg_replication_slots WHERE wal_status = 'lost'")
                  .isEmpty();
            });
    database.executeAsAdmin("ALTER SYSTEM RESET max_slot_wal_keep_size", "SELECT pg_reload_conf()");

    assertFails(
        () -> lost.checkResume(lost.start()),
        ReplicationCodes.SLOT_LOST,
        "invalidated",
        "resync --all");
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(database, route("t", "id")).follow()) {
      database.execute("INSERT INTO t VALUES (1)");
      assertThat(changes.catchUp()).containsExactly("insert [1]");
    }
  }

  /** The files of an idle server are as good as a backup. */
  private EmbeddedPostgres startStandby(Path folder) throws IOException {
    Path primary = Path.of((String) database.queryAsAdmin("SHOW data_directory").get(0).get(0));
    Files.writeString(
        primary.resolve("pg_hba.conf"),
        "host replication postgres 127.0.0.1/32 trust\n",
        StandardOpenOption.APPEND);
    database.executeAsAdmin("SELECT pg_reload_conf()", "CHECKPOINT");
    Path data = folder.resolve("data");
    try (Stream<Path> files = Files.walk(primary)) {
      for (Path file : files.filter(each -> !each.endsWith("postmaster.pid")).toList()) {
        Files.copy(
            file, data.resolve(primary.relativize(file)), StandardCopyOption.COPY_ATTRIBUTES);
      }
    }
    Files.createFile(data.resolve("standby.signal"));
    Files.writeString(
        data.resolve("postgresql.auto.conf"),
        "primary_conninfo = 'host=%s port=%s user=postgres sslmode=disable'\n"
            .formatted(Loopback.HOST, SERVER.port()));
    Redirect log = Redirect.appendTo(folder.resolve("standby.log").toFile());
    return EmbeddedPostgres.builder()
        .setPort(Loopback.freePort())
        .setDataDirectory(data)
        .setCleanDataDirectory(false)
        .setPGStartupWait(Duration.ofMinutes(1))
        .setServerConfig("listen_addresses", Loopback.HOST)
        .setServerConfig("unix_socket_directories", "")
        .setServerConfig("max_prepared_transactions", "16")
        .setServerConfig("wal_level", "logical")
        .setOutputRedirector(log)
        .setErrorRedirector(log)
        .start();
  }

  private static boolean holds(Statement statement, String condition) throws SQLException {
    try (ResultSet result = statement.executeQuery("SELECT " + condition)) {
      return result.next() && result.getBoolean(1);
    }
  }
}
