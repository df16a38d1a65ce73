package io.urutau.source.kafka;

import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/**
 * The tables that one log reader fills from one topic. Each fetches for itself, but the reader has
 * only one position in the topic, so they must pass its messages in step.
 */
final class TopicTables {
  private final List<FollowedTopic> tables = new ArrayList<>();

  List<FollowedTopic> all() {
    return tables;
  }

  /** Returns the position that all of the tables have reached. */
  OffsetPosition position() {
    return tables.stream()
        .map(FollowedTopic::position)
        .reduce(OffsetPosition::earliest)
        .orElseThrow();
  }

  /** Returns the offset before which every table has fetched the partition's messages. */
  long fetchedByAll(TopicPartition partition) {
    long least = Long.MAX_VALUE;
    for (FollowedTopic table : tables) {
      least = Math.min(least, table.fetchedThrough(partition));
    }
    return least;
  }

  /**
   * Whether the table has been given a message after {@link #position}. If it committed now, it
   * would get that message again after a restart.
   */
  boolean isAhead(FollowedTopic table) {
    return tables.size() > 1 && !position().latest(table.from).covers(table.position());
  }
}
