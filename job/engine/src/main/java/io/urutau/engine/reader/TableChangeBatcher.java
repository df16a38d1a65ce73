package io.urutau.engine.reader;

import io.urutau.engine.deadletter.DeadLetterEncoder;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.transform.BadValue;
import io.urutau.engine.writemode.ChangeOutput;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import io.urutau.sink.ColumnDefault;
import io.urutau.source.DeadLetter;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Collects one table's encoded changes into a batch for each of its writers, and sends those
 * batches and the table's commit boundaries. All changes of one key go to the same writer.
 */
final class TableChangeBatcher implements ChangeOutput {
  private static final Row NO_FIELDS = new RowBuilder().begin(0).row();

  private final long epoch;
  private final TableAssignment assignment;
  private final TableGeneration table;
  private final TableRoute route;
  private final Supplier<Optional<Instant>> commitTime;
  private final Consumer<DataMessage> out;
  private final RowBatch[] batches;
  private final DeadLetterSender letters;
  private final List<ColumnDefault> defaults = new ArrayList<>();
  private TableContents contents;
  private int revision;
  private int truncates;

  /** Whether the writers have the current {@link DataMessage.AssignTable}. */
  private boolean assigned;

  /** Whether the first writer gets all changes until the next commit boundary. */
  private boolean singleWriter;

  /** The writer that gets appended rows. The writers take turns, one batch each. */
  private int appendWriter;

  private long lastBoundary;

  /** Takes the appended rows instead, while the table's snapshot is being taken. */
  private @Nullable WithheldRows withheld;

  // These describe the changes since the last commit boundary.
  private @Nullable Instant changedAt;
  private long rows;
  private long deletes;
  private long bytes;

  /** {@code commitTime} gives the source's time of the transaction that is being read. */
  TableChangeBatcher(
      long epoch,
      TableAssignment assignment,
      Supplier<Optional<Instant>> commitTime,
      Consumer<DataMessage> out) {
    this.epoch = epoch;
    this.assignment = assignment;
    this.commitTime = commitTime;
    this.out = out;
    table = assignment.table();
    route = assignment.route();
    contents = assignment.followed();
    letters = new DeadLetterSender(epoch, assignment, DeadLetterEncoder.ofLog(route), out);
    batches = new RowBatch[route.writers()];
    Arrays.setAll(batches, writer -> new RowBatch());
  }

  @Override
  public void append(Row row) {
    if (withheld != null) {
      withheld.add(row);
    } else {
      batches[appendWriter].add(row);
      count(row);
    }
  }

  /** Diverts the appended rows from now on. Null ends that. */
  void withhold(@Nullable WithheldRows rows) {
    withheld = rows;
  }

  @Override
  public void put(Row key, Row row) {
    int writer = writerOf(key);
    batches[writer].add(key);
    batches[writer].add(row);
    count(row);
  }

  @Override
  public void remove(Row key) {
    put(key, NO_FIELDS);
  }

  /**
   * The new key's row depends on the old key's, so the changes of the two must stay in order. If
   * the keys belong to different writers, all writers end their segments here, and one writer takes
   * all changes until the next commit boundary.
   */
  @Override
  public void move(Row oldKey, Row key, Row row) {
    if (writerOf(oldKey) != writerOf(key)) {
      flush();
      assigned = false;
      singleWriter = true;
    }
    batches[writerOf(key)].add(NO_FIELDS);
    batches[writerOf(key)].add(oldKey);
    put(key, row);
    remove(oldKey);
  }

  @Override
  public void nulled(BadValue value) {
    letters.nulled(value);
  }

  /** Takes a dead letter from the source. It is committed with the next commit boundary. */
  void deadLetter(DeadLetter letter, String position) {
    if (letters.reported(letter, position)) {
      markChanged();
    }
  }

  DeadLetterSender letters() {
    return letters;
  }

  /** Drops the unsent changes, and has the next commit remove all earlier rows. */
  void truncate() {
    Arrays.setAll(batches, writer -> new RowBatch());
    truncates++;
    assigned = false;
    markChanged();
  }

  /** The state that the next commit boundary will carry. */
  TableContents contents() {
    return contents;
  }

  /** Sets that state. The rows that follow must have its schema. */
  void setContents(TableContents next, List<ColumnDefault> addedDefaults) {
    if (!next.schema().equals(contents.schema())) {
      flush();
      assigned = false;
    }
    if (changedAt == null && !next.equals(contents)) {
      changedAt = Instant.now();
    }
    contents = next;
    defaults.addAll(addedDefaults);
  }

  /** Whether the rows or the state have changed since the last commit boundary. */
  boolean changed() {
    return changedAt != null;
  }

  /** Describes the changes since the last commit boundary, if there are any. */
  Optional<TelemetryEvent.InFlightBatch> openBatch() {
    return Optional.ofNullable(changedAt)
        .map(
            since ->
                new TelemetryEvent.InFlightBatch(route.target(), lastBoundary + 1, since, bytes));
  }

  void flush() {
    for (int writer = 0; writer < batches.length; writer++) {
      if (batches[writer].rows() > 0) {
        send(new DataMessage.ChangeBatch(epoch, table, writer, batches[writer]));
        appendWriter = (writer + 1) % batches.length;
      }
      // An empty batch is replaced too, so that a table that has gone quiet reserves no memory.
      batches[writer] = batches[writer].successor();
    }
  }

  void sendBoundary(long number, StoredPosition position, Instant asOf, boolean publish) {
    flush();
    letters.flush();
    contents = contents.at(position);
    for (int writer = 0; writer < batches.length; writer++) {
      send(
          new DataMessage.CommitBoundary(
              epoch,
              table,
              writer,
              number,
              asOf,
              contents,
              truncates,
              List.copyOf(defaults),
              publish,
              rows,
              deletes));
    }
    defaults.clear();
    lastBoundary = number;
    changedAt = null;
    rows = 0;
    deletes = 0;
    bytes = 0;
    appendWriter = 0;
    singleWriter = false;
  }

  /** Drops the unsent changes, and tells the writers that nothing more comes. */
  void end() {
    for (int writer = 0; writer < batches.length; writer++) {
      batches[writer] = new RowBatch();
      out.accept(new DataMessage.TableEnded(epoch, assignment, writer));
    }
  }

  private int writerOf(Row key) {
    // The hash's high bits choose the writer, because each writer's hash table uses the low bits.
    return batches.length == 1 || singleWriter ? 0 : (int) ((key.hash() >>> 33) % batches.length);
  }

  private void count(Row row) {
    if (row.fields() == 0) {
      deletes++;
    } else {
      rows++;
    }
    bytes += row.length();
    markChanged();
  }

  /** Gives the table a share in the next commit boundary, even if it gets no more rows. */
  void markChanged() {
    if (changedAt == null) {
      changedAt = commitTime.get().orElseGet(Instant::now);
    }
  }

  private void send(DataMessage message) {
    if (!assigned) {
      assigned = true;
      revision++;
      for (int writer = 0; writer < batches.length; writer++) {
        out.accept(
            new DataMessage.AssignTable(epoch, assignment, writer, contents, revision, truncates));
      }
    }
    out.accept(message);
  }
}
