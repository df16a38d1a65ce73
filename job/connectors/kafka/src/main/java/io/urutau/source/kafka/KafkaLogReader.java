package io.urutau.source.kafka;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import io.urutau.source.kafka.PartitionQueue.DecodedMessage;
import io.urutau.source.kafka.message.MessageChange;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads all of a pipeline's topics as one log. Several {@link PartitionFetcher} threads fetch and
 * decode the partitions. The thread that calls {@link #read} passes the rows to the listener and
 * tracks the offsets.
 */
final class KafkaLogReader implements LogReader {
  private static final int MAX_FETCHERS = 8;
  private static final long POLL_MILLIS = 20;

  /**
   * The limit on the bytes in the queue from the fetchers. The partitions that wait for the other
   * half of a change of key share the same amount again.
   */
  private static final int QUEUE_BYTES =
      (int) Math.min(Runtime.getRuntime().maxMemory() / 32, 64 << 20);

  private final KafkaCluster cluster;
  private final List<FollowedTopic> topics;
  private final Map<String, Integer> tables = new HashMap<>();
  private final int maxFetchers =
      Math.min(MAX_FETCHERS, Math.max(2, Runtime.getRuntime().availableProcessors()));
  private final int pollBytes = Math.min(BoundedConsumer.POLL_BYTES, QUEUE_BYTES / 2 / maxFetchers);
  private final List<PartitionFetcher> fetchers = new ArrayList<>();
  private final TopicHistoryReader history;
  private final MessageChangeEmitter emitter;
  private FetchQueue fetched = new FetchQueue(QUEUE_BYTES);
  private List<KafkaCluster.TopicInfo> described = List.of();
  private int partitions;
  private boolean started;

  KafkaLogReader(KafkaCluster cluster, List<FollowedTopic> topics) {
    this.cluster = cluster;
    this.topics = topics;
    history = new TopicHistoryReader(cluster);
    emitter = new MessageChangeEmitter(history);
    topics.forEach(topic -> tables.put(topic.name(), tables.size()));
    refreshTopics();
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    if (!started) {
      started = true;
      fetchEnds();
      IntStream.range(0, topics.size())
          .forEach(table -> topics.get(table).announceCurrent(table, listener));
    }
    fetchers.forEach(PartitionFetcher::throwIfFailed);
    PartitionFetcher.FetchedBatch next = fetched.poll(POLL_MILLIS);
    if (next != null) {
      topics.get(tableOf(next.partition().topic())).add(next);
    }
    boolean any = next != null;
    for (int table = 0; table < topics.size(); table++) {
      FollowedTopic topic = topics.get(table);
      if (topic.outgrown.any() && topic.widen(table, listener)) {
        rewind(topic);
      }
      if (!topic.outgrown.any()) {
        any |= emitter.drain(table, topic, listener);
      }
      topic.merger.limitWaitingTo(QUEUE_BYTES / partitions);
    }
    return any;
  }

  @Override
  public void follow(List<FollowedTable> added) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void unfollow(int table) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean inTransaction() {
    return false;
  }

  @Override
  public LogPosition position() {
    Map<String, Long> times = new HashMap<>();
    topics.forEach(topic -> times.put(topic.name(), topic.caughtUpAt()));
    return new OffsetPosition(offsets(topics).next(), times);
  }

  @Override
  public boolean isExact(int table) {
    return topics.get(table).isExact();
  }

  /** This call also detects an outage. A consumer would wait for the brokers without an error. */
  @Override
  public Optional<LogPosition> head() {
    try {
      return Optional.of(fetchEnds());
    } catch (UrutauException e) {
      refreshTopics();
      throw e;
    }
  }

  @Override
  public String transaction() {
    ConsumerRecord<byte[], byte[]> current = Objects.requireNonNull(emitter.current()).message();
    return current.topic() + ":p" + current.partition() + "=" + current.offset();
  }

  @Override
  public Optional<Instant> commitTime() {
    DecodedMessage current = emitter.current();
    return current != null && current.change().committedAt() != 0
        ? Optional.of(Instant.ofEpochMilli(current.change().committedAt()))
        : message().flatMap(MessageInfo::time);
  }

  @Override
  public String phase() {
    DecodedMessage current = emitter.current();
    return current != null && current.change().action() == MessageChange.RowAction.COPY
        ? "snapshot"
        : "stream";
  }

  @Override
  public Optional<MessageInfo> message() {
    return Optional.ofNullable(emitter.current())
        .map(current -> new KafkaMessageInfo(current.message()));
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    refreshTopics();
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void confirm(LogPosition position) {}

  @Override
  public void keepAlive() {}

  @Override
  public void close() {
    PartitionFetcher.closeAll(fetchers);
    history.close();
  }

  /** Fails if a topic was deleted or recreated, and starts reading any new partitions. */
  private void refreshTopics() {
    described = cluster.topics(topics.stream().map(FollowedTopic::name).toList());
    described.forEach(topic -> topics.get(tableOf(topic.name())).definition.requireOf(topic));
    startPartitions(topic -> topic.from);
  }

  private OffsetPosition fetchEnds() {
    OffsetPosition ends = cluster.ends(described);
    topics.forEach(topic -> topic.noteEnds(ends));
    return ends;
  }

  private void startPartitions(Function<FollowedTopic, OffsetPosition> from) {
    int running = fetchers.size();
    for (KafkaCluster.TopicInfo topic : described) {
      FollowedTopic followed = topics.get(tableOf(topic.name()));
      List<PartitionQueue> queues = followed.merger.queues();
      while (queues.size() < topic.partitionCount()) {
        if (fetchers.size() < maxFetchers) {
          fetchers.add(
              new PartitionFetcher(
                  cluster, name -> topics.get(tableOf(name)).newDecoder(), fetched, pollBytes));
        }
        TopicPartition partition = new TopicPartition(topic.name(), queues.size());
        PartitionFetcher fetcher = fetchers.get(partitions++ % maxFetchers);
        queues.add(new PartitionQueue(partition, from.apply(followed).of(partition), fetcher));
      }
    }
    fetchers.subList(running, fetchers.size()).forEach(PartitionFetcher::start);
  }

  /**
   * Restarts the fetchers. One topic is read from its start, and the others from where they are.
   */
  private void rewind(FollowedTopic rewound) {
    OffsetPosition others =
        offsets(topics.stream().filter(topic -> !topic.equals(rewound)).toList());
    PartitionFetcher.closeAll(fetchers);
    fetchers.clear();
    // A fetcher that is slow to end may still add to the old queue.
    fetched = new FetchQueue(QUEUE_BYTES);
    partitions = 0;
    emitter.forgetKeyChanges();
    topics.forEach(topic -> topic.merger.clear());
    startPartitions(topic -> others);
  }

  private static OffsetPosition offsets(List<FollowedTopic> topics) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    topics.forEach(
        topic ->
            topic.merger.queues().forEach(queue -> offsets.put(queue.partition, queue.next())));
    return OffsetPosition.of(offsets);
  }

  private int tableOf(String topic) {
    return Objects.requireNonNull(tables.get(topic));
  }
}
