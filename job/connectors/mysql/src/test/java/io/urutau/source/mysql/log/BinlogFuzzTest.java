package io.urutau.source.mysql.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.MysqlType;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.source.FollowedTable;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.ddl.SessionSqlSettings;
import io.urutau.source.mysql.filter.CollationEvaluator;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.server.TableNameComparison;
import io.urutau.source.mysql.table.CollationCatalog;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import io.urutau.testing.Fuzz;
import io.urutau.testing.RowCount;
import io.urutau.testing.TestDatabase;
import io.urutau.testing.servers.MySqlServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Damages the events of a real server. An input here is an event's type and then its body. */
class BinlogFuzzTest {
  private static final int HEADER = 19;
  private static final List<byte[]> EVENTS = new ArrayList<>();

  private static TestDatabase database;
  private static MySqlConnectionFactory server;
  private static CharsetConverters charsets;
  private static SourceTable table;

  private final BinlogEvent event = new BinlogEvent();
  private final RowCount listener = new RowCount();

  @BeforeAll
  static void logSomeChanges() throws InterruptedException {
    database = MySqlServer.shared().newDatabase();
    database.execute(
        """
        CREATE TABLE t (id int PRIMARY KEY, u bigint unsigned, n decimal(20, 4), wide decimal(60, 9), x double,
          bits bit(9), y year, d date, t time(3), dt datetime(6), ts timestamp(2) NULL, c char(4),
          l varchar(9) CHARSET latin1, b binary(4), body text, e enum('a', 'b'), s set('a', 'b'), g point, j json)
        """);
    server = new MySqlConnectionFactory(DatabaseUri.parse(database.uri()));
    TableName name = new TableName(database.name(), "t");
    GtidSet start;
    try (MySqlSession session = server.connect()) {
      charsets = new CharsetConverters(server, new CollationCatalog(session));
      table =
          new InformationSchemaReader(session)
              .describe(
                  new TableRoute(name, name, WriteMode.UPSERT, List.of("id"), List.of(), true, 1))
              .toSourceTable(name);
      start = session.executed().executed();
    }
    database.execute(
        """
        INSERT INTO t VALUES (1, 2, -3.5, 4.5, 5.5, 6, 2024, '2024-02-29', '-10:11:12.5', '2024-02-29 10:11:12',
          '2024-02-29 10:11:12', 'c', 'é', 'b', 'body', 'b', 'a,b', POINT(1, 2),
          JSON_OBJECT('a', JSON_ARRAY(1, 70000, 1.5e0, 'x', NULL, JSON_OBJECT('k', 1.25)), 'd', DATE '2024-02-29', 'b', x'00ff'))
        """,
        "UPDATE t SET id = 2, n = NULL",
        "DELETE FROM t",
        "ALTER TABLE t ADD z varchar(3) DEFAULT 'z'");
    BinlogEvent event = new BinlogEvent();
    try (BinlogEventStream events = new BinlogEventStream(server, 0, start)) {
      while (EVENTS.isEmpty()
          || !new String(EVENTS.get(EVENTS.size() - 1), UTF_8).contains("ADD z")) {
        if (events.next(event, BinlogEventStream.POLL)) {
          ByteCursor body = event.body();
          EVENTS.add(
              ByteBuffer.allocate(1 + body.remaining())
                  .put((byte) event.type())
                  .put(body.array(), body.at(), body.remaining())
                  .array());
        }
      }
    }
  }

  @AfterAll
  static void close() {
    database.close();
  }

  @Test
  void framing() {
    Fuzz.bytes(
        2_000,
        events(BinlogEvent.GTID, BinlogEvent.XID).stream().map(BinlogFuzzTest::framed).toList(),
        this::read);
  }

  @Test
  void gtids() {
    Fuzz.bytes(
        2_000,
        events(BinlogEvent.GTID),
        input -> {
          GtidEvent gtid = new GtidEvent();
          gtid.read(event(input));
          assertThat(GtidSet.EMPTY.with(gtid.origin(), gtid.number(), gtid.number()).isEmpty())
              .isFalse();
        });
  }

  @Test
  void gtidSets() {
    ByteBuffer set = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
    LongStream.of(1, 11, 12, 2, 1, 5, 7, 9).forEach(set::putLong);

    Fuzz.bytes(
        2_000,
        List.of(set.array()),
        body -> GtidEvent.readSet(new ByteCursor().wrap(body, 0, body.length)));
  }

