package io.urutau.source.kafka;

import io.urutau.logging.Log;
import io.urutau.plan.TableRoute;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.SourceTable;
import io.urutau.source.TargetRewriter;
import io.urutau.source.kafka.message.MessageChange;
import io.urutau.source.kafka.message.MessageDecoder;
import io.urutau.source.kafka.message.SchemaRegistryClient;
import io.urutau.source.kafka.message.TopicColumns;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The log reader's state for one table of a topic: its fetched messages, its columns, and the
 * checks for messages that compaction has removed.
 *
 * <p>Only the log reader's thread uses it.
 */
final class FollowedTopic {
  private static final Log LOG = Log.of(FollowedTopic.class);

  /** A running reader is checked for compacted deletes only once it is this far behind. */
  private static final Duration FAR_BEHIND = Duration.ofHours(1);

  /** The table's index in the log reader. */
  final int index;

  final TableRoute route;
  final OffsetPosition from;
  final PartitionMerger merger;
  final OutgrownColumns outgrown;
  final TopicHistoryReader history;
  final RecentKeyChanges recentKeyChanges;

  private final TopicDefinition definition;
  private final FetcherPool fetchers;
  private final KafkaCluster cluster;
  private final TopicColumns columns;
  private final Supplier<MessageDecoder> decoders;
  private final MessageDecoder decoder;
  private TopicFeed feed;

  /**
   * These checks are kept when the topic is read a second time. Messages that were read the first
   * time may have been compacted since, and that is no error.
   */
  private final Map<TopicPartition, CompactedUpdateCheck> updateChecks = new HashMap<>();

  private final long openedAt = System.currentTimeMillis();

  /** The last version of the columns that was announced to the listener. */
  private int announcedVersion;

  /** Whether the target was filled from the topic's start, and has no rows from elsewhere. */
  private final boolean filledFromTopicStart;

  /** Whether widened columns are filled from the target's rows, and not by rereading the topic. */
  private boolean rewritesTarget;

  /** While the topic is reread, the offsets that it must reach before the target may commit. */
  private @Nullable OffsetPosition rereadUntil;

  /** How far the topic had been read when it was last begun again; null if it never was. */
  private @Nullable OffsetPosition readBefore;

  /**
   * The last known time at which the topic had no unread message, or 0. See {@link OffsetPosition}.
   */
  private long caughtUpAt;

  /**
   * End offsets that were fetched earlier. Once they are reached, their time is the caught-up time.
   */
  private @Nullable OffsetPosition pendingEnd;

  private boolean askedForRetention;
  private @Nullable Duration deleteRetention;

  FollowedTopic(
      int index,
      FollowedTable table,
      PipelineTopics topics,
      FetcherPool fetchers,
      TopicHistoryReader history) {
    this.index = index;
    this.fetchers = fetchers;
    this.history = history;
    route = topics.routeOf(table.table().name());
    cluster = topics.cluster();
    recentKeyChanges = new RecentKeyChanges(history);
    from = (OffsetPosition) table.position();
    definition = TopicDefinition.of(table.table());
    merger = new PartitionMerger(() -> cluster.ends(describeTopic()));
    columns = new TopicColumns(route, table.table().schema().columns(), definition.lastColumnId());
    SchemaRegistryClient registry = topics.registry();
    decoders = () -> new MessageDecoder(route, topics.settings(), registry, columns);
    feed = new TopicFeed(decoders);
    decoder = decoders.get();
    filledFromTopicStart = table.whole() && CompactedDeleteCheck.appliesTo(route);
    outgrown = new OutgrownColumns(route, columns);
    caughtUpAt = from.caughtUpAt(route.source().name());
  }

  String name() {
    return route.source().name();
  }

  TopicFeed feed() {
    return feed;
  }

  /** Fails if this is not the table's own topic, and begins to fetch its new partitions. */
  void refresh(KafkaCluster.TopicInfo topic) {
    definition.requireOf(topic);
    addPartitions(topic.partitionCount(), from::of);
  }

  /** Returns the offsets after the messages that have been emitted. */
  OffsetPosition position() {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    merger.queues().forEach(queue -> offsets.put(queue.partition, queue.next()));
    return (offsets.isEmpty() ? from.only(route.source()) : OffsetPosition.of(offsets))
        .asOf(caughtUpAt());
  }

  /** Returns the offset after the partition's messages that have been fetched. */
  long fetchedThrough(TopicPartition partition) {
    List<PartitionQueue> queues = merger.queues();
    return partition.partition() < queues.size()
        ? queues.get(partition.partition()).fetchedThrough()
        : from.of(partition);
  }

  /** Whether the message is emitted a second time, because the topic is being reread. */
  boolean isReread(ConsumerRecord<?, ?> message) {
    return readBefore != null
        && message.offset()
            < readBefore.of(new TopicPartition(message.topic(), message.partition()));
  }

  /**
   * Returns the log reader's own decoder. It decodes a message again if the columns have changed
   * since a fetcher packed its rows.
   */
  MessageDecoder decoder() {
    return decoder;
  }

  /**
   * Whether the change has rows that were packed for older columns than the listener now expects.
   */
  boolean isOutdated(MessageChange change) {
    return change.columns().number() < announcedVersion
        && Math.max(change.before(), change.after()) >= 0;
  }

