package io.urutau.source.kafka;

import io.urutau.engine.Threads;
import io.urutau.event.UrutauException;
import io.urutau.row.RowBatch;
import io.urutau.source.kafka.message.Change;
import io.urutau.source.kafka.message.Decoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** A thread that fetches and decodes some partitions, with a consumer of its own. */
final class Fetcher {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration CLOSING = Duration.ofSeconds(3);

  private final Brokers brokers;
  private final Function<String, Decoder> newDecoder;
  private final BlockingQueue<Fetched> out;
  private final Queue<Map<TopicPartition, Long>> arrivals = new ConcurrentLinkedQueue<>();
  private final Map<String, Decoder> decoders = new HashMap<>();
  private final Set<TopicPartition> held = ConcurrentHashMap.newKeySet();

  /** The partitions that have given no message yet. */
  private final Set<TopicPartition> unread = new HashSet<>();

  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Thread thread = Threads.named("kafka").newThread(this::run);
  private volatile boolean closed;

  /**
   * A stretch of one partition.
   *
   * @param changes one for each message, with their rows in {@code rows}
   * @param next the offset after the stretch, which may end in markers and aborted messages
   */
  record Fetched(
      TopicPartition partition,
      List<ConsumerRecord<byte[], byte[]>> messages,
      List<Change> changes,
      RowBatch rows,
      long next) {}

  Fetcher(Brokers brokers, Function<String, Decoder> newDecoder, BlockingQueue<Fetched> out) {
    this.brokers = brokers;
    this.newDecoder = newDecoder;
    this.out = out;
  }

  void start() {
    thread.start();
  }

  /** Has it read a further partition, from this offset. */
  void add(TopicPartition partition, long offset) {
    arrivals.add(Map.of(partition, offset));
  }

  /** Has it leave a partition alone for now, or go on with it. */
  void hold(TopicPartition partition, boolean hold) {
    if (hold) {
      held.add(partition);
    } else {
      held.remove(partition);
    }
  }

  /** Throws what it has failed with, if it has. */
  void check() {
    try {
      ended.getNow(null);
    } catch (CompletionException e) {
      throw e.getCause() instanceof UrutauException coded ? coded : e;
    }
  }

  /**
   * Waits a while for their consumers to be closed, which needs classes that cannot be loaded once
   * the job has ended.
   */
  static void closeAll(List<Fetcher> fetchers) {
    fetchers.forEach(Fetcher::stop);
    CompletableFuture.allOf(
            fetchers.stream().map(fetcher -> fetcher.ended).toArray(CompletableFuture<?>[]::new))
        .exceptionally(failure -> null)
        .completeOnTimeout(null, CLOSING.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  /** The interrupt ends a request to the schema registry. */
  private synchronized void stop() {
    if (!closed) {
      closed = true;
      thread.interrupt();
    }
  }

  /** A consumer that is interrupted while it closes leaves parts of itself open. */
  private synchronized void refuseInterrupts() {
    closed = true;
    Thread.interrupted();
  }

  private void run() {
    try {
      KafkaConsumer<byte[], byte[]> consumer = brokers.newConsumer();
      try {
        while (!closed) {
          assignArrivals(consumer);
          fetch(consumer);
        }
      } finally {
        refuseInterrupts();
        consumer.close(CloseOptions.timeout(Duration.ZERO));
      }
      ended.complete(null);
    } catch (InterruptedException | RuntimeException | Error e) {
      ended.completeExceptionally(e instanceof KafkaException ? brokers.coded(e) : e);
    }
  }

  private void assignArrivals(KafkaConsumer<byte[], byte[]> consumer) {
    Map<TopicPartition, Long> arrived = new HashMap<>();
    for (Map<TopicPartition, Long> next = arrivals.poll(); next != null; next = arrivals.poll()) {
      arrived.putAll(next);
    }
    if (!arrived.isEmpty()) {
      consumer.assign(
          Stream.concat(consumer.assignment().stream(), arrived.keySet().stream()).toList());
      arrived.forEach(consumer::seek);
      unread.addAll(arrived.keySet());
    }
  }

  private void fetch(KafkaConsumer<byte[], byte[]> consumer) throws InterruptedException {
    consumer.resume(consumer.paused().stream().filter(each -> !held.contains(each)).toList());
    consumer.pause(List.copyOf(held));
    ConsumerRecords<byte[], byte[]> all = consumer.poll(POLL);
    for (var moved : all.nextOffsets().entrySet()) {
      TopicPartition partition = moved.getKey();
      Decoder decoder = decoders.computeIfAbsent(partition.topic(), newDecoder);
      List<ConsumerRecord<byte[], byte[]>> messages = all.records(partition);
      if (!messages.isEmpty() && unread.remove(partition)) {
        recall(messages.get(0), decoder);
      }
      RowBatch rows = new RowBatch();
      List<Change> changes = new ArrayList<>(messages.size());
      for (ConsumerRecord<byte[], byte[]> message : messages) {
        changes.add(decoder.decode(message, rows));
      }
      Fetched fetched = new Fetched(partition, messages, changes, rows, moved.getValue().offset());
      for (boolean taken = false; !taken && !closed; ) {
        taken = out.offer(fetched, POLL.toMillis(), TimeUnit.MILLISECONDS);
      }
    }
  }

  /** What a tombstone means depends on the messages before it, which an earlier run has read. */
  private void recall(ConsumerRecord<byte[], byte[]> first, Decoder decoder) {
    if (Decoder.isTombstone(first)) {
      try (TopicHistory history = new TopicHistory(brokers)) {
        history.before(first, earlier -> !Decoder.isTombstone(earlier)).ifPresent(decoder::recall);
      }
    }
  }
}
