package io.urutau.source.kafka.message;

import io.urutau.error.CodedEvent;
import org.jspecify.annotations.Nullable;

/**
 * The change that one message makes to its table.
 *
 * @param columns the columns that its rows are packed for
 * @param before the offset of the old row or key in the batch that it was decoded into, or -1
 * @param after the offset of the new row in that batch, or -1
 * @param committedAt the source's commit time in milliseconds since 1970, or 0 if unknown
 * @param keyChange null unless the message is, or may be, half of a change of key
 * @param deadLetter why the message is skipped, if it is to be recorded as a dead letter
 */
public record MessageChange(
    RowAction action,
    TopicColumns.ColumnsVersion columns,
    int before,
    int after,
    long committedAt,
    @Nullable KeyChangeHalf keyChange,
    @Nullable CodedEvent deadLetter) {
  MessageChange(
      RowAction action,
      TopicColumns.ColumnsVersion columns,
      int before,
      int after,
      long committedAt,
      @Nullable KeyChangeHalf keyChange) {
    this(action, columns, before, after, committedAt, keyChange, null);
  }

  static MessageChange skipped(
      TopicColumns.ColumnsVersion columns, @Nullable CodedEvent deadLetter) {
    return new MessageChange(RowAction.SKIPPED, columns, -1, -1, 0, null, deadLetter);
  }

  static MessageChange withoutRows(RowAction action, TopicColumns.ColumnsVersion columns) {
    return new MessageChange(action, columns, -1, -1, 0, null);
  }

  static MessageChange delete(TopicColumns.ColumnsVersion columns, int oldRow, long committedAt) {
    return new MessageChange(RowAction.DELETE, columns, oldRow, -1, committedAt, null);
  }

  MessageChange halfOf(@Nullable KeyChangeHalf half) {
    return half == null
        ? this
        : new MessageChange(action, columns, before, after, committedAt, half);
  }

  public enum RowAction {
    /** The message has no effect, for example because its row fails the filter. */
    NONE,
    INSERT,
    /** An insert from Debezium's initial snapshot of the table. */
    COPY,
    UPDATE,
    DELETE,
    /** A delete that adds no row to an append table. */
    SKIPPED_DELETE,
    TRUNCATE,
    /** The message cannot be decoded, and the spec says to skip such messages. */
    SKIPPED
  }
}
