package io.urutau.source.kafka;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.error.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.source.kafka.message.MessageChange;
import io.urutau.source.kafka.message.MessageDecoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A thread that fetches and decodes the messages of some partitions, with its own consumer. An
 * error of one topic or message fails only that {@link TopicFeed}, and any other ends the thread.
 */
final class PartitionFetcher {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
  private static final Duration IDLE_SLEEP = Duration.ofMillis(10);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  /** An estimate of the bytes that the Java objects around one message or header take. */
  private static final int MESSAGE_OVERHEAD = 200;

  private final KafkaCluster cluster;
  private final FetchQueue out;
  private final int pollBytes;
  private final Map<TopicFeed, MessageDecoder> decoders = new HashMap<>();

  /** This thread's partitions, including the paused ones. */
  private final Map<TopicPartition, FedPartition> partitions = new ConcurrentHashMap<>();

  /** The partitions that the consumer has, at the offsets that they need next. */
  private Map<TopicPartition, FedPartition> assigned = Map.of();

  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Thread thread = DaemonThreads.named("kafka").newThread(this::run);
  private volatile boolean closed;

  /**
   * Consecutive messages of one partition, with their decoded changes.
   *
   * @param changes one change for each message. Their rows are in {@code rows}
   * @param next the offset after the batch, which may be past transaction markers and aborted
   *     messages
   * @param bytes the memory that the messages and their rows take
   * @param otherKey whether the messages' key is known to differ from the table's key
   */
  record FetchedBatch(
      TopicFeed feed,
      TopicPartition partition,
      List<ConsumerRecord<byte[], byte[]>> messages,
      List<MessageChange> changes,
      RowBatch rows,
      long next,
      long bytes,
      boolean otherKey) {}

  private static final class FedPartition {
    private final TopicFeed feed;
    private OffsetAndMetadata next;
    private boolean unread = true;

    FedPartition(TopicFeed feed, long offset) {
      this.feed = feed;
      next = new OffsetAndMetadata(offset);
    }
  }

  PartitionFetcher(KafkaCluster cluster, FetchQueue out, int pollBytes) {
    this.cluster = cluster;
    this.out = out;
    this.pollBytes = pollBytes;
  }

  void start() {
    thread.start();
  }

  /** Adds a partition, which is read from this offset. Any thread may call this. */
  void add(TopicFeed feed, TopicPartition partition, long offset) {
    partitions.put(partition, new FedPartition(feed, offset));
  }

  /** Whether this thread fetches the partition for a feed that has not ended. */
  boolean has(TopicPartition partition) {
    FedPartition fed = partitions.get(partition);
    return fed != null && !fed.feed.hasEnded();
  }

  int partitionCount() {
    return partitions.size();
  }

  /** Rethrows the error that ended the thread, if there was one. */
  void throwIfFailed() {
    try {
      ended.getNow(null);
    } catch (CompletionException e) {
      throw e.getCause() instanceof UrutauException coded ? coded : e;
    }
  }

