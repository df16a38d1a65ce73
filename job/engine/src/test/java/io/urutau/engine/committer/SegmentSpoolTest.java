package io.urutau.engine.committer;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SegmentSpoolTest {
  @TempDir Path folder;

  @Test
  @EnabledOnOs(OS.LINUX)
  void thousandsOfBatchesShareOneFileThatGoesWithTheLastOfThem() throws IOException {
    SegmentSpool spool = new SegmentSpool(folder);
    List<SegmentSpool.SpooledBatch> held =
        IntStream.range(0, 4000).mapToObj(number -> spool.hold(batch(number))).toList();
    assertThat(openFiles()).isEqualTo(1);

    for (int number = 0; number < held.size(); number++) {
      assertThat(held.get(number).read().iterator().next().longAt(0)).isEqualTo(number);
      held.get(number).release();
    }
    assertThat(openFiles()).isZero();
  }

  private static RowBatch batch(int number) {
    RowBuilder row = new RowBuilder().begin(2);
    row.setLong(0, number);
    row.setBytes(1, new byte[8 << 10]);
    RowBatch batch = new RowBatch();
    batch.add(row.row());
    return batch;
  }

  private long openFiles() throws IOException {
    Path real = folder.toRealPath();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return descriptors.filter(descriptor -> pointsInto(descriptor, real)).count();
    }
  }

  private static boolean pointsInto(Path descriptor, Path folder) {
    try {
      return Files.readSymbolicLink(descriptor).startsWith(folder);
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }
}
