package io.urutau.source.kafka;

import io.urutau.plan.TableName;
import io.urutau.source.LogPosition;
import io.urutau.source.SourceCodes;
import java.util.Collections;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/**
 * A position in one or more topics, as an offset for each partition.
 *
 * <p>Its text names the last offset that was read in each partition, and omits partitions of which
 * nothing was read. Its token adds the time at which each topic was last caught up, as in {@code
 * orders:p0=41@1700000000000}. A position in no topic at all is {@code none}.
 *
 * @param next the offset to read next, by topic and partition. A partition at offset 0 is left out
 * @param caughtUpTimes for each topic, a time at which it had no message after this position, or at
 *     which its target began to read it. The times are in milliseconds since 1970, and a topic may
 *     have none
 */
record OffsetPosition(
    SortedMap<String, SortedMap<Integer, Long>> next, Map<String, Long> caughtUpTimes)
    implements LogPosition {
  private static final String NO_TOPICS = "none";
  private static final Pattern TIMED = Pattern.compile("(.*)@([0-9]{1,18})");
  private static final Pattern TOPIC = Pattern.compile("[A-Za-z0-9._-]{1,249}");
  private static final Pattern PARTITION = Pattern.compile("p([0-9]{1,9})=([0-9]{1,18})");

  /**
   * Creates a position from the offsets to read next. It names every topic, even one at offset 0.
   */
  static OffsetPosition of(Map<TopicPartition, Long> offsets) {
    SortedMap<String, SortedMap<Integer, Long>> next = new TreeMap<>();
    offsets.forEach(
        (partition, offset) -> {
          SortedMap<Integer, Long> ofTopic =
              next.computeIfAbsent(partition.topic(), unused -> new TreeMap<>());
          if (offset > 0) {
            ofTopic.put(partition.partition(), offset);
          }
        });
    return new OffsetPosition(next, Map.of());
  }

  static OffsetPosition parse(String token) {
    SortedMap<String, SortedMap<Integer, Long>> next = new TreeMap<>();
    Map<String, Long> caughtUpTimes = new TreeMap<>();
    for (String part : token.equals(NO_TOPICS) ? new String[0] : token.split(";", -1)) {
      Matcher timed = TIMED.matcher(part);
      String[] halves = (timed.matches() ? timed.group(1) : part).split(":", -1);
      if (timed.matches()) {
        caughtUpTimes.put(halves[0], Long.parseLong(timed.group(2)));
      }
      SortedMap<Integer, Long> ofTopic = new TreeMap<>();
      boolean valid =
          halves.length == 2
              && TOPIC.matcher(halves[0]).matches()
              && next.put(halves[0], ofTopic) == null;
      for (String item : !valid || halves[1].isEmpty() ? new String[0] : halves[1].split(",", -1)) {
        Matcher partition = PARTITION.matcher(item);
        valid &=
            partition.matches()
                && ofTopic.put(
                        Integer.parseInt(partition.group(1)),
                        Long.parseLong(partition.group(2)) + 1)
                    == null;
      }
      if (!valid) {
        throw SourceCodes.BAD_POSITION.error(token, "a list of offsets such as orders:p0=41,p1=7");
      }
    }
    return new OffsetPosition(next, caughtUpTimes);
  }

  /** Returns the same offsets, with this caught-up time for every topic. */
  OffsetPosition asOf(long time) {
    return new OffsetPosition(
        next, next.keySet().stream().collect(Collectors.toMap(topic -> topic, topic -> time)));
  }

  /** Returns when the topic was last caught up, or 0 if that is not known. */
  long caughtUpAt(String topic) {
    return caughtUpTimes.getOrDefault(topic, 0L);
  }

  /** Returns the offset to read next in the partition. */
  long of(TopicPartition partition) {
    return next.getOrDefault(partition.topic(), Collections.emptySortedMap())
        .getOrDefault(partition.partition(), 0L);
  }

  @Override
  public boolean covers(LogPosition other) {
    return ((OffsetPosition) other)
        .next.entrySet().stream()
            .allMatch(
                topic ->
                    topic.getValue().entrySet().stream()
                        .allMatch(
                            partition ->
                                of(new TopicPartition(topic.getKey(), partition.getKey()))
                                    >= partition.getValue()));
  }

  @Override
  public OffsetPosition latest(LogPosition other) {
    return merge((OffsetPosition) other, Math::max);
  }

  @Override
  public OffsetPosition earliest(LogPosition other) {
    return merge((OffsetPosition) other, Math::min);
  }

  @Override
  public OffsetPosition only(TableName table) {
    return new OffsetPosition(
        new TreeMap<>(
            Map.of(table.name(), next.getOrDefault(table.name(), Collections.emptySortedMap()))),
        caughtUpTimes.containsKey(table.name())
            ? Map.of(table.name(), caughtUpAt(table.name()))
            : Map.of());
  }

  @Override
  public String label() {
    return text(Map.of());
  }

  @Override
  public String token() {
    return text(caughtUpTimes);
  }

  private String text(Map<String, Long> includedTimes) {
    if (next.isEmpty()) {
      return NO_TOPICS;
    }
    return next.entrySet().stream()
        .map(
            topic ->
                topic.getKey()
                    + ":"
                    + topic.getValue().entrySet().stream()
                        .map(
                            partition ->
                                "p" + partition.getKey() + "=" + (partition.getValue() - 1))
                        .collect(Collectors.joining(","))
                    + (includedTimes.containsKey(topic.getKey())
                        ? "@" + includedTimes.get(topic.getKey())
                        : ""))
        .collect(Collectors.joining(";"));
  }

  /** Combines two positions. A topic that only one of them names keeps its offsets and its time. */
  private OffsetPosition merge(OffsetPosition other, BinaryOperator<Long> choice) {
    SortedMap<String, SortedMap<Integer, Long>> merged = new TreeMap<>(next);
    other.next.forEach(
        (topic, theirs) ->
            merged.merge(
                topic,
                theirs,
                (ours, unused) -> {
                  SortedMap<Integer, Long> both = new TreeMap<>(ours);
                  both.putAll(theirs);
                  both.replaceAll(
                      (partition, offset) ->
                          choice.apply(
                              ours.getOrDefault(partition, 0L),
                              theirs.getOrDefault(partition, 0L)));
                  both.values().removeIf(offset -> offset == 0);
                  return both;
                }));
    Map<String, Long> mergedTimes = new TreeMap<>(caughtUpTimes);
    other.caughtUpTimes.forEach(mergedTimes::putIfAbsent);
    mergedTimes.replaceAll(
        (topic, time) ->
            next.containsKey(topic) && other.next.containsKey(topic)
                ? choice.apply(caughtUpAt(topic), other.caughtUpAt(topic))
                : time);
    return new OffsetPosition(merged, mergedTimes);
  }
}