  @Test
  void mapsRowsAndStatements() {
    byte[] map = events(BinlogEvent.TABLE_MAP).get(0);
    byte[] rows = events(BinlogEvent.WRITE_ROWS).get(0);

    Fuzz.bytes(
        6_000,
        events(
            BinlogEvent.TABLE_MAP,
            BinlogEvent.WRITE_ROWS,
            BinlogEvent.UPDATE_ROWS,
            BinlogEvent.DELETE_ROWS,
            BinlogEvent.QUERY),
        input -> {
          BinlogEventDispatcher dispatcher = following(table);
          boolean isMap = input.length > 0 && input[0] == BinlogEvent.TABLE_MAP;
          (isMap ? List.of(input, rows) : List.of(map, input))
              .forEach(each -> dispatcher.apply(event(each), listener));
        });

    assertThat(listener.rows()).isPositive();
  }

  @Test
  void storedDefinitions() {
    Fuzz.text(
        1_500,
        List.of(table.definition()),
        json -> {
          BinlogEventDispatcher dispatcher =
              following(new SourceTable(table.name(), table.schema(), json));
          events(BinlogEvent.TABLE_MAP, BinlogEvent.WRITE_ROWS)
              .forEach(each -> dispatcher.apply(event(each), listener));
        });
  }

  @Test
  void ddl() {
    Fuzz.text(
        3_000,
        List.of(
            "ALTER TABLE t ADD (a decimal(9, 2) NOT NULL DEFAULT -1.5e0, f bit(3) DEFAULT b'101'), DROP COLUMN x, ALGORITHM = INSTANT",
            "ALTER TABLE `t` MODIFY c varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin COMMENT 'it''s', RENAME COLUMN u TO v",
            "ALTER TABLE t CHANGE e e2 enum('a', 'b', 'c') DEFAULT 'c', ADD k int AS ((id + 1)) STORED, ADD CHECK ((id > 0))",
            "ALTER TABLE t ADD w datetime(3) NOT NULL DEFAULT '2024-02-29 10:11:12.5', ADD h binary(2) DEFAULT 0x00ff",
            "ALTER TABLE t ADD m time(1) DEFAULT '10:11:12', ADD o float(7, 2) DEFAULT (1), ADD p char(3) DEFAULT _latin1 'a' 'b', ADD q int(5) ZEROFILL DEFAULT '7'",
            "/*!80000 ALTER */ TABLE t CONVERT TO CHARACTER SET latin1, ADD FOREIGN KEY (u) REFERENCES p (id) ON DELETE CASCADE # why",
            "RENAME TABLE t TO old, new TO t",
            "DROP TABLE IF EXISTS a.b, t"),
        this::alter);
  }

  @Test
  void bracketsOfAnyDepthNeedNoDeepStack() {
    String condition = "(".repeat(30_000) + "id > 0" + ")".repeat(30_000);

    assertThat(
            alter("ALTER TABLE t ADD z int AFTER id, ADD CHECK " + condition)
                .columns()
                .get(1)
                .name())
        .isEqualTo("z");
  }

  @Test
  void aColumnThatNoServerWouldTakeIsNotFollowed() {
    for (String column :
        List.of(
            "text DEFAULT " + "_a ".repeat(30_000),
            "decimal(9, 99999999) DEFAULT 1",
            "binary(2000000000) DEFAULT 'a'",
            "bit(3) DEFAULT b'12'")) {
      assertThat(alter("ALTER TABLE t ADD z " + column)).isEqualTo(MySqlTableDefinition.of(table));
    }
  }

  @Test
  void jsonIsNested128LevelsDeepAtMost() {
    assertThat(json(nestedArrays(128))).isEqualTo("[".repeat(128) + "]".repeat(128));
    assertThatThrownBy(() -> json(nestedArrays(129)))
        .hasMessageContaining("code=URU0249")
        .hasMessageContaining("more than 128 levels");
  }

  @Test
  void jsonWhosePartsShareTheirBytesIsRefused() {
    ByteBuffer value =
        ByteBuffer.allocate(1 + 60 * 10 + 4).order(ByteOrder.LITTLE_ENDIAN).put((byte) 2);
    for (int level = 0; level < 60; level++) {
      value.putInt(2).put((byte) 2).putShort((short) 10).put((byte) 2).putShort((short) 10);
    }

    assertThatThrownBy(() -> json(value.array())).hasMessageContaining("whose parts overlap");
  }

