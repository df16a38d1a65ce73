package io.urutau.engine.reader;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CommitWindowTest {
  @Test
  void oneCommitCoversAllEarlierBoundaries() {
    CommitWindow window = new CommitWindow();
    LongStream.of(2, 5, 9).forEach(window::sent);
    assertThat(window.size()).isEqualTo(3);

    window.committed(6);
    assertThat(window.size()).isOne();
  }
}
