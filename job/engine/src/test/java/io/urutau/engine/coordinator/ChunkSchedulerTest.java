package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.assignment;
import static io.urutau.engine.coordinator.SamplePipeline.copying;
import static io.urutau.engine.coordinator.SamplePipeline.generation;
import static io.urutau.engine.coordinator.SamplePipeline.managed;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.source.ChunkPlan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChunkSchedulerTest {
  private final List<String> sent = new ArrayList<>();

  @Test
  void readsNoMoreChunksAtOnceThanAllowedAndSparesTheLogReader() {
    ChunkScheduler scheduler = scheduler(2, 3);

    scheduler.add(table(0), chunks(5), new BitSet(), false);
    assertSent(
        "reader 1: table 0 chunk 0", "reader 0: table 0 chunk 1", "reader 1: table 0 chunk 2");

    scheduler.onEnded(0, generation(0));
    assertSent("reader 0: table 0 chunk 3");
  }

  @Test
  void skipsTheChunksThatAreAlreadyStored() {
    scheduler(1, 4).add(table(0), chunks(4), BitSet.valueOf(new long[] {0b0101}), false);

    assertSent("reader 0: table 0 chunk 1", "reader 0: table 0 chunk 3");
  }

  @Test
  void aSnapshotsChunksGoToTheLogReaderWhichHasItOpen() {
    scheduler(2, 2).add(table(0), chunks(3), new BitSet(), true);

    assertSent("reader 0: table 0 chunk 0", "reader 0: table 0 chunk 1");
  }

  @Test
  void aSmallTableGoesBeforeTheRestOfALargeOne() {
    ChunkScheduler scheduler = scheduler(1, 1);
    scheduler.add(table(0), chunks(9), new BitSet(), false);
    scheduler.add(table(1), chunks(1), new BitSet(), false);
    assertSent("reader 0: table 0 chunk 0");

    scheduler.onEnded(0, generation(0));
    assertSent("reader 0: table 1 chunk 0");
  }

  @Test
  void onlyATableOfOneChunkTakesTheSpareSlot() {
    ChunkScheduler scheduler = scheduler(1, 1, 1);
    scheduler.add(table(0), chunks(9), new BitSet(), false);
    assertSent("reader 0: table 0 chunk 0");

    scheduler.add(table(1), chunks(1), new BitSet(), false);
    scheduler.add(table(2), chunks(1), new BitSet(), false);
    assertSent("reader 0: table 1 chunk 0");

    scheduler.onEnded(0, generation(1));
    scheduler.onEnded(0, generation(2));
    assertSent("reader 0: table 2 chunk 0");
  }

  @Test
  void aChunkThatFailedWaitsWithoutASlot() {
    ChunkScheduler scheduler = scheduler(1, 1);
    scheduler.add(table(0), chunks(1), new BitSet(), false);
    scheduler.add(table(1), chunks(3), new BitSet(), false);
    scheduler.postpone(0, generation(0), 0);
    assertSent("reader 0: table 0 chunk 0", "reader 0: table 1 chunk 0");

    scheduler.resume(generation(0));
    scheduler.onEnded(0, generation(1));
    assertSent("reader 0: table 0 chunk 0");
  }

  @Test
  void aTableThatIsRemovedFreesItsSlotOnce() {
    ChunkScheduler scheduler = scheduler(1, 1);
    scheduler.add(table(0), chunks(2), new BitSet(), false);
    scheduler.add(table(1), chunks(3), new BitSet(), false);

    scheduler.remove(generation(0));
    scheduler.onEnded(0, generation(0));

    assertSent("reader 0: table 0 chunk 0", "reader 0: table 1 chunk 0");
  }

  private static TableAssignment table(int id) {
    return assignment(id, UPSERT, managed(copying(UPSERT, null, 0)).stored(), 0, 0);
  }

  private ChunkScheduler scheduler(int readers, int parallelism) {
    return scheduler(readers, parallelism, 0);
  }

  private ChunkScheduler scheduler(int readers, int parallelism, int spareSlots) {
    WorkerConnections workers = new WorkerConnections();
    for (int index = 0; index < readers; index++) {
      String reader = "reader " + index;
      workers.add(
          WorkerRole.READER,
          index,
          readers,
          command -> sent.add(reader + ": " + describe(command)));
    }
    return new ChunkScheduler(workers, parallelism, spareSlots);
  }

  private void assertSent(String... commands) {
    assertThat(sent).containsExactly(commands);
    sent.clear();
  }

  private static String describe(WorkerCommand command) {
    WorkerCommand.ReadChunk read = (WorkerCommand.ReadChunk) command;
    return "table %d chunk %d".formatted(read.assignment().table().id(), read.chunk());
  }

  private static ChunkPlan chunks(int count) {
    return new ChunkPlan(count, 0, "");
  }
}
