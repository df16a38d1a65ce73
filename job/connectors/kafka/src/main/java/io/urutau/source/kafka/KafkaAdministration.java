package io.urutau.source.kafka;

import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.CheckFinding;
import io.urutau.source.SourceAdministration;
import io.urutau.source.kafka.message.SchemaRegistryClient;
import java.util.ArrayList;
import java.util.List;

/** Answers {@code urutau check} and {@code urutau release} for Kafka. */
record KafkaAdministration(PipelineTopics topics) implements SourceAdministration {
  @Override
  public List<CheckFinding> examine(List<TableRoute> routes) {
    List<CheckFinding> findings = new ArrayList<>();
    List<KafkaCluster.TopicInfo> all =
        topics
            .cluster()
            .find(topics.names(), (topic, error) -> findings.add(CheckFinding.problem(error)));
    for (KafkaCluster.TopicInfo topic : all) {
      findings.add(
          new CheckFinding(
              CheckFinding.Severity.OK,
              "%s has %d partition%s"
                  .formatted(
                      topic.name(),
                      topic.partitionCount(),
                      topic.partitionCount() == 1 ? "" : "s")));
    }
    SchemaRegistryClient registry = topics.registry();
    if (registry != null) {
      registry.check();
      findings.add(new CheckFinding(CheckFinding.Severity.OK, "the schema registry answers"));
    }
    for (KafkaCluster.TopicInfo topic : all) {
      TableRoute route = topics.routeOf(TableName.topic(topic.name()));
      if (CompactedDeleteCheck.appliesTo(route)
          && topics.cluster().topicConfig(topic.name()).isEmpty()) {
        findings.add(warning(KafkaCodes.SETTINGS_HIDDEN.event(topic.name()).line()));
      }
      topics.sampler().warnings(route, topic).forEach(line -> findings.add(warning(line)));
    }
    return findings;
  }

  @Override
  public List<String> release() {
    return List.of("nothing to remove: a pipeline keeps nothing on the brokers");
  }

  private static CheckFinding warning(String line) {
    return new CheckFinding(CheckFinding.Severity.WARNING, line);
  }
}