  /**
   * Queues a fetched batch. Fails if compaction may have removed a message that the table needs.
   */
  void add(PartitionFetcher.FetchedBatch batch) {
    CompactedDeleteCheck check = merger.queues().get(batch.partition().partition()).deleteCheck;
    long since = caughtUpAt() == 0 ? openedAt : caughtUpAt();
    Duration retention =
        CompactedDeleteCheck.appliesTo(route) && CompactedDeleteCheck.isOlderThan(since, FAR_BEHIND)
            ? deleteRetention()
            : null;
    if (retention != null && CompactedDeleteCheck.isOlderThan(since, retention)) {
      check.requireNoOldGap(cluster, batch.messages(), batch.next(), retention);
    } else {
      check.advance(batch.messages(), batch.next());
    }
    if (!route.delivery().everyChange()) {
      updateChecks
          .computeIfAbsent(batch.partition(), this::newUpdateCheck)
          .requireNoneRemoved(cluster, batch, () -> deleteRetention() != null);
    }
    outgrown.find(batch);
    merger.add(batch);
  }

  /** Notes the topics' current end offsets, to learn when this topic was last caught up. */
  void noteEnds(OffsetPosition ends) {
    if (pendingEnd == null || hasReached(pendingEnd)) {
      caughtUpAt = caughtUpAt();
      pendingEnd = ends;
    }
  }

  long caughtUpAt() {
    return pendingEnd != null && hasReached(pendingEnd)
        ? pendingEnd.caughtUpAt(name())
        : caughtUpAt;
  }

  /**
   * Replaces the outgrown columns with wider ones, or takes one step towards that. No message may
   * be emitted while a column is outgrown.
   *
   * <p>The new columns are filled by rereading the topic if it still has all of the target's rows.
   * Otherwise the engine is asked to rewrite the target's own rows.
   */
  void widen(ChangeListener listener) {
    if (!rewritesTarget
        && filledFromTopicStart
        && cluster.starts(describeTopic()).next().values().stream().allMatch(Map::isEmpty)) {
      Set<String> widened = outgrown.replace();
      LOG.info("{}: reading {} again, to widen the columns {}", route.target(), name(), widened);
      rereadUntil = cluster.ends(describeTopic());
      announce(columns.current(), listener);
      rewind();
      return;
    }
    rewritesTarget = true;
    if (isExact() && listener instanceof TargetRewriter rewriter) {
      switch (rewriter.prepareRewrite(index)) {
        case READY -> {
          outgrown.replace();
          TopicColumns.ColumnsVersion version = columns.current();
          announcedVersion = version.number();
          rewriter.rewrite(index, describe(version));
        }
        case IMPOSSIBLE -> outgrown.giveUp();
        case NOT_YET -> {}
      }
    } else {
      outgrown.giveUp();
    }
  }

  /** Whether the table may commit. It may not until a rereading of the topic has caught up. */
  boolean isExact() {
    return rereadUntil == null || hasReached(rereadUntil);
  }

  /** Announces the columns that the spec declares, which may differ from the stored ones. */
  void announceCurrent(ChangeListener listener) {
    if (!route.input().fields().isEmpty()) {
      announce(columns.current(), listener);
    }
  }

  /** Tells the listener of this version of the columns, unless it knows that one or a newer one. */
  void announce(TopicColumns.ColumnsVersion version, ChangeListener listener) {
    if (version.number() > announcedVersion) {
      announcedVersion = version.number();
      listener.evolved(index, describe(version), null);
    }
  }

  /** Drops what has been fetched, and fetches the topic from its start. */
  private void rewind() {
    readBefore = readBefore == null ? position() : readBefore.latest(position());
    int partitions = merger.queues().size();
    feed.end();
    feed = new TopicFeed(decoders);
    merger.clear();
    // Otherwise the topic's changes of key would look like repeats.
    recentKeyChanges.clear();
    addPartitions(partitions, partition -> 0);
  }

  private void addPartitions(int count, ToLongFunction<TopicPartition> start) {
    List<PartitionQueue> queues = merger.queues();
    while (queues.size() < count) {
      TopicPartition partition = new TopicPartition(name(), queues.size());
      long offset = start.applyAsLong(partition);
      queues.add(new PartitionQueue(partition, offset, feed));
      fetchers.add(feed, partition, offset);
    }
  }

  private SourceTable describe(TopicColumns.ColumnsVersion version) {
    return new TopicDefinition(
            definition.topicId(), version.lastId(), definition.compactedThrough())
        .describe(route.source(), version.schema());
  }

  private CompactedUpdateCheck newUpdateCheck(TopicPartition partition) {
    return new CompactedUpdateCheck(
        partition, Math.max(from.of(partition), definition.compactedBefore(partition.partition())));
  }

  private boolean hasReached(OffsetPosition ends) {
    return merger.queues().stream().allMatch(queue -> queue.next() >= ends.of(queue.partition));
  }

  /** Returns the topic's {@code delete.retention.ms}, or null if it is not compacted. */
  private @Nullable Duration deleteRetention() {
    if (!askedForRetention) {
      deleteRetention = cluster.deleteRetention(name()).orElse(null);
      askedForRetention = true;
    }
    return deleteRetention;
  }

  private List<KafkaCluster.TopicInfo> describeTopic() {
    return cluster.topics(List.of(name()));
  }
}
