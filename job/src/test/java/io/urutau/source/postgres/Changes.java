package io.urutau.source.postgres;

import static org.awaitility.Awaitility.await;

import io.urutau.row.Row;
import io.urutau.row.Values;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogReader;
import io.urutau.source.Position;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Reads a log, and notes each change as a line of text. */
final class Changes implements ChangeListener, AutoCloseable {
  private final Pipeline pipeline;
  private final LogReader reader;
  private final List<String> lines = new ArrayList<>();
  private final List<List<Object>> inserted = new ArrayList<>();

  Changes(Pipeline pipeline, LogReader reader) {
    this.pipeline = pipeline;
    this.reader = reader;
  }

  static List<Object> values(SourceTable table, Row row) {
    List<Object> values = new ArrayList<>();
    for (int field = 0; field < row.fields(); field++) {
      if (row.isUnchanged(field)) {
        values.add("unchanged");
      } else if (row.isUnfit(field)) {
        values.add("unfit: " + row.stringAt(field));
      } else {
        values.add(Values.at(row, field, table.schema().columns().get(field).type()));
      }
    }
    return values;
  }

  LogReader reader() {
    return reader;
  }

  List<List<Object>> inserted() {
    return inserted;
  }

  /** All that has happened since the last call, logged or not. */
  List<String> catchUp() {
    lines.clear();
    Position mark = pipeline.source().mark();
    await()
        .atMost(Duration.ofSeconds(30))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .until(() -> readTo(mark));
    reader.checkUnlogged(this);
    return List.copyOf(lines);
  }

  private boolean readTo(Position mark) throws InterruptedException {
    while (reader.inTransaction() || !reader.position().covers(mark)) {
      if (!reader.read(this)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void insert(int table, Row row) {
    inserted.add(values(table, row));
    lines.add("insert " + values(table, row));
  }

  @Override
  public void update(int table, Row before, Row after) {
    String old = before == null ? "" : values(table, before) + " to ";
    lines.add("update " + old + values(table, after));
  }

  @Override
  public void delete(int table, Row before) {
    lines.add("delete " + values(table, before));
  }

  @Override
  public void truncate(int table) {
    lines.add("truncate " + pipeline.tables().get(table).name());
  }

  @Override
  public void altered(int table, String what) {
    lines.add("altered: " + what);
  }

  @Override
  public void close() {
    reader.close();
  }

  private List<Object> values(int table, Row row) {
    return values(pipeline.tables().get(table), row);
  }
}
