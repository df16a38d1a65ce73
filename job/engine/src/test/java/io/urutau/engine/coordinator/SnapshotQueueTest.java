package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.generation;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.source.ChunkSizing;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SnapshotQueueTest {
  @Test
  void aTableWhoseAttemptFailsLetsTheOthersGoFirstAndGetsMoreTime() {
    List<String> opened = new ArrayList<>();
    WorkerConnections workers = new WorkerConnections();
    workers.add(
        WorkerRole.READER,
        0,
        1,
        command -> {
          WorkerCommand.OpenSnapshot open = (WorkerCommand.OpenSnapshot) command;
          opened.add(open.table().id() + " for " + open.timeout().toSeconds());
        });
    SnapshotQueue queue = new SnapshotQueue(workers, new ChunkSizing(0, 1));

    IntStream.range(0, 4).forEach(table -> queue.add(generation(table)));
    assertThat(opened).containsExactly("0 for 2", "1 for 2", "2 for 2");

    opened.clear();
    queue.attemptFailed(generation(0));
    queue.remove(generation(1));
    assertThat(opened).containsExactly("3 for 2", "0 for 4");
  }
}
