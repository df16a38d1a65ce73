package io.urutau.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.source.FollowedTable;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.PostgresDriver;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.spec.PostgresSettings;
import io.urutau.testing.Fuzz;
import io.urutau.testing.RowCount;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.PostgresServer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Damages the messages of a real server. */
class PgoutputFuzzTest {
  private static TestDatabase database;
  private static PostgresSession session;
  private static SourceTable table;
  private static SlotReaderContext context;
  private static List<byte[]> messages;

  private final RowCount listener = new RowCount();

  @BeforeAll
  static void logSomeChanges() {
    database = PostgresServer.shared().newDatabase();
    database.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n numeric(30, 2), x float8, at timestamptz, u uuid, b bytea, tags text[], body text)");
    DatabaseUri uri = DatabaseUri.parse(database.uri());
    TableName name = new TableName("public", "t");
    try (Source source =
        new PostgresDriver()
            .open(new SourcePlan("postgres", new PostgresSettings(uri, database.name(), null)))) {
      table =
          source
              .log()
              .attach(
                  List.of(
                      new TableRoute(
                          name, name, WriteMode.UPSERT, List.of("id"), List.of(), true, 1)),
                  false)
              .tables()
              .get(0);
    }
    database.execute(
        """
        INSERT INTO t VALUES (1, 1.5, 2.5, '2024-02-29', md5('')::uuid, 'ab', '{a,"b c"}', 'x');
        UPDATE t SET id = 2, n = NULL;
        DELETE FROM t;
        TRUNCATE t
        """);
    String publication = database.name() + "_pub";
    messages =
        database
            .queryAsAdmin(
                "SELECT data FROM pg_logical_slot_peek_binary_changes('%s', NULL, NULL, 'proto_version', '1', 'publication_names', '%s')"
                    .formatted(database.name(), publication))
            .stream()
            .map(row -> (byte[]) row.get(0))
            .dropWhile(message -> message[0] != 'R')
            .collect(Collectors.toCollection(ArrayList::new));
    int transaction =
        Integer.parseInt((String) database.query("SELECT txid_current()::text").get(0).get(0));
    messages.add(
        0,
        ByteBuffer.allocate(21)
            .put((byte) 'B')
            .putLong(Long.MAX_VALUE)
            .putLong(0)
            .putInt(transaction)
            .array());
    session = new PostgresConnectionFactory(uri, null).open();
    // An observer queues no change, so no damaged one is left for the input after it.
    context =
        new SlotReaderContext(
            new CatalogClient(session, new CatalogTableReader(session, publication)), true);
  }

  @AfterAll
  static void close() {
    session.close();
    database.close();
  }

  @Test
  void frames() {
    Fuzz.bytes(
        2_000,
        Stream.concat(
                Stream.of(ByteBuffer.allocate(18).put((byte) 'k').array()),
                messages.stream()
                    .map(
                        message ->
                            ByteBuffer.allocate(25 + message.length)
                                .put((byte) 'w')
                                .put(25, message)
                                .array()))
            .toList(),
        frame -> {
          ByteBuffer message = ReplicationStream.content(frame);
          if (message.hasRemaining()) {
            begun(List.of()).accept(message, listener);
          }
        });
  }

  @Test
  void changes() {
    PgoutputDispatcher pgoutputDispatcher = following(table);
    send(pgoutputDispatcher, messages.get(1));

    Fuzz.bytes(
        10_000,
        messages.stream().filter(message -> "IUDT".indexOf(message[0]) >= 0).toList(),
        message -> {
          // Any other message would end the table's part in the inputs after it.
          if (message.length == 0 || "BCR".indexOf(message[0]) < 0) {
            send(pgoutputDispatcher, message);
          }
        });

    long before = listener.rows();
    send(pgoutputDispatcher, messages.get(2));
    assertThat(listener.rows()).isEqualTo(before + 1);
  }

  @Test
  void descriptions() {
    Fuzz.bytes(
        60,
        List.of(messages.get(1)),
        description -> {
          PgoutputDispatcher pgoutputDispatcher = following(table);
          send(pgoutputDispatcher, description);
          send(pgoutputDispatcher, messages.get(2));
        });
  }

  @Test
  void storedDefinitions() {
    Fuzz.text(
        2_000,
        List.of(table.definition()),
        json -> {
          PostgresTableDefinition definition =
              PostgresTableDefinition.of(new SourceTable(table.name(), table.schema(), json));
          assertThat(definition.schema().keyColumns()).hasSameSizeAs(definition.key());
          assertThat(definition.decoders()).hasSameSizeAs(definition.replicated());
        });
  }

  @Test
  void aChangeNeedsItsTransactionAndItsDescription() {
    assertThatThrownBy(() -> send(new PgoutputDispatcher(0), messages.get(2)))
        .hasMessageContaining("a change outside any transaction");
    assertThatThrownBy(() -> send(following(table), messages.get(2)))
        .hasMessageContaining("a change of public.t before its description");
  }

  @Test
  void aTableHasAsManyColumnsAsPostgresAllows() {
    assertThat(RelationMessage.read(relationOf(1600)).columns()).hasSize(1600);
    assertThatThrownBy(() -> RelationMessage.read(relationOf(1601)))
        .hasMessageContaining("code=URU0149")
        .hasMessageContaining("more than 1600 columns");
  }

  /** Every name in it is empty. */
  private static ByteBuffer relationOf(int columns) {
    return ByteBuffer.allocate(9 + 10 * columns).putShort(7, (short) columns);
  }

  private PgoutputDispatcher following(SourceTable followed) {
    return begun(
        List.of(new TableChangeFollower(context, 0, new FollowedTable(followed, new Lsn(0)))));
  }

  private PgoutputDispatcher begun(List<TableChangeFollower> tables) {
    PgoutputDispatcher pgoutputDispatcher = new PgoutputDispatcher(0);
    tables.forEach(pgoutputDispatcher::add);
    send(pgoutputDispatcher, messages.get(0));
    return pgoutputDispatcher;
  }

  private void send(PgoutputDispatcher pgoutputDispatcher, byte[] message) {
    pgoutputDispatcher.accept(ByteBuffer.wrap(message.clone()), listener);
  }
}
