package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.coordinator.RecordRequests;
import io.urutau.state.TablePhase;
import io.urutau.testing.servers.DebeziumMessages;
import io.urutau.testing.servers.KafkaServer;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.connect.data.Schema;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One topic's trouble stops no other topic. */
class TopicIsolationTest {
  private static final String NUMBERED = "writeMode: append, columns: {n: int32}";

  private final KafkaServer kafka = KafkaServer.shared();
  private TestPipeline mirror;

  @BeforeEach
  void createPipeline(@TempDir Path folder) {
    mirror = TestPipeline.ofTopics(folder).table("busy", NUMBERED);
    kafka.create(mirror.topic("busy"), 1);
  }

  @Test
  void topicsThatCannotBeReadFailAloneAtAStartAndLater() throws Exception {
    logIn();
    mirror.table("empty", "primaryKey: [n]");
    List.of("missing", "hidden", "garbled").forEach(name -> mirror.table(name, NUMBERED));
    List.of("empty", "hidden", "garbled").forEach(name -> kafka.create(mirror.topic(name), 1));
    kafka.send(mirror.topic("garbled"), null, "{oops");
    send("hidden", 1);
    send("busy", 1);
    AclBinding unrelated = allowOnly("hidden", AclOperation.ALTER_CONFIGS);

    try (TestJob job = mirror.start()) {
      awaitFailure(job, "empty", "URU0512");
      awaitFailure(job, "missing", "URU0503");
      awaitFailure(job, "hidden", "URU0502");
      awaitFailure(job, "garbled", "URU0510");
      job.awaitThat(() -> assertThat(numbers("busy")).containsExactly(1));
      String author = mirror.state("busy").author();

      kafka.send(
          DebeziumMessages.of(mirror.topic("empty"), "n", Schema.INT32_SCHEMA).change("c", 1));
      kafka.create(mirror.topic("missing"), 2);
      send("missing", 1);
      kafka.admin().deleteAcls(List.of(unrelated.toFilter())).all().get();
      mirror.request(RecordRequests::retry, "empty", "missing", "hidden");
      for (String healed : List.of("empty", "missing", "hidden")) {
        job.awaitThat(() -> assertThat(mirror.phase(healed)).isEqualTo(TablePhase.STREAMING));
        job.awaitThat(() -> assertThat(numbers(healed)).containsExactly(1));
      }

      allowOnly("hidden", AclOperation.DESCRIBE);
      kafka.admin().deleteTopics(List.of(mirror.topic("missing"))).all().get();
      awaitFailure(job, "hidden", "URU0502");
      awaitFailure(job, "missing", "URU0503");
      send("busy", 2);
      job.awaitThat(() -> assertThat(numbers("busy")).containsExactly(1, 2));
      assertThat(mirror.state("busy").author()).as("never restarted").isEqualTo(author);
    }

    send("busy", 3);
    send("hidden", 2);
    assertThatThrownBy(mirror::catchUp).hasMessageContainingAll("URU0502", "URU0503", "URU0510");
    assertThat(numbers("busy")).containsExactly(1, 2, 3);
    assertThat(numbers("missing")).containsExactly(1);
    assertThat(numbers("hidden")).containsExactly(1);
  }

  @Test
  void aMistakeInATopicsEntryStillRefusesTheFirstStart() {
    kafka.create(mirror.topic("t"), 1);
    kafka.send(DebeziumMessages.of(mirror.topic("t"), "n", Schema.INT32_SCHEMA).change("c", 1));

    assertThatThrownBy(mirror.table("t", "primaryKey: [nmae]")::catchUp)
        .hasMessageContainingAll("URU0513", "nmae");
    assertThat(mirror.state("busy")).isNull();
  }

