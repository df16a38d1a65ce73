package io.urutau.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.JavaValues;
import io.urutau.row.Row;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeListener;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.source.mysql.spec.MySqlSettings;
import io.urutau.testing.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Attaches some tables to a MySQL source, and records what its binlog reader reports as lines of
 * text.
 */
final class MySqlSourceHarness implements ChangeListener, AutoCloseable {
  private static final AtomicInteger SERVER_IDS = new AtomicInteger(7000);

  Source source;
  final List<SourceTable> tables;
  final List<List<Object>> inserted = new ArrayList<>();

  /** Each value that did not fit, with its kind and its text. */
  final List<String> unfitValues = new ArrayList<>();

  /** Whether a table's failure is recorded as a line, and not thrown. */
  boolean isolates;

  boolean followsRenames;
  private final List<String> lines = new ArrayList<>();
  private LogPosition position;
  private LogReader log;

  MySqlSourceHarness(String uri, TableRoute... routes) {
    this(source(uri), routes);
  }

  MySqlSourceHarness(Source source, TableRoute... routes) {
    this.source = source;
    source.catalog().check(List.of(routes));
    AttachedTables attachedTables = source.log().attach(List.of(routes), false);
    tables = new ArrayList<>(attachedTables.tables());
    position = attachedTables.position();
  }

  /** Follows the table {@code t}, with its column {@code id} as the key. */
  static MySqlSourceHarness of(TestDatabase database) {
    return new MySqlSourceHarness(database.uri(), route(database, "t", "id"));
  }

  static Source source(String uri) {
    return source(uri, SERVER_IDS.incrementAndGet());
  }

  static Source source(String uri, long serverId) {
    return new MySqlDriver()
        .open(new SourcePlan("mysql", new MySqlSettings(DatabaseUri.parse(uri), null, serverId)));
  }

  /** Returns a route for the table. Without a key, it is an append table. */
  static TableRoute route(TestDatabase database, String table, String... key) {
    TableName name = new TableName(database.name(), table);
    WriteMode mode = key.length == 0 ? WriteMode.APPEND : WriteMode.UPSERT;
    return new TableRoute(name, name, mode, List.of(key), List.of(), true, 1);
  }

  static void assertFails(ErrorCode code, String text, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(
            UrutauException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code))
        .hasMessageContaining(text)
        .hasMessageNotContaining(TestDatabase.PASSWORD);
  }

  static Source source(String uri, String snapshotUri) {
    return new MySqlDriver()
        .open(
            new SourcePlan(
                "mysql",
                new MySqlSettings(
                    DatabaseUri.parse(uri),
                    DatabaseUri.parse(snapshotUri),
                    SERVER_IDS.incrementAndGet())));
  }

  /** The first table's columns, each as its id, name and type. */
  List<String> columns() {
    return tables.get(0).schema().columns().stream()
        .map(column -> column.id() + " " + column.name() + " " + column.type())
        .toList();
  }

  List<FollowedTable> followed() {
    return tables.stream().map(table -> new FollowedTable(table, position)).toList();
  }

  LogPosition position() {
    return position;
  }

  LogReader log() {
    if (log == null) {
      log = source.log().openLog(position, followed());
    }
    return log;
  }

  /**
   * Reads the binlog up to the current position, and returns what was reported since the last call.
   */
  List<String> catchUp() {
    LogPosition mark = source.log().mark();
    LogReader reader = log();
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              while (reader.inTransaction() || !reader.position().covers(mark)) {
                if (!reader.read(this)) {
                  return false;
                }
              }
              return true;
            });
    reader.checkUnlogged(this);
    position = reader.position();
    List<String> reported = List.copyOf(lines);
    lines.clear();
    return reported;
  }

  /** Goes on from the stored form of the position, as after a crash. */
  void restart() {
    closeLog();
    lines.clear();
    position = source.log().parse(position.token());
  }

  /** The first table's rows, chunk by chunk. */
  List<List<List<Object>>> copy(long chunkRows) {
    ChunkPlan plan =
        source.copier().orElseThrow().planChunks(tables.get(0), new ChunkSizing(chunkRows, 2));
    try (ChunkReader reader = source.copier().orElseThrow().openChunkReader()) {
      return IntStream.range(0, plan.chunks())
          .mapToObj(chunk -> read(reader, plan, chunk))
          .toList();
    }
  }

  List<List<Object>> read(ChunkReader reader, ChunkPlan plan, int chunk) {
    List<List<Object>> rows = new ArrayList<>();
    reader.read(tables.get(0), plan, chunk, row -> rows.add(values(0, row)));
    return rows;
  }

  private List<Object> values(int table, Row row) {
    List<Column> columns = tables.get(table).schema().columns();
    List<Object> values = new ArrayList<>();
    for (int field = 0; field < columns.size(); field++) {
      values.add(
          row.isUnfit(field)
              ? unfit(row, field)
              : JavaValues.at(row, field, columns.get(field).type()));
    }
    return values;
  }

  private String unfit(Row row, int field) {
    unfitValues.add(row.stringAt(field));
    return "unfit: " + row.unfitKind(field);
  }

  /** Attaches a table, and returns it without following it yet. */
  FollowedTable attach(TableRoute route) {
    AttachedTables attached = source.log().attach(List.of(route), true);
    return new FollowedTable(attached.tables().get(0), attached.position(), false);
  }

  void follow(FollowedTable table) {
    log().follow(List.of(table));
    tables.add(table.table());
  }

  @Override
  public boolean renamed(int table, SourceTable next) {
    if (followsRenames) {
      tables.set(table, next);
      lines.add("renamed " + next.name().name());
    }
    return followsRenames;
  }

  @Override
  public void failed(int table, UrutauException error) {
    if (!isolates) {
      throw error;
    }
    lines.add("failed " + table + " " + error.code().id());
  }

  @Override
  public void insert(int table, Row row) {
    inserted.add(values(table, row));
    lines.add("insert " + values(table, row));
  }

  @Override
  public void update(int table, Row before, Row after) {
    lines.add("update " + values(table, before) + " " + values(table, after));
  }

  @Override
  public void delete(int table, Row before) {
    lines.add("delete " + values(table, before));
  }

  @Override
  public void truncate(int table) {
    lines.add("truncate");
  }

  @Override
  public void evolved(int table, SourceTable next, Row oldRows) {
    boolean visible = !tables.set(table, next).schema().equals(next.schema());
    if (visible) {
      lines.add("evolved" + (oldRows == null ? "" : " " + values(table, oldRows)));
    }
  }

  @Override
  public void rewritten(int table, String what) {
    lines.add("rewritten: " + what);
  }

  @Override
  public void cascaded(int table, String what) {
    lines.add("cascaded: " + what);
  }

  @Override
  public void dropped(int table) {
    lines.add("dropped");
  }

  @Override
  public void altered(int table, String what) {
    lines.add("altered: " + what);
  }

  @Override
  public void close() {
    closeLog();
    source.close();
  }

  private void closeLog() {
    if (log != null) {
      log.close();
      log = null;
    }
  }
}
