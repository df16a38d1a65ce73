package io.urutau.source.kafka;

import io.urutau.source.kafka.PartitionQueue.DecodedMessage;
import io.urutau.source.kafka.message.KeyChangeHalf;
import io.urutau.source.kafka.message.MessageChange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Merges one topic's partitions into one sequence, in which the two halves of a change of key are
 * emitted together.
 *
 * <p>Debezium sends such a change as a delete and a create, often to different partitions. The new
 * row may need values of the old one, so no commit may fall between the two. A partition that
 * reaches one half therefore waits until another partition reaches the other half.
 */
final class PartitionMerger {
  /** If the other half is not in the topic after this long, it was compacted or filtered out. */
  private static final Duration PAIRING_TIMEOUT = Duration.ofSeconds(10);

  private final Supplier<OffsetPosition> fetchEnds;
  private final List<PartitionQueue> queues = new ArrayList<>();
  private final Set<PartitionQueue> waiting = new LinkedHashSet<>();
  private @Nullable OffsetPosition ends;

  /** Receives the messages in their merged order. */
  interface MessageReceiver {
    void emit(DecodedMessage message);

    void emitPair(DecodedMessage delete, DecodedMessage create);
  }

  PartitionMerger(Supplier<OffsetPosition> fetchEnds) {
    this.fetchEnds = fetchEnds;
  }

  /**
   * Returns the queues, indexed by partition number. The caller adds new partitions to this list.
   */
  List<PartitionQueue> queues() {
    return queues;
  }

  void clear() {
    queues.clear();
    waiting.clear();
  }

  void add(PartitionFetcher.FetchedBatch batch) {
    PartitionQueue queue = queues.get(batch.partition().partition());
    queue.add(batch);
    waiting.add(queue);
  }

  boolean hasMessages() {
    return !waiting.isEmpty();
  }

  /**
   * Emits every message that need not wait, and returns whether there were any.
   *
   * @param limits gives the offset at which each partition stops, except to complete a pair
   */
  boolean drain(MessageReceiver receiver, ToLongFunction<TopicPartition> limits) {
    boolean any = false;
    while (!waiting.isEmpty()) {
      boolean moved = false;
      for (PartitionQueue queue : waiting) {
        long limit = limits.applyAsLong(queue.partition);
        while (queue.startsBefore(limit) && emitFirst(queue, receiver)) {
          moved = true;
        }
      }
      waiting.removeIf(PartitionQueue::isEmpty);
      if (!moved && !emitUnpaired(receiver, limits)) {
        break;
      }
      any = true;
    }
    return any;
  }

  /** Pauses each waiting partition that has this many bytes queued, and resumes the others. */
  void limitWaitingTo(long bytesEach) {
    waiting.forEach(queue -> queue.limitTo(bytesEach));
  }

  /** Emits the queue's first message. Returns false if that has to wait for its other half. */
  private boolean emitFirst(PartitionQueue queue, MessageReceiver receiver) {
    KeyChangeHalf half = queue.first().change().keyChange();
    if (half != null && emitPair(queue, half, receiver)) {
      return true;
    }
    if (half != null && half.hasHeader()) {
      return false;
    }
    receiver.emit(queue.take());
    return true;
  }

  private boolean emitPair(PartitionQueue queue, KeyChangeHalf half, MessageReceiver receiver) {
    MessageChange following = half.deletes() ? queue.following() : null;
    if (following != null && half.completes(following.keyChange())) {
      DecodedMessage delete = queue.take();
      while (queue.first().change().action() == MessageChange.RowAction.NONE) {
        queue.take();
      }
      receiver.emitPair(delete, queue.take());
      return true;
    }
    for (PartitionQueue other : waiting) {
      if (!other.isEmpty() && half.completes(other.first().change().keyChange())) {
        receiver.emitPair(
            (half.deletes() ? queue : other).take(), (half.deletes() ? other : queue).take());
        return true;
      }
    }
    return false;
  }

  /** Emits the oldest waiting half alone, once no partition can still deliver its other half. */
  private boolean emitUnpaired(MessageReceiver receiver, ToLongFunction<TopicPartition> limits) {
    if (waiting.isEmpty()
        || !waiting.stream()
            .allMatch(queue -> queue.startsBefore(limits.applyAsLong(queue.partition)))) {
      return false;
    }
    PartitionQueue oldest =
        Collections.min(waiting, Comparator.comparingLong(PartitionQueue::waitingSince));
    long due = oldest.waitingSince() + PAIRING_TIMEOUT.toMillis();
    if (System.currentTimeMillis() < due) {
      return false;
    }
    if (ends == null || ends.caughtUpAt(oldest.partition.topic()) < due) {
      ends = fetchEnds.get();
    }
    for (PartitionQueue queue : queues) {
      if (queue.needsMore() && queue.fetchedThrough() < ends.of(queue.partition)) {
        return false;
      }
    }
    receiver.emit(oldest.take());
    return true;
  }
}
