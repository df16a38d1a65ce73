package io.urutau.source.kafka;

import io.urutau.error.UrutauException;
import io.urutau.source.kafka.message.MessageDecoder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What the log reader's thread and the fetchers share while a topic is fetched for one table. Once
 * the feed has ended, the fetchers drop its partitions and the log reader ignores its batches.
 */
final class TopicFeed {
  private final Supplier<MessageDecoder> decoders;
  private final Set<TopicPartition> paused = ConcurrentHashMap.newKeySet();
  private volatile boolean ended;
  private volatile @Nullable UrutauException failure;

  TopicFeed(Supplier<MessageDecoder> decoders) {
    this.decoders = decoders;
  }

  MessageDecoder newDecoder() {
    return decoders.get();
  }

  /** Stops or resumes fetching a partition. */
  void setPaused(TopicPartition partition, boolean pause) {
    if (pause) {
      paused.add(partition);
    } else {
      paused.remove(partition);
    }
  }

  boolean isPaused(TopicPartition partition) {
    return paused.contains(partition);
  }

  void end() {
    ended = true;
  }

  boolean hasEnded() {
    return ended;
  }

  /** Ends the feed because of an error, unless it has ended already. */
  synchronized void fail(UrutauException error) {
    if (!ended) {
      failure = error;
      ended = true;
    }
  }

  void throwIfFailed() {
    UrutauException error = failure;
    if (error != null) {
      throw error;
    }
  }
}
