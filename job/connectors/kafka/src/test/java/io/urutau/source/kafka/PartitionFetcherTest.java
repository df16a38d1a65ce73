package io.urutau.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.urutau.source.kafka.spec.KafkaSettings;
import io.urutau.testing.servers.KafkaServer;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.management.ObjectName;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class PartitionFetcherTest {
  @Test
  void closesItsConsumerAlthoughDecodingHangs() throws InterruptedException {
    KafkaServer kafka = KafkaServer.shared();
    String topic = kafka.create(kafka.newPrefix() + "t", 1);
    kafka.send(topic, "1", "{}");
    KafkaSettings plan =
        new KafkaSettings(
            List.of(kafka.address()),
            null,
            null,
            KafkaSettings.MessageFormat.RAW,
            null,
            KafkaSettings.OnDecodeError.FAIL);
    CountDownLatch decoding = new CountDownLatch(1);
    TopicFeed feed =
        new TopicFeed(
            () -> {
              decoding.countDown();
              try {
                new CountDownLatch(1).await();
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
              throw new IllegalStateException("interrupted");
            });
    PartitionFetcher fetcher =
        new PartitionFetcher(new KafkaCluster(plan, "hanging"), new FetchQueue(1 << 20), 1 << 20);
    fetcher.add(feed, new TopicPartition(topic, 0), 0);
    fetcher.start();
    assertThat(decoding.await(1, TimeUnit.MINUTES)).isTrue();
    assertThat(beans()).isNotEmpty();

    PartitionFetcher.closeAll(List.of(fetcher));

    await().untilAsserted(() -> assertThat(beans()).isEmpty());
  }

  private static List<ObjectName> beans() {
    return ManagementFactory.getPlatformMBeanServer().queryNames(null, null).stream()
        .filter(name -> name.toString().contains("hanging"))
        .toList();
  }
}
