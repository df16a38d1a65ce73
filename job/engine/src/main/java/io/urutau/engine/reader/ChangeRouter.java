package io.urutau.engine.reader;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.error.UrutauException;
import io.urutau.metrics.Metric;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.TableName;
import io.urutau.row.Row;
import io.urutau.source.CascadeAction;
import io.urutau.source.CascadingForeignKeys;
import io.urutau.source.ChangeListener;
import io.urutau.source.DeadLetter;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import io.urutau.source.TargetRewriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Passes everything that one log reader decodes to the table that it concerns, and blames a failure
 * on that table. It flushes all tables' batches whenever they hold enough rows together.
 */
final class ChangeRouter implements ChangeListener, TargetRewriter {
  /** The batches are sent to the writers once this many bytes of rows have been added to them. */
  private static final int FLUSH_BYTES = 512 << 10;

  private final ReaderContext context;
  private final LogReader log;
  private final Runnable keepAlive;
  private final Map<TableGeneration, TableReader> tables = new LinkedHashMap<>();

  /** The tables by their index in the log reader; null for one that has left. */
  private final List<@Nullable TableReader> byIndex = new ArrayList<>();

  private final Map<TableName, long[]> skippedDeletes = new HashMap<>();
  private long unflushedBytes;
  private long decoded;

  /**
   * {@code keepAlive} keeps the reader's connection alive while a table waits, and never throws.
   */
  ChangeRouter(ReaderContext context, LogReader log, Runnable keepAlive) {
    this.context = context;
    this.log = log;
    this.keepAlive = keepAlive;
  }

  LogReader log() {
    return log;
  }

  void keepAlive() {
    keepAlive.run();
  }

  Collection<TableReader> tables() {
    return tables.values();
  }

  Optional<TableReader> find(TableGeneration table) {
    return Optional.ofNullable(tables.get(table));
  }

  /** Adds the table that has the log reader's next index. */
  void add(TableReader reader) {
    tables.put(reader.table().id(), reader);
    byIndex.add(reader);
    reader.table().guard(() -> reader.table().bind(this, byIndex.size() - 1));
  }

  /** Removes a table without touching it, since another thread may own it already. */
  void remove(TableReader reader) {
    int index = byIndex.lastIndexOf(reader);
    tables.remove(reader.table().id());
    byIndex.set(index, null);
    log.unfollow(index);
  }

  /** Is called for each row that a table has put into its batches. */
  void added(Row row) {
    unflushedBytes += row.length();
    if (unflushedBytes >= FLUSH_BYTES) {
      unflushedBytes = 0;
      for (TableReader reader : tables.values()) {
        reader.table().batcher().flush();
      }
    }
  }

  List<TelemetryEvent.InFlightBatch> openBatches() {
    return tables().stream()
        .flatMap(reader -> reader.table().batcher().openBatch().stream())
        .toList();
  }

  /** Returns how many row changes came since the last call, and reports the skipped deletes. */
  long takeDecoded() {
    skippedDeletes.forEach(
        (target, count) -> context.count(Metric.DELETES_DROPPED.sample((double) count[0], target)));
    skippedDeletes.clear();
    long taken = decoded;
    decoded = 0;
    return taken;
  }

  // The three methods for rows spell out what on() does, so that they allocate nothing.

  @Override
  public void insert(int table, Row row) {
    decoded++;
    TableReader reader = running(table);
    if (reader != null) {
      try {
        reader.cascades().change(null, row);
        reader.table().insert(row);
      } catch (RuntimeException e) {
        reader.table().fail(e);
      }
    }
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    decoded++;
    TableReader reader = running(table);
    if (reader != null) {
      try {
        reader.cascades().change(before, after);
        reader.table().update(before, after);
      } catch (RuntimeException e) {
        reader.table().fail(e);
      }
    }
  }