  @Test
  void pausedAppendTablesGetEachMessageOnceEvenIfNoTopicIsLeftToRead() {
    kafka.create(mirror.topic("log"), 3);
    mirror.table("log", NUMBERED);
    AtomicInteger sent = new AtomicInteger();
    Runnable write =
        () -> {
          send("log", sent.incrementAndGet());
          send("busy", sent.get());
        };
    try (TestJob job = mirror.start()) {
      awaitWhileWriting(job, write, "log", TablePhase.STREAMING);
      mirror.request(RecordRequests::pause, "log");
      awaitWhileWriting(job, write, "log", TablePhase.PAUSED);
      write.run();
      job.awaitThat(() -> assertThat(numbers("busy")).hasSize(sent.get()));
      assertThat(numbers("log")).hasSizeLessThan(sent.get());

      mirror.request(RecordRequests::pause, "busy");
      awaitWhileWriting(job, write, "busy", TablePhase.PAUSED);
      job.awaitThat(
          () -> assertThat(mirror.record().progress().position().label()).isEqualTo("none"));
      mirror.request(RecordRequests::unpause, "log", "busy");
      awaitWhileWriting(job, write, "log", TablePhase.STREAMING);
    }
    mirror.catchUp();

    List<Integer> all = IntStream.rangeClosed(1, sent.get()).boxed().toList();
    assertThat(numbers("log")).isEqualTo(all);
    assertThat(numbers("busy")).isEqualTo(all);
  }

  @Test
  void eachMessageThatDoesNotDecodeHasOneDeadLetterThroughRestarts() {
    mirror.sourceKeys.put("onDecodeError", "deadLetter");
    ProducerRecord<byte[], byte[]> garbled =
        new ProducerRecord<>(
            mirror.topic("busy"), KafkaServer.bytes("k"), KafkaServer.bytes("{oops"));
    garbled.headers().add("trace", KafkaServer.bytes("x"));
    send("busy", 1);
    kafka.send(garbled);
    mirror.catchUp();
    kafka.send(garbled);
    mirror.catchUp();
    send("busy", 2);
    mirror.catchUp();

    assertThat(numbers("busy")).containsExactly(1, 2);
    assertThat(
            TestSink.ICEBERG.rows(
                mirror, "busy_dead_letters", true, "position", "code", "key", "headers"))
        .containsExactly(
            mirror.topic("busy") + ":p0=1\tURU0510\tk\t{\"trace\":\"x\"}",
            mirror.topic("busy") + ":p0=2\tURU0510\tk\t{\"trace\":\"x\"}");
    assertThat(mirror.lake().namedRows("busy_dead_letters"))
        .extracting(letter -> letter.get("bytes"))
        .containsOnly(ByteBuffer.wrap(garbled.value()));
  }

  private void awaitWhileWriting(TestJob job, Runnable write, String table, TablePhase phase) {
    job.awaitThat(
        () -> {
          write.run();
          assertThat(mirror.phase(table)).isEqualTo(phase);
        });
  }

  private void awaitFailure(TestJob job, String table, String code) {
    job.awaitThat(
        () -> {
          assertThat(mirror.phase(table)).isEqualTo(TablePhase.FAILED);
          assertThat(mirror.record().detached().get("lake." + table).error().code())
              .isEqualTo(code);
        });
  }

  /** The broker checks permissions only for an account that logs in. */
  private void logIn() {
    mirror.sourceKeys.put("uri", kafka.secureAddress());
    mirror.sourceKeys.put(
        "kafka",
        Map.of(
            "tls",
            Map.of("ca", kafka.authority().toString()),
            "sasl",
            Map.of(
                "mechanism",
                "plain",
                "username",
                KafkaServer.USER,
                "password",
                KafkaServer.PASSWORD)));
  }

  /** A topic that has any permission refuses everything else. */
  private AclBinding allowOnly(String table, AclOperation operation) throws Exception {
    AclBinding permission =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, mirror.topic(table), PatternType.LITERAL),
            new AccessControlEntry(
                "User:" + KafkaServer.USER, "*", operation, AclPermissionType.ALLOW));
    kafka.admin().createAcls(List.of(permission)).all().get();
    return permission;
  }

  private void send(String table, int n) {
    kafka.send(mirror.topic(table), String.valueOf(n), "{\"n\": " + n + "}");
  }

  private List<Integer> numbers(String table) {
    return mirror.lake().namedRows(table).stream()
        .map(row -> (Integer) row.get("n"))
        .sorted()
        .toList();
  }
}
