package io.urutau.source.kafka;

import io.urutau.row.RowBatch;
import io.urutau.source.kafka.message.KeyChangeHalf;
import io.urutau.source.kafka.message.MessageChange;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One partition's messages that have been fetched but not yet emitted. Only the log reader's thread
 * uses it.
 */
final class PartitionQueue {
  final TopicPartition partition;
  final CompactedDeleteCheck deleteCheck;

  private final TopicFeed feed;
  private final Deque<PartitionFetcher.FetchedBatch> batches = new ArrayDeque<>();
  private int headIndex;
  private long bytes;
  private long next;
  private long waitingSince;

  /** A message and its decoded change. The change's rows are in {@code rows}. */
  record DecodedMessage(
      ConsumerRecord<byte[], byte[]> message, MessageChange change, RowBatch rows) {}

  PartitionQueue(TopicPartition partition, long from, TopicFeed feed) {
    this.partition = partition;
    this.feed = feed;
    deleteCheck = new CompactedDeleteCheck(partition, from);
    next = from;
  }

  /** Returns the offset after the messages that have been taken. */
  long next() {
    return next;
  }

  /** Returns the offset after the messages that have been fetched. */
  long fetchedThrough() {
    return batches.isEmpty() ? next : batches.getLast().next();
  }

  boolean isEmpty() {
    return batches.isEmpty();
  }

  void add(PartitionFetcher.FetchedBatch batch) {
    batches.add(batch);
    bytes += batch.bytes();
    dropFinished();
  }

  /**
   * Pauses the partition while this many bytes are queued, unless its first message can be paired
   * only by fetching more.
   */
  void limitTo(long maxBytes) {
    feed.setPaused(partition, bytes >= maxBytes && !needsMore());
  }

  /** Whether a message that is not fetched yet could be the next half of a change of key. */
  boolean needsMore() {
    if (isEmpty()) {
      return true;
    }
    KeyChangeHalf half = first().change().keyChange();
    return half != null && half.deletes() && following() == null;
  }

  /** Whether the queue has a message, and the first one is before this offset. */
  boolean startsBefore(long offset) {
    return !isEmpty() && batches.element().messages().get(headIndex).offset() < offset;
  }

  DecodedMessage first() {
    PartitionFetcher.FetchedBatch batch = batches.element();
    return new DecodedMessage(
        batch.messages().get(headIndex), batch.changes().get(headIndex), batch.rows());
  }

  /**
   * Returns the first change after the head of the queue that has any effect, or null if none is
   * fetched.
   */
  @Nullable MessageChange following() {
    int from = headIndex + 1;
    for (PartitionFetcher.FetchedBatch batch : batches) {
      for (int index = from; index < batch.changes().size(); index++) {
        if (batch.changes().get(index).action() != MessageChange.RowAction.NONE) {
          return batch.changes().get(index);
        }
      }
      from = 0;
    }
    return null;
  }

  DecodedMessage take() {
    DecodedMessage first = first();
    next = first.message().offset() + 1;
    waitingSince = 0;
    headIndex++;
    dropFinished();
    return first;
  }

  /**
   * Returns when the first message was sent, or when it began to wait if that is earlier. The time
   * is in milliseconds since 1970.
   */
  long waitingSince() {
    if (waitingSince == 0) {
      long sentAt = first().message().timestamp();
      long now = System.currentTimeMillis();
      waitingSince = sentAt > 0 ? Math.min(sentAt, now) : now;
    }
    return waitingSince;
  }

  private void dropFinished() {
    while (!batches.isEmpty() && headIndex == batches.element().messages().size()) {
      PartitionFetcher.FetchedBatch finished = batches.remove();
      next = finished.next();
      bytes -= finished.bytes();
      headIndex = 0;
      if (batches.isEmpty()) {
        feed.setPaused(partition, false);
      }
    }
  }
}
