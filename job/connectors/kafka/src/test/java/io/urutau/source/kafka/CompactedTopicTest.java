package io.urutau.source.kafka;

import static io.urutau.testing.servers.KafkaServer.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.urutau.plan.PipelinePlan;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.testing.servers.KafkaServer;
import io.urutau.testing.specs.SourceSpecs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CompactedTopicTest {
  private static final long LONG_AGO = System.currentTimeMillis() - Duration.ofDays(3).toMillis();

  private final KafkaServer kafka = KafkaServer.shared();
  private final String topic = kafka.create(kafka.newPrefix() + "t", 1);
  private final PipelinePlan plan = plan("uri: '" + kafka.address() + "'");
  private final Source source = new KafkaDriver().open(plan);
  private final List<String> heard = new ArrayList<>();

  @AfterEach
  void close() {
    source.close();
  }

  @Test
  void aGapStopsOnlyAReaderThatWasBehindForLongerThanDeletesAreKept() throws Exception {
    set("cleanup.policy", "compact");
    // Each message then has a segment of its own, and all but the last can be compacted.
    set("segment.ms", "1");
    set("min.cleanable.dirty.ratio", "0");
    set("min.compaction.lag.ms", "" + Long.MAX_VALUE / 2);
    send(0, 1, "{\"id\":1}");
    send(1, 2, "{\"id\":2}");
    send(2, 2, null);
    send(3, 3, "{\"id\":3}");
    String stopped = topic + ":p0=0@" + LONG_AGO;
    assertThatCode(() -> resume(stopped)).doesNotThrowAnyException();

    set("min.compaction.lag.ms", "0");
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> resume(stopped))
                    .hasMessageContainingAll("URU0508", "offset 1 of partition 0", "resync"));

    assertThatThrownBy(() -> resume(topic + ":p0=0")).hasMessageContaining("URU0508");
    assertThatThrownBy(() -> readFrom(source.log().parse(stopped))).hasMessageContaining("URU0508");
    resume(topic + ":p0=0@" + System.currentTimeMillis());
    resume(topic + ":p0=3@" + LONG_AGO);
    resume(
        source
            .replay()
            .orElseThrow()
            .earliest(table(), source.log().parse(stopped))
            .position()
            .token());
    assertThat(
            ((OffsetPosition) readFrom(source.log().parse(topic + ":p0=2@" + LONG_AGO)))
                .caughtUpAt(topic))
        .isGreaterThan(LONG_AGO);

    set("delete.retention.ms", "" + Duration.ofDays(5).toMillis());
    await().untilAsserted(() -> assertThatCode(() -> resume(stopped)).doesNotThrowAnyException());
    resume(topic + ":p0=0");
    PipelinePlan restricted = planOfAnAccountThatMayOnlyRead();
    try (Source reader = new KafkaDriver().open(restricted)) {
      await()
          .untilAsserted(
              () ->
                  assertThat(reader.admin().examine(restricted.routes()).toString())
                      .contains("URU0509"));
      assertThatThrownBy(() -> reader.log().checkResume(reader.log().parse(stopped), List.of()))
          .hasMessageContainingAll("URU0508", "of 86400000");
    }
  }

  @Test
  void markersAndAbortedMessagesAreNotTakenForCompaction() throws Exception {
    set("cleanup.policy", "compact");
    try (KafkaProducer<byte[], byte[]> producer =
        kafka.newProducer(Map.of("transactional.id", topic, "compression.type", "gzip"))) {
      producer.initTransactions();
      for (int id = 0; id < 4; id++) {
        producer.beginTransaction();
        producer.send(message(id, id, "{\"id\":" + id + "}")).get();
        if (id == 2) {
          producer.abortTransaction();
        } else {
          producer.commitTransaction();
        }
      }
    }
    String stopped = topic + ":p0=0@" + LONG_AGO;

    resume(stopped);
    resume(topic + ":p0=0");
    readFrom(source.log().parse(stopped));

    assertThat(heard).containsExactly("insert", "insert");
  }

  @Test
  void halfOfAKeyChangeIsGivenAloneWhenTheOtherIsGone() throws InterruptedException {
    ProducerRecord<byte[], byte[]> create = message(0, 2, "{\"id\":2}");
    create.headers().add("__debezium.oldkey", bytes("{\"id\":1}"));
    kafka.send(create);
    ProducerRecord<byte[], byte[]> delete = message(1, 2, null);
    delete.headers().add("__debezium.newkey", bytes("{\"id\":3}"));
    kafka.send(delete);

    LogPosition end = readFrom(source.replay().orElseThrow().earliest(table(), null).position());

    assertThat(heard).containsExactly("insert", "delete");
    assertThat(((OffsetPosition) end).of(new TopicPartition(topic, 0))).isEqualTo(2);
  }

  @Test
  void aFlattenedKeyChangeTakesNoValueFromAFormerRowWithItsNewKey() throws InterruptedException {
    send(0, 2, "{\"id\":2,\"body\":\"of another row\"}");
    send(1, 2, null);
    ProducerRecord<byte[], byte[]> create =
        message(2, 2, "{\"id\":2,\"body\":\"__debezium_unavailable_value\"}");
    create.headers().add("__debezium.oldkey", bytes("{\"id\":1}"));
    kafka.send(create);

    readFrom(source.replay().orElseThrow().earliest(table(), null).position());

    // An update is a row that still lacks the value.
    assertThat(heard).containsExactly("insert", "delete", "update");
  }

  @Test
  void partitionsThatWaitForEachOtherGoOn() throws Exception {
    kafka.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all().get();
    await()
        .ignoreExceptions()
        .until(() -> source.admin().examine(plan.routes()).toString().contains("2 p"));
    int backlog = 10_000;
    try (KafkaProducer<byte[], byte[]> producer = kafka.newProducer(Map.of("linger.ms", 20))) {
      // Each begins with a delete whose create is behind the other's delete.
      for (int partition = 0; partition < 2; partition++) {
        ProducerRecord<byte[], byte[]> delete = message(partition, 0, partition, null);
        delete.headers().add("__debezium.newkey", bytes("{\"id\":" + (3 - partition) + "}"));
        int id = 2 + partition;
        ProducerRecord<byte[], byte[]> create = message(partition, 0, id, "{\"id\":" + id + "}");
        create.headers().add("__debezium.oldkey", bytes("{\"id\":" + (1 - partition) + "}"));
        producer.send(delete);
        producer.send(create);
        for (int count = 0; count < backlog; count++) {
          producer.send(message(partition, 1, id, "{\"id\":" + id + "}"));
        }
      }
    }

    readFrom(source.replay().orElseThrow().earliest(table(), null).position());

    assertThat(heard).hasSize(2 * backlog + 4).filteredOn("delete"::equals).hasSize(2);
  }

  private PipelinePlan plan(String connection) {
    return SourceSpecs.compile(
        "{pipeline: p, source: {kind: kafka, %s, partitionedByPrimaryKey: true}, sink: {uri: 'http://localhost', namespace: lake}, tables: [{source: %s, primaryKey: [id], columns: {id: int32, body: string}}]}"
            .formatted(connection, topic));
  }

  private PipelinePlan planOfAnAccountThatMayOnlyRead() throws Exception {
    AclBinding read =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL),
            new AccessControlEntry(
                "User:" + KafkaServer.USER, "*", AclOperation.READ, AclPermissionType.ALLOW));
    kafka.admin().createAcls(List.of(read)).all().get();
    return plan(
        "uri: '%s', kafka: {tls: {ca: '%s'}, sasl: {mechanism: scram-sha-512, username: %s, password: '%s'}}"
            .formatted(
                kafka.secureAddress(), kafka.authority(), KafkaServer.USER, KafkaServer.PASSWORD));
  }

  private LogPosition readFrom(LogPosition from) throws InterruptedException {
    ChangeListener listener = CallNames.addedTo(heard);
    LogPosition end = source.log().mark();
    try (LogReader log = source.log().openLog(from, List.of(new FollowedTable(table(), from)))) {
      while (!log.position().covers(end)) {
        log.read(listener);
      }
      return source.log().parse(log.position().token());
    }
  }

  private SourceTable table() {
    return source.log().attach(plan.routes(), false).tables().get(0);
  }

  private void resume(String token) {
    source.log().checkResume(source.log().parse(token), List.of());
  }

  private void send(int second, int id, String value) {
    kafka.send(message(second, id, value));
  }

  private ProducerRecord<byte[], byte[]> message(int second, int id, String value) {
    return message(0, second, id, value);
  }

  private ProducerRecord<byte[], byte[]> message(int partition, int second, int id, String value) {
    return new ProducerRecord<>(
        topic, partition, LONG_AGO + 1000L * second, bytes("{\"id\":" + id + "}"), bytes(value));
  }

  private void set(String name, String value) throws Exception {
    kafka
        .admin()
        .incrementalAlterConfigs(
            Map.of(
                new ConfigResource(ConfigResource.Type.TOPIC, topic),
                List.of(new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET))))
        .all()
        .get();
  }
}
