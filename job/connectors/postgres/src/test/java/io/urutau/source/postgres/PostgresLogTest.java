package io.urutau.source.postgres;

import static io.urutau.source.postgres.PostgresSourceHarness.ONE_CHUNK;
import static io.urutau.source.postgres.PostgresSourceHarness.assertFails;
import static io.urutau.source.postgres.PostgresSourceHarness.route;
import static io.urutau.source.postgres.PostgresSourceHarness.sourceOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.plan.TableRoute;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.source.SourceCodes;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PostgresLogTest {
  @AutoClose private final TestDatabase database = PostgresServer.shared().newDatabase();

  @BeforeEach
  void createTable() {
    database.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
  }

  @Test
  void givesCommittedChangesInOrder() {
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(database, route("t", "id")).follow()) {
      database.execute(
          "SET synchronous_commit = off",
          "INSERT INTO t VALUES (1, 'a')",
          "BEGIN; INSERT INTO t VALUES (9, 'undone'); ROLLBACK",
          "UPDATE t SET v = 'b'",
          "UPDATE t SET id = 2",
          "DELETE FROM t",
          "TRUNCATE t");

      assertThat(changes.catchUp())
          .containsExactly(
              "insert [1, a]",
              "update [1, b]",
              "update [1, null] to [2, b]",
              "delete [2, null]",
              "truncate public.t");
      assertThat(changes.reader().commitTime()).isPresent();
    }
    assertThat(identityOf("t")).isEqualTo("d");
  }

  @Test
  void givesATransactionThatWroteBeforeThePositionAndCommittedAfter() throws SQLException {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    Statement early = database.connect().createStatement();
    early.execute("BEGIN; INSERT INTO t VALUES (1, 'began first')");
    database.execute("INSERT INTO t VALUES (2, 'committed first')");
    LogPosition position;
    try (ChangeRecorder changes = pipeline.follow()) {
      assertThat(changes.catchUp()).containsExactly("insert [2, committed first]");
      position = pipeline.source().log().parse(changes.reader().position().token());
      changes.reader().confirm(position);
    }
    assertThat(confirmed()).isEqualTo(position.label());
    early.execute("COMMIT");

    pipeline.checkResume(position);
    try (ChangeRecorder changes = pipeline.follow(position)) {
      assertThat(changes.catchUp()).containsExactly("insert [1, began first]");
    }
  }

  @Test
  void skipsWhatATableHasAlreadyAndConfirmsNothingByItself() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    String before = confirmed();
    database.execute("INSERT INTO t VALUES (1, 'a')");
    LogPosition held = pipeline.source().log().mark();
    database.execute("INSERT INTO t VALUES (2, 'b')");

    try (ChangeRecorder changes = pipeline.follow()) {
      changes.reader().skipThrough(0, held);
      assertThat(changes.catchUp()).containsExactly("insert [2, b]");
    }
    assertThat(confirmed()).isEqualTo(before);
  }

  @Test
  void setsTheFullIdentityWhereOldRowsWouldBeIncomplete() {
    database.execute(
        "CREATE TABLE events (n int, note text)",
        "CREATE TABLE codes (id int PRIMARY KEY, code text NOT NULL UNIQUE)",
        "INSERT INTO events VALUES (1, 'a')",
        "INSERT INTO codes VALUES (1, 'x')");
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(database, route("events"), route("codes", "code")).follow()) {
      database.execute("DELETE FROM events", "UPDATE codes SET code = 'y'");

      assertThat(changes.catchUp()).containsExactly("delete [1, a]", "update [1, x] to [1, y]");
    }
  }

  @Test
  void takesTheSlotFromAnOlderRun() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    try (ChangeRecorder older = pipeline.follow();
        ChangeRecorder newer = pipeline.follow()) {
      database.execute("INSERT INTO t VALUES (1, 'a')");

      assertThat(newer.catchUp()).containsExactly("insert [1, a]");
      assertFails(older::catchUp, PostgresCodes.UNREACHABLE);
    }
  }

  @Test
  void leavesTheSlotToAReaderOfAnotherRole() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    Source other = sourceOf(database, database.readerUri(), null);
    try (ChangeRecorder holder = pipeline.follow()) {
      assertFails(
          () -> other.log().openLog(pipeline.start(), pipeline.followedFrom(pipeline.start())),
          ReplicationCodes.SLOT_IN_USE);
      assertThat(holder.catchUp()).isEmpty();
    }
  }

  @Test
  void refusesASlotThatWasDroppedOrMadeAnew() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    await().until(() -> database.queryAsAdmin(slot("active")).get(0).get(0).equals(false));
    database.executeAsAdmin("SELECT pg_drop_replication_slot(current_database())");
    Runnable resume = () -> pipeline.checkResume(pipeline.start());
    assertFails(resume, ReplicationCodes.SLOT_LOST, "does not exist");
    assertFails(
        () -> pipeline.source().log().attach(List.of(route("t", "id")), true),
        ReplicationCodes.SLOT_LOST);

    database.executeAsAdmin(
        "SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')");
    assertFails(resume, ReplicationCodes.SLOT_LOST, "beyond the stored position");
    assertFails(pipeline::follow, ReplicationCodes.SLOT_LOST, "beyond the stored position");
  }

  @Test
  void refusesAPositionThatThisServerNeverHad() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    Source source = pipeline.source();

    assertFails(
        () -> pipeline.checkResume(source.log().parse("FF/0")),
        PostgresCodes.OTHER_SERVER,
        "restore");
    assertFails(() -> source.log().parse("uuid:1-5"), SourceCodes.BAD_POSITION);
    SourceTable table = pipeline.tables().get(0);
    SourceTable garbled = new SourceTable(table.name(), table.schema(), "{}");
    assertFails(
        () ->
            source
                .log()
                .checkResume(
                    pipeline.start(), List.of(new FollowedTable(garbled, pipeline.start()))),
        PostgresTableCodes.BAD_DEFINITION);
  }

  @Test
  void givesUpOnlyTheTableThatWasOutOfThePublicationForAWhile() {
    database.execute("CREATE TABLE other (id int PRIMARY KEY)");
    List<TableRoute> both = List.of(route("t", "id"), route("other", "id"));
    PostgresSourceHarness first = PostgresSourceHarness.attach(database, both.get(0), both.get(1));
    Source source = first.source();
    PostgresSourceHarness.keepOnly(source, both.get(1));
    LogPosition later;
    try (ChangeRecorder changes =
        new PostgresSourceHarness(source, first.start(), first.tables().subList(1, 2)).follow()) {
      changes.catchUp();
      later = changes.reader().position();
      changes.reader().confirm(later);
    }
    source.log().attach(both, true);
    database.execute("INSERT INTO other VALUES (1)");
    List<FollowedTable> followed =
        List.of(
            new FollowedTable(first.tables().get(0), first.start()),
            new FollowedTable(first.tables().get(1), later));

    source.log().checkResume(first.start(), followed);
    try (ChangeRecorder changes =
        new ChangeRecorder(first, source.log().openLog(first.start(), followed))) {
      assertThat(changes.catchUp())
          .containsExactly(
              "insert [1]",
              "altered: it was out of the publication for a while, or the publication was altered");
    }
  }

  @Test
  void refusesAPublicationThatWasMadeAnew() {
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    database.executeAsAdmin(
        "DROP PUBLICATION %1$s_pub; CREATE PUBLICATION %1$s_pub FOR TABLE t"
            .formatted(database.name()));

    assertFails(
        () -> pipeline.checkResume(pipeline.start()),
        ReplicationCodes.PUBLICATION_GAP,
        "resync --all");
    pipeline.source().log().checkResume(pipeline.start(), List.of());
  }

  @Test
  void publishesExactlyTheTablesOfTheSpecAndLeavesTheRestUndisturbed() {
    database.execute("CREATE TABLE gone (n int)", "CREATE TABLE added (n int)");
    PostgresSourceHarness first =
        PostgresSourceHarness.attach(database, route("t", "id"), route("gone"));

    first.source().log().attach(List.of(route("added")), true);
    assertThat(database.query("SELECT tablename::text FROM pg_publication_tables")).hasSize(3);
    PostgresSourceHarness.keepOnly(first.source(), route("t", "id"), route("added"));

    assertThat(database.query("SELECT tablename::text FROM pg_publication_tables ORDER BY 1"))
        .containsExactly(List.of("added"), List.of("t"));
    new PostgresSourceHarness(first.source(), first.start(), first.tables().subList(0, 1))
        .checkResume(first.start());
  }

  @Test
  void readsThroughAnAdministratorsPublicationWithoutOwningAnything() {
    database.execute("CREATE TABLE events (n int)", "CREATE TABLE other (n int)");
    database.executeAsAdmin("CREATE PUBLICATION \"it's All\" FOR ALL TABLES");
    Source source = sourceOf(database, database.readerUri(), "it's All");
    try (ChangeRecorder changes =
        PostgresSourceHarness.attach(source, route("t", "id"), route("events")).follow()) {
      database.execute("INSERT INTO other VALUES (1)", "INSERT INTO events VALUES (2)");

      assertThat(changes.catchUp()).containsExactly("insert [2]");
    }
    assertThat(identityOf("events")).isEqualTo("d");
  }

  @Test
  void treatsOddNamesAsNames() {
    String table = "\"a\"\"b?; --'\"";
    database.execute("CREATE TABLE " + table + " (\"Order ID\" int PRIMARY KEY, \"{fn ?}\" text)");
    PostgresSourceHarness pipeline =
        PostgresSourceHarness.attach(database, route("a\"b?; --'", "Order ID"));
    database.execute("INSERT INTO " + table + " VALUES (1, 'a')");

    assertThat(pipeline.copy(ONE_CHUNK)).containsExactly(List.of(1, "a"));
    try (ChangeRecorder changes = pipeline.follow()) {
      assertThat(changes.catchUp()).containsExactly("insert [1, a]");
    }
  }

  @Test
  void convertsTheServersEncoding() {
    database.executeAsAdmin(
        "UPDATE pg_database SET encoding = pg_char_to_encoding('LATIN1'), datcollate = 'C',"
            + " datctype = 'C' WHERE datname = current_database()");
    PostgresSourceHarness pipeline = PostgresSourceHarness.attach(database, route("t", "id"));
    database.executeAsAdmin("INSERT INTO t VALUES (1, 'preço')");

    assertThat(database.queryAsAdmin("SELECT octet_length(v) FROM t")).containsExactly(List.of(5));
    assertThat(pipeline.copy(ONE_CHUNK)).containsExactly(List.of(1, "preço"));
    try (ChangeRecorder changes = pipeline.follow()) {
      assertThat(changes.catchUp()).containsExactly("insert [1, preço]");
    }
  }

  private Object identityOf(String table) {
    return database
        .query("SELECT relreplident::text FROM pg_class WHERE oid = '" + table + "'::regclass")
        .get(0)
        .get(0);
  }

  private String confirmed() {
    return (String) database.queryAsAdmin(slot("confirmed_flush_lsn::text")).get(0).get(0);
  }

  private static String slot(String column) {
    return "SELECT " + column + " FROM pg_replication_slots WHERE slot_name = current_database()";
  }
}
