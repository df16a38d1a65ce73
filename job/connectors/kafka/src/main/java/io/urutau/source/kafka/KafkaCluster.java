package io.urutau.source.kafka;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.source.kafka.spec.KafkaSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/**
 * The connection to one Kafka cluster. It looks up topics, offsets and topic settings, creates
 * consumers, and turns the client's exceptions into coded errors. Any thread may use it.
 */
final class KafkaCluster implements AutoCloseable {
  private static final Duration DEFAULT_DELETE_RETENTION = Duration.ofDays(1);
  private static final Pattern NAMED_PARTITION =
      Pattern.compile("(?:record from|topic-partition) (\\S+-[0-9]+)");

  private final KafkaSettings settings;
  private final String clientId;
  private @Nullable Admin admin;
  private @Nullable StoredOffsetProbe offsetProbe;

  /**
   * A topic as the brokers describe it now.
   *
   * @param id the topic's id, or empty if the brokers are older than version 2.8
   */
  record TopicInfo(String name, String id, int partitionCount) {
    List<TopicPartition> partitions() {
      return IntStream.range(0, partitionCount)
          .mapToObj(partition -> new TopicPartition(name, partition))
          .toList();
    }
  }

  KafkaCluster(KafkaSettings settings, String clientId) {
    this.settings = settings;
    this.clientId = clientId;
  }

  /**
   * Describes those of the named topics that can be read, in the same order. Each other one is
   * given to {@code failures} with its error. An error that concerns the brokers as a whole is
   * thrown.
   */
  List<TopicInfo> find(Collection<String> names, BiConsumer<String, UrutauException> failures) {
    Map<String, KafkaFuture<TopicDescription>> answers =
        admin().describeTopics(Set.copyOf(names)).topicNameValues();
    List<TopicInfo> topics = new ArrayList<>();
    for (String name : names) {
      try {
        topics.add(readable(await(Objects.requireNonNull(answers.get(name)))));
      } catch (UrutauException e) {
        if (e.getCause() instanceof UnknownTopicOrPartitionException
            || e.getCause() instanceof InvalidTopicException) {
          failures.accept(name, KafkaCodes.NO_TOPIC.error(address(), name));
        } else if (e.is(KafkaCodes.DENIED)) {
          failures.accept(name, denied(name, e));
        } else if (e.concernsPipeline()) {
          throw e;
        } else {
          failures.accept(name, e);
        }
      }
    }
    return topics;
  }

  /** Describes the named topics. Fails if one cannot be read. */
  List<TopicInfo> topics(List<String> names) {
    return find(
        names,
        (name, error) -> {
          throw error;
        });
  }

  /**
   * Returns the {@link #ends} of the topics that {@link #find} finds. They are looked up first,
   * because the client would ask for the offsets of a deleted topic until it times out.
   */
  OffsetPosition readableEnds(
      Collection<String> names, BiConsumer<String, UrutauException> failures) {
    List<TopicInfo> found = find(names, failures);
    try {
      return ends(found);
    } catch (UrutauException e) {
      List<TopicInfo> left = find(found.stream().map(TopicInfo::name).toList(), failures);
      if (left.equals(found) && e.concernsPipeline()) {
        throw e;
      }
      return ends(left);
    }
  }

  /** Returns the offset of the first message that each partition still has. */
  OffsetPosition starts(Collection<TopicInfo> topics) {
    return offsets(topics, OffsetSpec.earliest());
  }

  /** Returns the offset after each partition's last message, even if that is not committed yet. */
  OffsetPosition ends(Collection<TopicInfo> topics) {
    long now = System.currentTimeMillis();
    return offsets(topics, OffsetSpec.latest()).asOf(now);
  }

  /** Returns a topic's configuration, or an empty map if the account may not read it. */
  Map<String, String> topicConfig(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Map<String, String> properties = new HashMap<>();
    try {
      await(admin().describeConfigs(List.of(resource)).all())
          .values()
          .forEach(all -> all.entries().forEach(each -> properties.put(each.name(), each.value())));
    } catch (UrutauException e) {
      if (!e.is(KafkaCodes.DENIED) && !e.is(KafkaCodes.REQUEST_REFUSED)) {
        throw e;
      }
    }
    return properties;
  }

  /**
   * Returns how long compaction keeps a topic's deletes, or empty if the topic is known not to be
   * compacted. If its configuration cannot be read, this assumes Kafka's default of one day.
   */
  Optional<Duration> deleteRetention(String topic) {
    Map<String, String> properties = topicConfig(topic);
    String policy = properties.get("cleanup.policy");
    String millis = properties.get("delete.retention.ms");
    return policy != null && !policy.contains("compact")
        ? Optional.empty()
        : Optional.of(
            millis == null ? DEFAULT_DELETE_RETENTION : Duration.ofMillis(Long.parseLong(millis)));
  }

