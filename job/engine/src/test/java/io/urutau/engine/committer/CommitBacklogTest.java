package io.urutau.engine.committer;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WrittenFiles;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommitBacklogTest {
  @TempDir Path folder;

  @Test
  void aCutWaitsForAllWritersAndTakesOnlyTheirSegmentsBeforeIt() {
    CommitBacklog backlog = new CommitBacklog(2);
    backlog.add(0, segment("first of 0"));
    backlog.add(boundary(0, 1));
    backlog.add(0, segment("after the cut"));
    backlog.add(1, segment("first of 1"));
    assertThat(backlog.take()).isEmpty();

    backlog.add(boundary(1, 1));

    assertThat(backlog.take().orElseThrow().segments())
        .extracting(segment -> new String(segment.files(), StandardCharsets.UTF_8))
        .containsExactly("first of 0", "first of 1");
    assertThat(backlog.take()).isEmpty();
  }

  @Test
  void aTableThatFellBehindStopsAtCutsThatOthersStopAtToo() {
    CommitBacklog backlog = new CommitBacklog(1);
    LongStream.of(5, 6, 7, 9, 10, 11).forEach(number -> backlog.add(boundary(0, number)));

    assertThat(Stream.generate(backlog::take).takeWhile(Optional::isPresent).map(Optional::get))
        .extracting(
            work -> work.boundaries().stream().map(DataMessage.CommitBoundary::number).toList())
        .containsExactly(List.of(5L, 6L, 7L), List.of(9L, 10L), List.of(11L));
  }

  @Test
  void keysPastTheMemoryBudgetComeBackFromDiskAndLeaveNoFile() throws IOException {
    RowBatch keys = new RowBatch();
    RowBuilder builder = new RowBuilder();
    for (long key = 0; key < 1_100_000; key++) {
      builder.begin(1).setLong(0, key);
      keys.add(builder.row());
    }

    SegmentSpool.SpooledBatch spooledBatch = new SegmentSpool(folder).hold(keys);

    assertThat(spooledBatch.read()).isNotSameAs(keys);
    assertThat(spooledBatch.read().array()).isEqualTo(Arrays.copyOf(keys.array(), keys.length()));
    spooledBatch.release();
    assertThat(folder).isEmptyDirectory();
  }

  private PendingSegment segment(String name) {
    WrittenFiles files = new WrittenFiles(name.getBytes(StandardCharsets.UTF_8));
    return PendingSegment.of(
        new DataMessage.SegmentWritten(
            1,
            new TableGeneration(0, 1),
            0,
            0,
            0,
            null,
            files,
            new RowBatch(),
            new RowBatch(),
            new RowBatch()),
        new SegmentSpool(folder));
  }

  private static DataMessage.CommitBoundary boundary(int writer, long number) {
    return new DataMessage.CommitBoundary(
        1,
        new TableGeneration(0, 1),
        writer,
        number,
        Instant.EPOCH,
        null,
        0,
        List.of(),
        false,
        0,
        0);
  }
}
