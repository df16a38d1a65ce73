package io.urutau.source.kafka;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/**
 * Presents a pipeline's topics as one log, in which a position is an offset for each partition.
 *
 * <p>The brokers keep a topic by its age or size, and know nothing of their readers. So a table
 * that stands still holds no log, and {@link #checkResume} finds out for each topic what is left of
 * it.
 */
record KafkaChangeLog(PipelineTopics topics) implements ChangeLog {
  @Override
  public LogPosition parse(String token) {
    return OffsetPosition.parse(token);
  }

  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    Set<String> attached =
        routes.stream().map(route -> route.source().name()).collect(Collectors.toSet());
    return new AttachedTables(ends(attached), topics.describe(routes));
  }

  /** The position leaves out the topics that cannot be read. */
  @Override
  public LogPosition mark() {
    return ends(Set.of());
  }

  @Override
  public void checkResume(LogPosition from, List<FollowedTable> tables) {
    OffsetPosition offsets = (OffsetPosition) from;
    List<KafkaCluster.TopicInfo> resumed =
        topics
            .cluster()
            .topics(
                topics.names().stream()
                    .filter(topic -> offsets.next().containsKey(topic))
                    .toList());
    resumed.forEach(topic -> requireSameTopic(topic, offsets, tables));
    OffsetPosition starts = topics.cluster().starts(resumed);
    OffsetPosition ends = topics.cluster().ends(resumed);
    resumed.forEach(topic -> requireRetained(topic, offsets, starts, ends));
    for (KafkaCluster.TopicInfo topic : resumed) {
      TableName name = TableName.topic(topic.name());
      if (CompactedDeleteCheck.appliesTo(topics.routeOf(name))
          && !offsets.covers(ends.only(name))) {
        CompactedDeleteCheck.checkBeforeResuming(topics.cluster(), topic, offsets);
      }
    }
  }

  @Override
  public LogReader openLog(LogPosition from, List<FollowedTable> tables) {
    return new KafkaLogReader(topics, tables);
  }

  /** Returns the ends of all topics that can be read. Fails if a required one cannot. */
  private OffsetPosition ends(Set<String> required) {
    return topics
        .cluster()
        .readableEnds(
            topics.names(),
            (topic, error) -> {
              if (required.contains(topic)) {
                throw error;
              }
            });
  }

  /**
   * Fails if the topic has another id, or fewer partitions, than the one that the offsets are from.
   */
  private static void requireSameTopic(
      KafkaCluster.TopicInfo topic, OffsetPosition offsets, List<FollowedTable> tables) {
    tables.stream()
        .map(FollowedTable::table)
        .filter(table -> table.name().name().equals(topic.name()))
        .forEach(table -> TopicDefinition.of(table).requireOf(topic));
    if (Objects.requireNonNull(offsets.next().get(topic.name())).keySet().stream()
        .anyMatch(partition -> partition >= topic.partitionCount())) {
      throw KafkaCodes.OTHER_TOPIC.error(topic.name());
    }
  }

  /** Fails if the offset to read next lies outside the messages that a partition has now. */
  private static void requireRetained(
      KafkaCluster.TopicInfo topic,
      OffsetPosition offsets,
      OffsetPosition starts,
      OffsetPosition ends) {
    for (TopicPartition partition : topic.partitions()) {
      long next = offsets.of(partition);
      if (next < starts.of(partition) || next > ends.of(partition)) {
        throw KafkaCodes.MESSAGES_LOST.error(
            partition.partition(),
            partition.topic(),
            next,
            "only the offsets from %d up to, but not including, %d"
                .formatted(starts.of(partition), ends.of(partition)));
      }
    }
  }
}
