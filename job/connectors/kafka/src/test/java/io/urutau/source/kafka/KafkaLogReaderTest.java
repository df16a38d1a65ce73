package io.urutau.source.kafka;

import static io.urutau.testing.servers.KafkaServer.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.debezium.data.VariableScaleDecimal;
import io.urutau.plan.PipelinePlan;
import io.urutau.row.RowBatch;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.source.TextEquality;
import io.urutau.testing.servers.DebeziumMessages;
import io.urutau.testing.servers.KafkaServer;
import io.urutau.testing.specs.SourceSpecs;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.junit.jupiter.api.Test;

/** Reads topics that could leave old rows in a target, stop it wrongly, or fill the heap. */
class KafkaLogReaderTest {
  private static final String BY_EMAIL = "primaryKey: [email], columns: {id: int32, email: string}";

  private final KafkaServer kafka = KafkaServer.shared();
  private final String topic = kafka.newPrefix() + "t";
  private final List<String> heard = new ArrayList<>();
  private long sentAt = System.currentTimeMillis() - 60_000;

  @Test
  void anotherKeyStopsOnlyForWhatIsCompactedAfterItsTableBegan() throws Exception {
    Map<String, String> compacted =
        Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0");
    kafka
        .admin()
        .createTopics(List.of(new NewTopic(topic, 1, (short) 1).configs(compacted)))
        .all()
        .get();
    send("{'id':1}", "{'op':'c','after':{'id':1,'email':'a'}}");
    try (Source source = open(BY_EMAIL);
        Source sameKey = open("primaryKey: [id], columns: {id: int32, email: string}")) {
      FollowedTable early = begin(source, BY_EMAIL);
      LogPosition afterFirst = read(source, early);
      send("{'id':1}", "{'op':'u','before':{'id':1,'email':'a'},'after':{'id':1,'email':'b'}}");
      send("{'id':1}", "{'op':'u','before':{'id':1,'email':'b'},'after':{'id':1,'email':'c'}}");
      send("{'id':2}", "{'op':'c','after':{'id':2,'email':'d'}}");
      FollowedTable resumed = new FollowedTable(early.table(), afterFirst);

      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> read(source, resumed))
                      .hasMessageContainingAll("URU0521", "offset 1 of partition 0"));

