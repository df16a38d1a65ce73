package io.urutau.source;

import io.urutau.error.CodedEvent;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A message or a value that a source has left out, and that is to be recorded in the target's table
 * of dead letters.
 */
public sealed interface DeadLetter {
  /** Why it was left out. */
  CodedEvent error();

  /** The message concerned. Its partition and offset identify the letter. */
  MessageInfo message();

  /**
   * A whole message that was skipped.
   *
   * @param bytes its value, from the buffer's position to its limit; null if it has none
   */
  record SkippedMessage(CodedEvent error, MessageInfo message, @Nullable ByteBuffer bytes)
      implements DeadLetter {}

  /**
   * A value for which the source has put null into the message's row.
   *
   * @param value its text, or null if that is not known
   */
  record NulledValue(CodedEvent error, MessageInfo message, String column, @Nullable String value)
      implements DeadLetter {}
}