  @Test
  void aTableHasAsManyColumnsAsMySqlAllows() {
    assertThat(mapOf(4096).difference(MySqlTableDefinition.of(table)))
        .contains("its rows in the binlog have 4096 columns, not 19");
    assertThatThrownBy(() -> mapOf(4097))
        .hasMessageContaining("code=URU0249")
        .hasMessageContaining("4097 columns");
    assertThatThrownBy(() -> mapOf(0)).hasMessageContaining("0 columns");
  }

  @Test
  void anEventGetsRoomOnlyAsItsBytesArrive() {
    ByteBuffer header = ByteBuffer.allocate(HEADER).order(ByteOrder.LITTLE_ENDIAN);
    byte[] large = new byte[9 << 20];
    large[large.length - 1] = 7;
    ByteCursor body = event(large).body();
    body.take(large.length - 2);

    assertThat(body.next()).isEqualTo(7);
    Fuzz.assertFrugal(
        HEADER, () -> assertThat(read(header.putInt(9, 1536 << 20).array())).isFalse());
    assertThatThrownBy(() -> read(header.putInt(9, (1536 << 20) + 1).array()))
        .hasMessageContaining("an event of 1610612737 bytes");
  }

  private MySqlTableDefinition alter(String statement) {
    SessionSqlSettings settings =
        new SessionSqlSettings(0, "+00:00", 255, true, true, false, true, charsets.collations());
    FollowedMySqlTable followed = followed(table);
    followed.apply(
        new DdlStatement(
            settings.split(statement, database.name()),
            settings,
            new TableNameComparison(true, false)),
        new Gtid("", 1),
        listener);
    return followed.definition();
  }

  private static TableMapEvent mapOf(int columns) {
    ByteBuffer body =
        ByteBuffer.allocate(4 + columns + (columns + 7) / 8).order(ByteOrder.LITTLE_ENDIAN);
    body.put((byte) 252).putShort((short) columns);
    Arrays.fill(body.array(), 3, 3 + columns, (byte) MysqlType.FIELD_TYPE_TINY);
    return new TableMapEvent(new ByteCursor().wrap(body.array(), 0, body.capacity()));
  }

  private static byte[] nestedArrays(int levels) {
    ByteBuffer value =
        ByteBuffer.allocate(1 + 7 * (levels - 1) + 4).order(ByteOrder.LITTLE_ENDIAN).put((byte) 2);
    for (int level = 1; level < levels; level++) {
      value.putInt(1).put((byte) 2).putShort((short) 7);
    }
    return value.array();
  }

  private static String json(byte[] value) {
    return new String(BinaryJsonPrinter.of(value, 0, value.length), StandardCharsets.UTF_8);
  }

  private static FollowedMySqlTable followed(SourceTable source) {
    return new FollowedMySqlTable(
        0,
        new FollowedTable(source, GtidPosition.parse("")),
        new GtidEvent(),
        server,
        charsets,
        new CollationEvaluator(server));
  }

  private BinlogEventDispatcher following(SourceTable source) {
    FollowedMySqlTables tables =
        new FollowedMySqlTables((index, given) -> followed(given.table()), GtidSet.EMPTY);
    tables.add(List.of(new FollowedTable(source, GtidPosition.parse(""))));
    BinlogEventDispatcher dispatcher =
        new BinlogEventDispatcher(
            tables, new TableNameComparison(true, false), charsets, true, new GtidEvent());
    dispatcher.refresh(listener);
    return dispatcher;
  }

  private static List<byte[]> events(Integer... types) {
    return EVENTS.stream().filter(input -> List.of(types).contains((int) input[0])).toList();
  }

  private static byte[] framed(byte[] input) {
    byte[] typed = Arrays.copyOf(input, Math.max(1, input.length));
    int length = HEADER + typed.length - 1;
    return ByteBuffer.allocate(length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(4, typed[0])
        .putInt(9, length)
        .put(HEADER, typed, 1, typed.length - 1)
        .array();
  }

  private BinlogEvent event(byte[] input) {
    assertThat(read(framed(input))).isTrue();
    return event;
  }

  /** False if the bytes end too soon, which the stream takes for a lost connection. */
  private boolean read(byte[] bytes) {
    try (InputStream in = new ByteArrayInputStream(bytes)) {
      if (!event.readHeader(in)) {
        return false;
      }
      event.readBody(in);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
