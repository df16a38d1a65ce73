package io.urutau.sink.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.sink.SinkHarness;
import io.urutau.state.DetachedTable;
import io.urutau.state.DetachedTable.HeldPosition;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import io.urutau.state.TablePhase;
import io.urutau.state.TableState;
import java.time.Instant;
import java.util.Random;
import java.util.function.Supplier;

/**
 * One table in a {@link SimulatedRun}: its phase, the position through which it is complete, and
 * the generation that writes it, if it is running.
 */
final class SimulatedTableLife implements AutoCloseable {
  final SimulatedTarget target;
  TablePhase phase = TablePhase.COPYING;

  /** Null if the table needs no log, because it is to be copied. */
  HeldPosition held;

  private final SimulatedLog log;
  private final Supplier<SinkHarness> authors;
  private SimulatedGeneration generation;

  /** Takes the table's position from the record, where it is listed, detached or unknown. */
  SimulatedTableLife(
      SimulatedTarget target,
      SimulatedLog log,
      Supplier<SinkHarness> authors,
      PipelineRecord record) {
    this.target = target;
    this.log = log;
    this.authors = authors;
    PipelineRecord.RecordedTable listed = PipelineRecord.recordedTable(record, target.route);
    DetachedTable detached = PipelineRecord.detachedTable(record, target.route);
    if (listed != null) {
      phase = TablePhase.CATCHING_UP;
      held = new HeldPosition(record.progress().position(), listed.sequence(), Instant.EPOCH, 0);
    } else if (detached != null) {
      phase = detached.phase();
      held = detached.held();
    }
  }

  static StoredPosition stored(int position) {
    return new StoredPosition("token " + position, "0/" + position);
  }

  boolean isRunning() {
    return generation != null;
  }

  int position() {
    return SimulatedGeneration.position(held.position().label());
  }

  /**
   * Starts the table under a new author, although the last one's commit may still be on its way.
   */
  void start(Random random, boolean copyAgain) {
    generation = new SimulatedGeneration(target.source, authors.get());
    generation.resume();
    TableState state = generation.state();
    if (held != null) {
      assertThat(state.sequence())
          .as("the sequence of %s, which the record has seen", target.name())
          .isGreaterThanOrEqualTo(held.sequence());
    }
    // A first copy or a new one holds no log until the record has its position.
    if (copyAgain
        || state == null
        || (state.copy() != null && !target.source.keyed)
        || (held == null && !log.reaches(generation.followed()))) {
      boolean repair = state != null && state.published() != null && random.nextBoolean();
      generation.beginCopy(log.grow(), repair);
    }
    hold(Math.max(generation.followed(), held == null ? 0 : position()), false);
  }

  /**
   * Takes the table towards a commit boundary. If it has no changes on the way, nothing is
   * committed, and only the record will say how far it is complete.
   */
  void advance(Random random, int boundary) {
    int from = position();
    int through = phase == TablePhase.STREAMING ? boundary : random.nextInt(from, boundary) + 1;
    if (generation.state().copy() != null || !target.source.touched(from, through).isEmpty()) {
      generation.commit(generation.prepare(random, from, through));
    }
    hold(through, through == boundary);
  }

  /** Drops the table's work. It keeps its position. */
  void stop(TablePhase next) {
    close();
    phase = next;
  }

  @Override
  public void close() {
    if (generation != null) {
      generation.close();
      generation = null;
    }
  }

  private void hold(int position, boolean withTheOthers) {
    TableState state = generation.state();
    held = new HeldPosition(stored(position), state.sequence(), Instant.EPOCH, 0);
    TablePhase published = withTheOthers ? TablePhase.STREAMING : TablePhase.CATCHING_UP;
    phase = state.copy() == null ? published : TablePhase.COPYING;
  }
}
