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
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Reads some of a pipeline's topics as one log. Several {@link PartitionFetcher} threads fetch and
 * decode the partitions. The thread that calls {@link #read} passes the rows to the listener and
 * tracks the offsets.
 *
 * <p>Each table is read from its own offsets, whenever it is added. An error of one topic or
 * message fails only its table.
 */
final class KafkaLogReader implements LogReader {
  private final PipelineTopics topics;
  private final KafkaCluster cluster;
  private final FetcherPool fetchers;
  private final TopicHistoryReader history;
  private final MessageChangeEmitter emitter = new MessageChangeEmitter();
  private final Map<Integer, FollowedTopic> tables = new LinkedHashMap<>();
  private final Map<String, TopicTables> byTopic = new HashMap<>();

  /** The errors that the listener has yet to be told of, by the table's index. */
  private final Map<Integer, UrutauException> failures = new LinkedHashMap<>();

  /** The tables whose topics have not been looked up yet. */
  private final Set<FollowedTopic> added = new HashSet<>();

  private int nextIndex;

  KafkaLogReader(PipelineTopics topics, List<FollowedTable> first) {
    this.topics = topics;
    cluster = topics.cluster();
    fetchers = new FetcherPool(cluster);
    history = new TopicHistoryReader(cluster);
    follow(first);
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    startAdded(listener);
    PartitionFetcher.FetchedBatch next = fetchers.poll();
    boolean any = next != null;
    long waitingBytes = fetchers.waitingBytesEach();
    for (FollowedTopic table : tables.values()) {
      try {
        if (!failures.containsKey(table.index)) {
          any |= advance(table, next, listener);
          table.merger.limitWaitingTo(waitingBytes);
        }
      } catch (UrutauException e) {
        fail(table, e);
      }
    }
    reportFailures(listener);
    return any;
  }

  @Override
  public void follow(List<FollowedTable> more) {
    for (FollowedTable followed : more) {
      int index = nextIndex++;
      try {
        FollowedTopic table = new FollowedTopic(index, followed, topics, fetchers, history);
        tables.put(index, table);
        byTopic.computeIfAbsent(table.name(), unused -> new TopicTables()).all().add(table);
        added.add(table);
      } catch (UrutauException e) {
        failures.put(index, e);
      }
    }
  }

  @Override
  public void unfollow(int index) {
    failures.remove(index);
    FollowedTopic table = tables.remove(index);
    if (table != null) {
      table.feed().end();
      added.remove(table);
      List<FollowedTopic> others = tablesOf(table.name()).all();
      others.remove(table);
      if (others.isEmpty()) {
        byTopic.remove(table.name());
      }
    }
  }

  /** A topic can be read from any offset, unless it is already being read for another table. */
  @Override
  public boolean hasPassed(FollowedTable table) {
    TopicTables others = byTopic.get(table.table().name().name());
    return others != null && !table.position().covers(others.position());
  }

  @Override
  public boolean inTransaction() {
    return false;
  }

  /** The position names only the topics that are followed. */
  @Override
  public LogPosition position() {
    SortedMap<String, SortedMap<Integer, Long>> offsets = new TreeMap<>();
    Map<String, Long> times = new HashMap<>();
    for (TopicTables ofTopic : byTopic.values()) {
      OffsetPosition position = ofTopic.position();
      offsets.putAll(position.next());
      times.putAll(position.caughtUpTimes());
    }
    return new OffsetPosition(offsets, times);
  }

  @Override
  public boolean isExact(int index) {
    FollowedTopic table = tables.get(index);
    return table != null && table.isExact() && !tablesOf(table.name()).isAhead(table);
  }

  /** This call also detects an outage. A consumer would wait for the brokers without an error. */
  @Override
  public Optional<LogPosition> head() {
    return Optional.of(fetchEnds());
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
    if (!startAdded(listener)) {
      refreshTopics();
    }
    reportFailures(listener);
  }

  /** No table is copied from a snapshot of a topic, so this is never called. */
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
    fetchers.close();
    history.close();
  }

  /** Takes the batch if it is the table's, and emits what it can. Returns whether there was any. */
  private boolean advance(
      FollowedTopic table, PartitionFetcher.@Nullable FetchedBatch batch, ChangeListener listener) {
    table.feed().throwIfFailed();
    if (batch != null && batch.feed().equals(table.feed())) {
      table.add(batch);
    }
    if (table.outgrown.any()) {
      table.widen(listener);
    }
    return table.merger.hasMessages()
        && !table.outgrown.any()
        && emitter.drain(table, tablesOf(table.name())::fetchedByAll, listener);
  }

  /** Begins to fetch for the tables that were added. Returns false if there were none. */
  private boolean startAdded(ChangeListener listener) {
    if (added.isEmpty()) {
      return false;
    }
    refreshTopics();
    List<FollowedTopic> started = List.copyOf(added);
    added.clear();
    reportFailures(listener);
    fetchEnds();
    started.stream()
        .filter(table -> tables.containsKey(table.index))
        .forEach(table -> table.announceCurrent(listener));
    return true;
  }

  /** Fails the tables whose topics are gone or were recreated, and reads any new partitions. */
  private void refreshTopics() {
    for (KafkaCluster.TopicInfo topic : cluster.find(byTopic.keySet(), this::failTopic)) {
      for (FollowedTopic table : tablesOf(topic.name()).all()) {
        try {
          table.refresh(topic);
        } catch (UrutauException e) {
          fail(table, e);
        }
      }
    }
  }

  private OffsetPosition fetchEnds() {
    OffsetPosition ends = cluster.readableEnds(byTopic.keySet(), this::failTopic);
    tables.values().stream()
        .filter(table -> !added.contains(table) && !failures.containsKey(table.index))
        .forEach(table -> table.noteEnds(ends));
    return ends;
  }

  private void failTopic(String topic, UrutauException error) {
    tablesOf(topic).all().forEach(table -> fail(table, error));
  }

  /** Notes a table's error. One that concerns the brokers as a whole is thrown. */
  private void fail(FollowedTopic table, UrutauException error) {
    if (error.concernsPipeline()) {
      throw error;
    }
    failures.putIfAbsent(table.index, error);
  }

  private void reportFailures(ChangeListener listener) {
    while (!failures.isEmpty()) {
      int index = failures.keySet().iterator().next();
      UrutauException error = Objects.requireNonNull(failures.get(index));
      unfollow(index);
      listener.failed(index, error);
    }
  }

  private TopicTables tablesOf(String topic) {
    return Objects.requireNonNull(byTopic.get(topic));
  }
}
