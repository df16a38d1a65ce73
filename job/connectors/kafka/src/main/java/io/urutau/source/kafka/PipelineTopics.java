package io.urutau.source.kafka;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.SourceTable;
import io.urutau.source.kafka.message.SchemaRegistryClient;
import io.urutau.source.kafka.spec.KafkaSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The topics that one pipeline reads, with the clients that reach them. All abilities of a {@link
 * KafkaSource} share one instance, and any thread may use it.
 */
final class PipelineTopics implements AutoCloseable {
  private final KafkaSettings settings;
  private final List<TableRoute> routes;
  private final KafkaCluster cluster;
  private @Nullable SchemaRegistryClient registry;

  PipelineTopics(KafkaSettings settings, String clientId, List<TableRoute> routes) {
    this.settings = settings;
    this.routes = routes;
    cluster = new KafkaCluster(settings, clientId);
  }

  KafkaSettings settings() {
    return settings;
  }

  KafkaCluster cluster() {
    return cluster;
  }

  /** Returns null if the spec names no schema registry. */
  synchronized @Nullable SchemaRegistryClient registry() {
    if (registry == null && settings.registry() != null) {
      registry = new SchemaRegistryClient(settings.registry());
    }
    return registry;
  }

  TopicSchemaSampler sampler() {
    return new TopicSchemaSampler(cluster, settings, registry());
  }

  /** Returns the names of all topics of the pipeline, whether or not they exist. */
  List<String> names() {
    return routes.stream().map(route -> route.source().name()).toList();
  }

  /** Asks the brokers for one topic. Fails if it does not exist. */
  KafkaCluster.TopicInfo named(TableName topic) {
    return cluster.topics(List.of(topic.name())).get(0);
  }

  TableRoute routeOf(TableName topic) {
    return routes.stream().filter(route -> route.source().equals(topic)).findFirst().orElseThrow();
  }

  /** Returns the columns that a new target of each route would begin with. */
  List<SourceTable> describe(List<TableRoute> described) {
    TopicSchemaSampler sampler = sampler();
    return described.stream().map(route -> sampler.describe(route, named(route.source()))).toList();
  }

  @Override
  public void close() {
    cluster.close();
  }
}
