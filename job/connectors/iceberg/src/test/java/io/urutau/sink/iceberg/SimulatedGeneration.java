package io.urutau.sink.iceberg;

import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TestRows;
import io.urutau.source.ChunkPlan;
import io.urutau.state.CopyState;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Writes one table under one author, as the engine does from a table's start until it is closed.
 */
final class SimulatedGeneration implements AutoCloseable {
  private static final int CHUNKS = 2;

  private final SimulatedSource source;
  private final SinkHarness run;

  SimulatedGeneration(SimulatedSource source, SinkHarness run) {
    this.source = source;
    this.run = run;
  }

  static int position(String label) {
    return Integer.parseInt(label.substring("0/".length()));
  }

  /** Takes the table over, and goes on from its stored state. */
  void resume() {
    run.resume();
  }

  /** The table's state, or null if it has none yet. */
  TableState state() {
    return run.state();
  }

  /** The position that the table's state has. */
  int followed() {
    return position(run.state().followed().position().label());
  }

  void beginCopy(int position, boolean repair) {
    run.at = (long) position;
    if (repair && source.keyed) {
      run.beginRepair();
    } else {
      run.beginCopy();
    }
  }

  /** Writes the changes after {@code from} up to {@code through}, and some chunks of a copy. */
  TableCommit prepare(Random random, int from, int through) {
    CopyState copy = run.state().copy();
    List<LogSegment> segments = new ArrayList<>();
    int writers = 1 + random.nextInt(2);
    for (int writer = 0; writer < writers; writer++) {
      List<List<Object>> upserted = new ArrayList<>();
      List<List<Object>> deleted = new ArrayList<>();
      for (long key : source.touched(from, through)) {
        String text = source.at(through).get(key);
        boolean untouched = copy == null && text != null && text.equals(source.at(from).get(key));
        if (key % writers == writer) {
          (text == null ? deleted : upserted)
              .add(TestRows.row(key, untouched ? TestRows.UNCHANGED : text));
        }
      }
      segments.add(run.segment(upserted, deleted));
    }
    run.at = (long) through;
    if (copy == null) {
      return run.next(List.of(), segments, false);
    }
    // A keyed table's chunk is read at any position that the log reaches later. An append table is
    // read at the position where its copy began.
    int first = copy.finishedChunks().cardinality();
    int last = source.keyed && random.nextBoolean() ? first : CHUNKS - 1;
    List<byte[]> chunks = new ArrayList<>();
    for (int chunk = first; chunk <= last; chunk++) {
      long number = chunk;
      List<List<Object>> rows =
          source.rows(source.keyed ? random.nextInt(from, through + 1) : from);
      chunks.add(
          run.write(rows.stream().filter(row -> (long) row.get(0) % CHUNKS == number).toList()));
    }
    TableState next = run.next(chunks, segments, last == CHUNKS - 1).next();
    return new TableCommit(
        chunks,
        segments,
        next.copy() == null
            ? next
            : new TableState(
                next.pipeline(),
                next.sequence(),
                next.author(),
                next.published(),
                next.copy().withChunk(new ChunkPlan(CHUNKS, 0, ""), first, 0)));
  }

  void commit(TableCommit commit) {
    run.commit(commit);
  }

  @Override
  public void close() {
    run.close();
  }
}
