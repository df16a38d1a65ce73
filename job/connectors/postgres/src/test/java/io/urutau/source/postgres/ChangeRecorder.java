package io.urutau.source.postgres;

import static org.awaitility.Awaitility.await;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableRoute;
import io.urutau.row.JavaValues;
import io.urutau.row.Row;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** Reads a log, and notes each change as a line of text. */
final class ChangeRecorder implements ChangeListener, AutoCloseable {
  private final PostgresSourceHarness pipeline;
  private final LogReader reader;
  private final List<SourceTable> tables;
  private final List<String> lines = new ArrayList<>();
  private final Map<Integer, List<List<Object>>> inserted = new HashMap<>();
  private final Set<Integer> stopped = new HashSet<>();
  private Runnable onUpdate = () -> {};
  private boolean notesFailures;
  private boolean acceptsRenames;

  ChangeRecorder(PostgresSourceHarness pipeline, LogReader reader) {
    this.pipeline = pipeline;
    this.reader = reader;
    this.tables = new ArrayList<>(pipeline.tables());
  }

  static List<Object> values(SourceTable table, Row row) {
    return values(table, row, false);
  }

  private static List<Object> values(SourceTable table, Row row, boolean abridge) {
    List<Object> values = new ArrayList<>();
    for (int field = 0; field < row.fields(); field++) {
      if (row.isUnchanged(field)) {
        values.add("unchanged");
      } else if (row.isUnfit(field)) {
        values.add("unfit: " + row.unfitKind(field));
      } else {
        Object value = JavaValues.at(row, field, table.schema().columns().get(field).type());
        values.add(
            abridge && value instanceof String text && text.length() > 1000
                ? "large " + text.charAt(0)
                : value);
      }
    }
    return values;
  }

  void onUpdate(Runnable action) {
    onUpdate = action;
  }

  /** Notes a table's failure as a line, where it would otherwise be thrown. */
  ChangeRecorder notingFailures() {
    notesFailures = true;
    return this;
  }

  ChangeRecorder acceptingRenames() {
    acceptsRenames = true;
    return this;
  }

  /** Attaches one more table, and follows it from there. */
  void add(TableRoute route) {
    AttachedTables added = pipeline.source().log().attach(List.of(route), true);
    add(new FollowedTable(added.tables().get(0), added.position()));
  }

  void add(FollowedTable table) {
    tables.add(table.table());
    reader.follow(List.of(table));
  }

  void remove(int table) {
    stopped.add(table);
    reader.unfollow(table);
  }

  LogReader reader() {
    return reader;
  }

  List<List<Object>> inserted(int table) {
    return inserted.computeIfAbsent(table, none -> new ArrayList<>());
  }

  /** The pipeline as a restart would find it, had all so far been committed. */
  PostgresSourceHarness stored() {
    return new PostgresSourceHarness(pipeline.source(), reader.position(), List.copyOf(tables));
  }

  /** All that has happened since the last call, logged or not, once every table is exact. */
  List<String> catchUp() {
    lines.clear();
    repeatUntil(this::advance);
    return List.copyOf(lines);
  }

  /** Reads up to now and looks at the catalog, and tells whether every table is then exact. */
  boolean advance() {
    readToNow();
    reader.checkUnlogged(this);
    return IntStream.range(0, tables.size())
        .allMatch(table -> stopped.contains(table) || reader.isExact(table));
  }

  void readToNow() {
    LogPosition mark = pipeline.source().log().mark();
    repeatUntil(() -> readTo(mark));
  }

  /** What is given on the way. */
  List<String> readUntilCheckIsWanted() {
    lines.clear();
    repeatUntil(() -> reader.read(this) && reader.wantsCheck());
    return List.copyOf(lines);
  }

  private static void repeatUntil(Callable<Boolean> step) {
    await()
        .atMost(Duration.ofSeconds(30))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .until(step);
  }

  private boolean readTo(LogPosition mark) throws InterruptedException {
    while (reader.inTransaction() || !reader.position().covers(mark)) {
      if (!reader.read(this)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void insert(int table, Row row) {
    inserted(table).add(values(tables.get(table), row));
    lines.add("insert " + values(table, row));
  }

  @Override
  public void update(int table, Row before, Row after) {
    onUpdate.run();
    String old = before == null ? "" : values(table, before) + " to ";
    lines.add("update " + old + values(table, after));
  }

  @Override
  public void delete(int table, Row before) {
    lines.add("delete " + values(table, before));
  }

  @Override
  public void truncate(int table) {
    lines.add("truncate " + tables.get(table).name());
  }

  /** A change of the definition alone is not noted. */
  @Override
  public void evolved(int table, SourceTable next, Row oldRows) {
    boolean same = tables.set(table, next).schema().equals(next.schema());
    if (!same) {
      lines.add(
          "columns "
              + next.schema().columns().stream()
                  .map(column -> column.id() + ":" + column.name() + " " + column.type())
                  .toList()
              + (oldRows == null ? "" : " were " + values(table, oldRows)));
    }
  }

  @Override
  public void rewritten(int table, String what) {
    lines.add("rewritten: " + what);
  }

  @Override
  public void dropped(int table) {
    lines.add("dropped");
  }

  @Override
  public void cascaded(int table, String what) {
    throw new AssertionError("Postgres logs the rows of a cascade");
  }

  @Override
  public void altered(int table, String what) {
    lines.add("altered: " + what);
  }

  @Override
  public boolean renamed(int table, SourceTable next) {
    if (acceptsRenames) {
      tables.set(table, next);
      lines.add("renamed to " + next.name());
    }
    return acceptsRenames;
  }

  @Override
  public void failed(int table, UrutauException error) {
    if (!notesFailures) {
      throw error;
    }
    stopped.add(table);
    lines.add("failed: " + error.event().code().id());
  }

  @Override
  public void close() {
    reader.close();
  }

  private List<Object> values(int table, Row row) {
    return values(tables.get(table), row, true);
  }
}
