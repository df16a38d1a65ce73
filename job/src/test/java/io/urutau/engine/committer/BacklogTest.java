package io.urutau.engine.committer;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.ByteString;
import io.urutau.engine.protocol.Message;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BacklogTest {
  @TempDir Path folder;

  @Test
  void aCutWaitsForAllWritersAndTakesOnlyTheirSegmentsBeforeIt() {
    Backlog backlog = new Backlog(2);
    backlog.add(0, segment("first of 0"));
    backlog.add(cut(0, 1));
    backlog.add(0, segment("after the cut"));
    backlog.add(1, segment("first of 1"));
    assertThat(backlog.take()).isEmpty();

    backlog.add(cut(1, 1));

    assertThat(backlog.take().orElseThrow().segments())
        .extracting(segment -> new String(segment.files(), StandardCharsets.UTF_8))
        .containsExactly("first of 0", "first of 1");
    assertThat(backlog.take()).isEmpty();
  }

  @Test
  void aTableThatFellBehindStopsAtCutsThatOthersStopAtToo() {
    Backlog backlog = new Backlog(1);
    LongStream.of(5, 6, 7, 9, 10, 11).forEach(number -> backlog.add(cut(0, number)));

    assertThat(Stream.generate(backlog::take).takeWhile(Optional::isPresent).map(Optional::get))
        .extracting(work -> work.cuts().stream().map(Message.Cut::number).toList())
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

    Spool.Held held = new Spool(folder).hold(keys);

    assertThat(held.read()).isNotSameAs(keys);
    assertThat(held.read().array()).isEqualTo(Arrays.copyOf(keys.array(), keys.length()));
    held.release();
    assertThat(folder).isEmptyDirectory();
  }

  private HeldSegment segment(String name) {
    ByteString files = new ByteString(name.getBytes(StandardCharsets.UTF_8));
    return HeldSegment.of(
        new Message.Written(
            1, 0, 0, 0, 0, null, files, new RowBatch(), new RowBatch(), new RowBatch()),
        new Spool(folder));
  }

  private static Message.Cut cut(int writer, long number) {
    return new Message.Cut(1, 0, writer, number, null, 0, List.of(), false, 0, 0);
  }
}