  @Override
  public void delete(int table, Row before) {
    decoded++;
    TableReader reader = running(table);
    if (reader != null) {
      try {
        reader.cascades().change(before, null);
        reader.table().delete(before);
      } catch (RuntimeException e) {
        reader.table().fail(e);
      }
    }
  }

  @Override
  public void skippedDelete(int table) {
    decoded++;
    on(
        table,
        reader ->
            skippedDeletes
                .computeIfAbsent(reader.table().route().target(), unused -> new long[1])[0]++);
  }

  @Override
  public void deadLetter(int table, DeadLetter letter) {
    on(table, reader -> reader.table().batcher().deadLetter(letter, log.transaction()));
  }

  @Override
  public void count(MetricSample sample) {
    context.count(sample);
  }

  @Override
  public void truncate(int table) {
    on(table, TableReader::truncate);
  }

  @Override
  public void possiblyTruncated(int table, String what) {
    on(table, reader -> reader.events().possiblyTruncated(what));
  }

  @Override
  public void evolved(int table, SourceTable next, @Nullable Row oldRows) {
    on(table, reader -> reader.evolved(next, oldRows));
  }

  @Override
  public void primaryKey(int table, List<Integer> columns) {
    on(table, reader -> reader.events().primaryKey(columns));
  }

  @Override
  public void rewritten(int table, String what) {
    on(table, reader -> reader.events().rewritten(what));
  }

  @Override
  public void cascaded(int table, String what) {
    on(table, reader -> reader.events().cascaded(what));
  }

  @Override
  public void foreignKeys(int table, CascadingForeignKeys keys) {
    on(table, reader -> reader.cascades().foreignKeys(keys));
  }

  // javac 17 does not read the @Nullable of a type argument from another module's class files.
  @SuppressWarnings("NullAway")
  @Override
  public boolean cascade(int table, CascadeAction action, BiConsumer<Row, @Nullable Row> changed) {
    return ask(table, reader -> reader.cascades().cascade(action, changed), false);
  }

  @Override
  public void expect(int table, Row before, String what) {
    on(table, reader -> reader.cascades().expect(before, what));
  }

  @Override
  public void dropped(int table) {
    on(table, reader -> reader.events().dropped());
  }

  @Override
  public void altered(int table, String what) {
    on(table, reader -> reader.events().altered(what));
  }

  @Override
  public boolean renamed(int table, SourceTable next) {
    return ask(table, reader -> reader.events().renamed(next), false);
  }

  @Override
  public void failed(int table, UrutauException error) {
    on(table, reader -> reader.table().fail(error));
  }

  @Override
  public Readiness prepareRewrite(int table) {
    return ask(table, reader -> reader.rewrite().prepare(), Readiness.IMPOSSIBLE);
  }

  @Override
  public void rewrite(int table, SourceTable next) {
    on(table, reader -> reader.rewrite().rewrite(() -> reader.evolved(next, null)));
  }

  /** Returns null if the table has stopped or left, so that nothing more concerns it. */
  private @Nullable TableReader running(int table) {
    TableReader reader = byIndex.get(table);
    return reader == null || reader.table().isStopped() ? null : reader;
  }

  private void on(int table, Consumer<TableReader> event) {
    TableReader reader = running(table);
    if (reader != null) {
      reader.table().guard(() -> event.accept(reader));
    }
  }

  private <T> T ask(int table, Function<TableReader, T> question, T ifStopped) {
    List<T> answer = new ArrayList<>(1);
    on(table, reader -> answer.add(question.apply(reader)));
    return answer.isEmpty() ? ifStopped : answer.get(0);
  }

  /**
   * Whether the log has been read up to the goal. The goal may have a part that no running table
   * reads, such as a paused topic's offsets.
   */
  boolean hasReached(LogPosition goal) {
    LogPosition position = log().position();
    return position.covers(goal)
        || tables().stream()
            .map(TableReader::table)
            .allMatch(table -> table.isStopped() || position.covers(goal, table.route().source()));
  }
}