  /**
   * Returns the first offset that compaction has removed, from {@code from} up to but not including
   * {@code to}.
   */
  synchronized OptionalLong firstRemoved(TopicPartition partition, long from, long to) {
    Node leader =
        await(admin().describeTopics(List.of(partition.topic())).allTopicNames()).values().stream()
            .map(topic -> topic.partitions().get(partition.partition()).leader())
            .filter(node -> node != null && !node.isEmpty())
            .findFirst()
            .orElseThrow(
                () -> KafkaCodes.NO_LEADER.error(partition.partition(), partition.topic()));
    try {
      if (offsetProbe == null) {
        offsetProbe = new StoredOffsetProbe(KafkaClientProperties.common(settings, clientId));
      }
      return offsetProbe.firstMissing(leader, partition, from, to);
    } catch (IOException | KafkaException e) {
      throw toCodedError(e);
    }
  }

  KafkaConsumer<byte[], byte[]> newConsumer() {
    return newConsumer(BoundedConsumer.POLL_BYTES);
  }

  /** Creates a consumer that limits both its fetch requests and its polls to {@code pollBytes}. */
  KafkaConsumer<byte[], byte[]> newConsumer(int pollBytes) {
    try {
      Map<String, Object> properties = KafkaClientProperties.consumer(settings, clientId);
      properties.put("fetch.max.bytes", pollBytes);
      return new BoundedConsumer(properties, pollBytes);
    } catch (KafkaException e) {
      throw toCodedError(e);
    }
  }

  /**
   * Returns the coded error of one partition, or empty if the exception from a consumer's poll is
   * only about others.
   */
  Optional<UrutauException> errorOf(TopicPartition partition, KafkaException failure) {
    if (failure instanceof OffsetOutOfRangeException outside) {
      return Optional.ofNullable(outside.offsetOutOfRangePartitions().get(partition))
          .map(offset -> lost(partition, offset, failure));
    }
    if (failure instanceof TopicAuthorizationException refusal) {
      return refusal.unauthorizedTopics().contains(partition.topic())
          ? Optional.of(denied(partition.topic(), failure))
          : Optional.empty();
    }
    // The client names a damaged partition only in its message.
    Matcher named = NAMED_PARTITION.matcher(String.valueOf(failure.getMessage()));
    return !named.find() || named.group(1).equals(partition.toString())
        ? Optional.of(toCodedError(failure))
        : Optional.empty();
  }

  /** Translates an exception of Kafka's client. An unknown one counts as a temporary outage. */
  UrutauException toCodedError(Throwable failure) {
    if (failure instanceof OffsetOutOfRangeException outside) {
      Map.Entry<TopicPartition, Long> first =
          outside.offsetOutOfRangePartitions().entrySet().iterator().next();
      return lost(first.getKey(), first.getValue(), failure);
    }
    Throwable root = failure;
    ErrorCode code = KafkaCodes.UNREACHABLE;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      root = cause;
      if (cause instanceof AuthenticationException) {
        code = KafkaCodes.LOGIN_REFUSED;
      } else if (cause instanceof TopicAuthorizationException) {
        code = KafkaCodes.DENIED;
      } else if (cause instanceof AuthorizationException
          || cause instanceof UnsupportedVersionException) {
        code = KafkaCodes.REQUEST_REFUSED;
      } else if (cause instanceof CorruptRecordException
          || String.valueOf(cause.getMessage()).contains("seek past the record")
          || String.valueOf(cause.getMessage()).startsWith("Encountered corrupt message")) {
        code = KafkaCodes.CORRUPT;
      }
    }
    return code.error(
            address(),
            Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName()))
        .because(failure);
  }

  String address() {
    return String.join(",", settings.brokers());
  }

  @Override
  public synchronized void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
      admin = null;
    }
    if (offsetProbe != null) {
      offsetProbe.close();
      offsetProbe = null;
    }
  }

  private static TopicInfo readable(TopicDescription topic) {
    for (TopicPartitionInfo partition : topic.partitions()) {
      if (partition.leader() == null || partition.leader().isEmpty()) {
        throw KafkaCodes.NO_LEADER.error(partition.partition(), topic.name());
      }
    }
    return new TopicInfo(
        topic.name(),
        topic.topicId().equals(Uuid.ZERO_UUID) ? "" : topic.topicId().toString(),
        topic.partitions().size());
  }

  private UrutauException denied(String topic, Throwable cause) {
    return KafkaCodes.DENIED.error(address(), "the account may not read " + topic).because(cause);
  }

  private static UrutauException lost(TopicPartition partition, long offset, Throwable cause) {
    return KafkaCodes.MESSAGES_LOST
        .error(partition.partition(), partition.topic(), offset, "no such offset")
        .because(cause);
  }

  private OffsetPosition offsets(Collection<TopicInfo> topics, OffsetSpec which) {
    Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
    topics.forEach(topic -> topic.partitions().forEach(partition -> wanted.put(partition, which)));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    await(admin().listOffsets(wanted).all())
        .forEach((partition, found) -> offsets.put(partition, found.offset()));
    return OffsetPosition.of(offsets);
  }

  private synchronized Admin admin() {
    if (admin == null) {
      try {
        admin = Admin.create(KafkaClientProperties.common(settings, clientId));
      } catch (KafkaException e) {
        throw toCodedError(e);
      }
    }
    return admin;
  }

  private <T> T await(KafkaFuture<T> answer) {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      throw toCodedError(Objects.requireNonNullElse(e.getCause(), e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw toCodedError(e);
    }
  }
}
