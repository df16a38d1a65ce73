package io.urutau.engine.reader;

import io.urutau.engine.deadletter.DeadLetterEncoder;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.transform.BadValue;
import io.urutau.plan.TablePolicies;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.source.DeadLetter;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the dead letters of a table's log, or of one chunk, to its committer. It must be flushed
 * before the commit boundary or the chunk that they belong to is sent.
 */
final class DeadLetterSender {
  private static final int BATCH_BYTES = 128 << 10;

  private final long epoch;
  private final TableAssignment assignment;
  private final TablePolicies.DeadLetters wanted;
  private final DeadLetterEncoder encoder;
  private final Consumer<DataMessage> out;
  private RowBatch letters = new RowBatch();
  private @Nullable WithheldRows withheld;

  DeadLetterSender(
      long epoch,
      TableAssignment assignment,
      DeadLetterEncoder encoder,
      Consumer<DataMessage> out) {
    this.epoch = epoch;
    this.assignment = assignment;
    this.encoder = encoder;
    this.out = out;
    wanted = assignment.route().policies().deadLetters();
  }

  void nulled(BadValue value) {
    if (wanted == TablePolicies.DeadLetters.VALUES) {
      add(encoder.encode(value));
    }
  }

  /** Takes a letter from the source, and returns whether the spec asks to store it. */
  boolean reported(DeadLetter letter, String position) {
    boolean stored =
        wanted == TablePolicies.DeadLetters.VALUES
            || (wanted == TablePolicies.DeadLetters.MESSAGES
                && letter instanceof DeadLetter.SkippedMessage);
    if (stored) {
      add(encoder.encode(letter, position));
    }
    return stored;
  }

  /** Diverts the letters from now on, while the table's rows are. Null ends that. */
  void withhold(@Nullable WithheldRows rows) {
    withheld = rows;
  }

  void add(Row letter) {
    if (withheld != null) {
      withheld.add(letter);
      return;
    }

    letters.add(letter);
    if (letters.length() >= BATCH_BYTES) {
      flush();
    }
  }

  void flush() {
    if (letters.rows() > 0) {
      out.accept(new DataMessage.DeadLetterBatch(epoch, assignment, letters));
      letters = new RowBatch();
    }
  }
}
