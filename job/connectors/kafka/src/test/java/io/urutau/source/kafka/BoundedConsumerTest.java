package io.urutau.source.kafka;

import static io.urutau.testing.servers.KafkaServer.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.source.kafka.spec.KafkaSettings;
import io.urutau.testing.servers.KafkaServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class BoundedConsumerTest {
  private static final int MESSAGES = 40;
  private static final int VALUE_BYTES = 500_000;

  @Test
  void largeCompressedMessagesComeAFewAtATimeAndEachOnce() {
    KafkaServer kafka = KafkaServer.shared();
    String topic = kafka.create(kafka.newPrefix() + "t", 2);
    try (KafkaProducer<byte[], byte[]> producer =
        kafka.newProducer(
            Map.of("compression.type", "gzip", "batch.size", 8 << 20, "linger.ms", 1000))) {
      for (int number = 0; number < 2 * MESSAGES; number++) {
        byte[] value = number % 7 == 0 ? null : new byte[VALUE_BYTES];
        producer.send(new ProducerRecord<>(topic, number % 2, bytes("k"), value));
      }
    }
    KafkaSettings plan =
        new KafkaSettings(
            List.of(kafka.address()),
            null,
            null,
            KafkaSettings.MessageFormat.RAW,
            null,
            KafkaSettings.OnDecodeError.FAIL);
    List<List<Long>> offsets = List.of(new ArrayList<>(), new ArrayList<>());
    List<Integer> polledBytes = new ArrayList<>();

    try (KafkaCluster brokers = new KafkaCluster(plan, "bounded");
        KafkaConsumer<byte[], byte[]> consumer = brokers.newConsumer()) {
      consumer.assign(List.of(new TopicPartition(topic, 0), new TopicPartition(topic, 1)));
      consumer.assignment().forEach(partition -> consumer.seek(partition, 0));
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .until(
              () -> {
                ConsumerRecords<byte[], byte[]> polled = consumer.poll(Duration.ofMillis(100));
                int size = 0;
                for (ConsumerRecord<byte[], byte[]> message : polled) {
                  offsets.get(message.partition()).add(message.offset());
                  size += Math.max(0, message.serializedValueSize());
                }
                polledBytes.add(size);
                polled
                    .nextOffsets()
                    .forEach(
                        (partition, next) ->
                            assertThat(next.offset())
                                .isEqualTo(offsets.get(partition.partition()).size()));
                return offsets.stream().allMatch(read -> read.size() >= MESSAGES);
              });
    }

    assertThat(offsets).containsOnly(LongStream.range(0, MESSAGES).boxed().toList());
    assertThat(polledBytes).allMatch(size -> size < BoundedConsumer.POLL_BYTES + VALUE_BYTES);
  }
}