      heard.clear();
      read(source, begin(source, BY_EMAIL));
      read(sameKey, resumed);
      assertThat(heard).filteredOn("update"::equals).hasSize(2);
    }
  }

  @Test
  void aDeleteWithAMadeUpKeyStopsAndOneWithARealEmptyKeyDoesNot() throws InterruptedException {
    kafka.create(topic, 1);
    send("{'email':'a'}", "{'op':'c','after':{'id':1,'email':'a'}}");
    send("{'email':''}", "{'op':'d','before':{'id':1,'email':''}}");
    try (Source source = open(BY_EMAIL)) {
      FollowedTable table = begin(source, BY_EMAIL);
      assertThatThrownBy(() -> read(source, table))
          .hasMessageContainingAll("URU0522", "offset 1", "message.key.columns");

      LogPosition later = source.log().mark();
      send("{'email':''}", "{'op':'c','after':{'id':2,'email':''}}");
      send("{'email':''}", "{'op':'d','before':{'id':2,'email':''}}");
      heard.clear();
      read(source, new FollowedTable(table.table(), later));
      assertThat(heard).containsExactly("insert", "delete");
    }
  }

  @Test
  void anEmptyKeyIsRealWhileThePartitionShowsThatOldKeysAreSent() throws InterruptedException {
    kafka.create(topic, 1);
    String deleteOfEmptyKey = "{'op':'d','before':{'id':2,'email':''}}";
    send("{'email':'a'}", "{'op':'u','before':{'id':1,'email':'a'},'after':{'id':1,'email':'a'}}");
    try (Source source = open(BY_EMAIL)) {
      FollowedTable table = new FollowedTable(begin(source, BY_EMAIL).table(), source.log().mark());
      send("{'email':''}", deleteOfEmptyKey);
      read(source, table);
      assertThat(heard).containsExactly("delete");

      send("{'email':'a'}", "{'op':'u','before':null,'after':{'id':1,'email':'a'}}");
      FollowedTable afterAlter = new FollowedTable(table.table(), source.log().mark());
      send("{'email':''}", deleteOfEmptyKey);
      assertThatThrownBy(() -> read(source, afterAlter))
          .hasMessageContainingAll("URU0522", "offset 3");
    }
  }

  @Test
  void aZeroKeyIsRealIfItsOldRowHasAValueInANullableColumn() throws InterruptedException {
    kafka.create(topic, 1);
    DebeziumMessages messages =
        DebeziumMessages.of(
            topic,
            "id",
            Schema.INT32_SCHEMA,
            "serial",
            Schema.INT32_SCHEMA,
            "note",
            Schema.OPTIONAL_STRING_SCHEMA);
    kafka.send(messages.change("d", 0, 7, "sent"));
    String keys = "primaryKey: [id]";
    try (Source source = open(keys)) {
      FollowedTable table = begin(source, keys);
      read(source, table);
      assertThat(heard).containsExactly("delete");

      kafka.send(messages.change("d", 0, 8, null));
      assertThatThrownBy(() -> read(source, table)).hasMessageContainingAll("URU0522", "offset 1");
    }
  }

  @Test
  void aRowThatGetsAnotherMessageKeyIsDeletedBeforeItIsMadeAgain() throws InterruptedException {
    kafka.create(topic, 2);
    ProducerRecord<byte[], byte[]> create =
        new ProducerRecord<>(
            topic, 0, json("{'email':'b'}"), json("{'op':'c','after':{'id':1,'email':'b'}}"));
    create.headers().add("__debezium.oldkey", json("{'email':'a'}"));
    ProducerRecord<byte[], byte[]> delete =
        new ProducerRecord<>(
            topic, 1, json("{'email':'a'}"), json("{'op':'d','before':{'id':1,'email':'a'}}"));
    delete.headers().add("__debezium.newkey", json("{'email':'b'}"));
    kafka.send(create);
    kafka.send(delete);
    String keys = "primaryKey: [id], columns: {id: int32, email: string}";

    try (Source source = open(keys)) {
      read(source, begin(source, keys));
    }

    assertThat(heard).containsExactly("delete", "insert");
  }

  @Test
  void aColumnThatCannotBeWidenedIsNamedWithItsValue() throws InterruptedException {
    kafka.create(topic, 1);
    sendPrice("1.5");
    for (String keys : List.of("writeMode: append", "primaryKey: [price]")) {
      try (Source source = open(keys)) {
        FollowedTable table = new FollowedTable(begin(source, keys).table(), source.log().mark());
        String price = keys.contains("append") ? "1.25" : "1.125";
        sendPrice(price);
        assertThatThrownBy(() -> read(source, table))
            .hasMessageContainingAll("URU0523", "column price", price, "resync");
      }
    }
  }

  @Test
  void aDecimalKeyOfVariableScaleIsComparedAsANumberAndATextKeyIsNot() {
    kafka.create(topic, 1);
    Schema decimal = VariableScaleDecimal.schema();
    DebeziumMessages messages =
        DebeziumMessages.of(topic, "id", decimal, "code", Schema.STRING_SCHEMA);
    for (String id : List.of("1", "2.0")) {
      kafka.send(
          messages.change("c", VariableScaleDecimal.fromLogical(decimal, new BigDecimal(id)), id));
    }

    assertThat(equalityOfKey("id")).isEqualTo(TextEquality.NUMERIC);
    assertThat(equalityOfKey("code")).isEqualTo(TextEquality.EXACT);
  }

  @Test
  void largeMessagesArePairedAcrossManyWaitingPartitions() throws InterruptedException {
    int partitions = Integer.getInteger("partitions", 12);
    int rounds = Integer.getInteger("rounds", 2);
    kafka.create(topic, partitions);
    String body = "x".repeat(1_000_000);
    try (KafkaProducer<byte[], byte[]> producer = kafka.newProducer(Map.of())) {
      for (int id = 1; id <= partitions * rounds; id++) {
        String old = "{\"id\":" + id + "}";
        String next = "{\"id\":" + -id + "}";
        ProducerRecord<byte[], byte[]> delete =
            new ProducerRecord<>(topic, id % partitions, bytes(old), null);
        delete.headers().add("__debezium.newkey", bytes(next));
        ProducerRecord<byte[], byte[]> create =
            new ProducerRecord<>(
                topic,
                (id + 1) % partitions,
                bytes(next),
                bytes("{\"id\":" + -id + ",\"body\":\"" + body + "\"}"));
        create.headers().add("__debezium.oldkey", bytes(old));
        producer.send(delete);
        producer.send(create);
      }
    }
    String keys = "primaryKey: [id], columns: {id: int32, body: string}";
    try (Source source = open(keys)) {
      read(source, begin(source, keys));
    }

    assertThat(String.join("", heard)).isEqualTo("deleteinsert".repeat(partitions * rounds));
  }

  @Test
  void aFetcherWaitsWhileTheQueueHasNoRoomForItsBytes() throws InterruptedException {
    FetchQueue queue = new FetchQueue(100);
    queue.put(batch(60));
    queue.put(batch(40));
    Thread fetcher =
        new Thread(
            new FutureTask<>(
                () -> {
                  queue.put(batch(500));
                  return null;
                }));
    fetcher.start();

    await().until(() -> fetcher.getState() == Thread.State.WAITING);
    assertThat(queue.poll(0).bytes()).isEqualTo(60);
    assertThat(queue.poll(0).bytes()).isEqualTo(40);
    assertThat(queue.poll(60_000).bytes()).isEqualTo(500);
  }

  private PartitionFetcher.FetchedBatch batch(long bytes) {
    return new PartitionFetcher.FetchedBatch(
        new TopicFeed(() -> null),
        new TopicPartition(topic, 0),
        List.of(),
        List.of(),
        new RowBatch(),
        0,
        bytes,
        false);
  }

  private TextEquality equalityOfKey(String column) {
    String keys = "primaryKey: [%1$s], cast: {%1$s: 'decimal(9,2)'}".formatted(column);
    try (Source source = open(keys)) {
      SourceTable table = begin(source, keys).table();
      return source.catalog().textEquality(table, table.schema().keyColumns().get(0).id());
    }
  }

  private void sendPrice(String price) {
    BigDecimal value = new BigDecimal(price);
    kafka.send(
        DebeziumMessages.of(
                topic, "id", SchemaBuilder.int32(), "price", Decimal.builder(value.scale()))
            .change("c", 1, value));
  }

  /** Sends a message dated a second after the last, so that each gets its own log segment. */
  private void send(String key, String value) {
    sentAt += 1000;
    kafka.send(new ProducerRecord<>(topic, 0, sentAt, json(key), json(value)));
  }

  private static byte[] json(String text) {
    return bytes(text.replace('\'', '"'));
  }

  private Source open(String keys) {
    return new KafkaDriver().open(plan(keys));
  }

  private FollowedTable begin(Source source, String keys) {
    return source
        .replay()
        .orElseThrow()
        .earliest(source.log().attach(plan(keys).routes(), false).tables().get(0), null);
  }

  private PipelinePlan plan(String keys) {
    return SourceSpecs.compile(
        "{pipeline: p, source: {kind: kafka, uri: '%s', partitionedByPrimaryKey: true}, sink: {uri: 'http://localhost', namespace: lake}, tables: [{source: %s, %s}]}"
            .formatted(kafka.address(), topic, keys));
  }

  private LogPosition read(Source source, FollowedTable table) throws InterruptedException {
    ChangeListener listener = CallNames.addedTo(heard);
    LogPosition end = source.log().mark();
    try (LogReader log = source.log().openLog(table.position(), List.of(table))) {
      while (!log.position().covers(end)) {
        log.read(listener);
      }
      return source.log().parse(log.position().token());
    }
  }
}
