package io.urutau.engine.reader;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.row.RowBatch;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ReaderOutboxTest {
  @Test
  void aMessageLargerThanAllItsRoomPassesAlone() throws InterruptedException {
    ReaderOutbox outbox = new ReaderOutbox();
    DataMessage huge =
        new DataMessage.ChangeBatch(
            1, new TableGeneration(0, 1), 0, new RowBatch(new byte[65 << 20], 0));
    DataMessage small =
        new DataMessage.ChangeBatch(1, new TableGeneration(0, 1), 0, new RowBatch());

    assertThat(outbox.offer(huge, Duration.ZERO)).isTrue();
    assertThat(outbox.offer(small, Duration.ZERO)).isFalse();
    assertThat(outbox.poll()).isSameAs(huge);
    assertThat(outbox.offer(small, Duration.ZERO)).as("while it is passed on").isFalse();
    assertThat(outbox.poll()).isNull();
    assertThat(outbox.offer(small, Duration.ZERO)).isTrue();
  }
}