  /**
   * Stops the fetchers, and waits a few seconds for them to close their consumers. Closing needs
   * classes that can no longer be loaded once the job has ended.
   */
  static void closeAll(List<PartitionFetcher> fetchers) {
    fetchers.forEach(PartitionFetcher::stop);
    CompletableFuture.allOf(
            fetchers.stream().map(fetcher -> fetcher.ended).toArray(CompletableFuture<?>[]::new))
        .exceptionally(failure -> null)
        .completeOnTimeout(null, CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  /** The interrupt ends a request to the schema registry, or a wait for room in the queue. */
  private synchronized void stop() {
    if (!closed) {
      closed = true;
      thread.interrupt();
    }
  }

  /**
   * Prevents further interrupts. A consumer that is interrupted while it closes leaks resources.
   */
  private synchronized void refuseInterrupts() {
    closed = true;
    Thread.interrupted();
  }

  private void run() {
    try {
      KafkaConsumer<byte[], byte[]> consumer = cluster.newConsumer(pollBytes);
      try {
        while (!closed) {
          assign(consumer);
          fetch(consumer);
        }
      } finally {
        refuseInterrupts();
        consumer.close(CloseOptions.timeout(Duration.ZERO));
      }
      ended.complete(null);
    } catch (InterruptedException | RuntimeException | Error e) {
      ended.completeExceptionally(e instanceof KafkaException ? cluster.toCodedError(e) : e);
    }
  }

  /**
   * Assigns the partitions that are not paused. This does not use the consumer's own {@code pause},
   * with which it would keep in memory the whole response that holds the partition's next messages.
   */
  private void assign(KafkaConsumer<byte[], byte[]> consumer) {
    partitions.values().removeIf(fed -> fed.feed.hasEnded());
    decoders.keySet().removeIf(TopicFeed::hasEnded);
    Map<TopicPartition, FedPartition> wanted = new HashMap<>(partitions);
    wanted.entrySet().removeIf(each -> each.getValue().feed.isPaused(each.getKey()));
    if (!wanted.equals(assigned)) {
      consumer.assign(wanted.keySet());
      wanted.forEach(
          (partition, fed) -> {
            if (!fed.equals(assigned.get(partition))) {
              consumer.seek(partition, fed.next);
            }
          });
      assigned = wanted;
    }
  }

  private void fetch(KafkaConsumer<byte[], byte[]> consumer) throws InterruptedException {
    if (assigned.isEmpty()) {
      Thread.sleep(IDLE_SLEEP.toMillis());
      return;
    }
    ConsumerRecords<byte[], byte[]> all = poll(consumer);
    for (var moved : all.nextOffsets().entrySet()) {
      TopicPartition partition = moved.getKey();
      FedPartition fed = Objects.requireNonNull(assigned.get(partition));
      fed.next = moved.getValue();
      try {
        if (!closed && !fed.feed.hasEnded()) {
          out.put(decode(partition, fed, all.records(partition)));
        }
      } catch (UrutauException e) {
        fed.feed.fail(e);
      }
    }
  }

  /** If the poll fails because of some partitions, this fails their feeds and returns nothing. */
  private ConsumerRecords<byte[], byte[]> poll(KafkaConsumer<byte[], byte[]> consumer) {
    try {
      return consumer.poll(POLL_TIMEOUT);
    } catch (KafkaException e) {
      if (cluster.toCodedError(e).concernsPipeline()) {
        throw e;
      }
      assigned.forEach((partition, fed) -> cluster.errorOf(partition, e).ifPresent(fed.feed::fail));
      // The consumer may have moved past messages of other partitions, which it did not return.
      assigned.forEach((partition, fed) -> consumer.seek(partition, fed.next));
      return ConsumerRecords.empty();
    }
  }

  private FetchedBatch decode(
      TopicPartition partition, FedPartition fed, List<ConsumerRecord<byte[], byte[]>> messages) {
    MessageDecoder decoder = decoders.computeIfAbsent(fed.feed, TopicFeed::newDecoder);
    if (!messages.isEmpty() && fed.unread) {
      fed.unread = false;
      learnFromPrevious(messages.get(0), decoder);
    }
    RowBatch rows = new RowBatch();
    List<MessageChange> changes = new ArrayList<>(messages.size());
    long bytes = MESSAGE_OVERHEAD;
    for (ConsumerRecord<byte[], byte[]> message : messages) {
      changes.add(decoder.decode(message, rows));
      if (decoder.mayHaveMadeUpKey()) {
        MadeUpKeyCheck.requireReal(cluster, message, decoder);
      }
      bytes += bytesOf(message);
    }
    return new FetchedBatch(
        fed.feed,
        partition,
        messages,
        changes,
        rows,
        fed.next.offset(),
        bytes + rows.array().length,
        decoder.hasOtherKey());
  }

  /**
   * Estimates a message's size in memory. Reading a header also makes the client copy it, so that
   * it no longer keeps the whole fetch response alive.
   */
  private static long bytesOf(ConsumerRecord<byte[], byte[]> message) {
    long bytes = MESSAGE_OVERHEAD + length(message.key()) + length(message.value());
    for (Header header : message.headers()) {
      bytes += MESSAGE_OVERHEAD + header.key().length() + length(header.value());
    }
    return bytes;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  /**
   * If a partition resumes at a tombstone, shows the decoder the last message before it that has a
   * value. The meaning of the tombstone depends on that message, which an earlier run read.
   */
  private void learnFromPrevious(ConsumerRecord<byte[], byte[]> first, MessageDecoder decoder) {
    if (MessageDecoder.isTombstone(first)) {
      try (TopicHistoryReader history = new TopicHistoryReader(cluster)) {
        history
            .findBefore(first, earlier -> !MessageDecoder.isTombstone(earlier))
            .ifPresent(decoder::learnFrom);
      }
    }
  }
}
