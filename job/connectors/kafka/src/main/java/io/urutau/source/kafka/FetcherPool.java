package io.urutau.source.kafka;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Spreads the partitions of one log reader over a few {@link PartitionFetcher} threads, and
 * collects their batches. Only the log reader's thread uses it.
 */
final class FetcherPool implements AutoCloseable {
  /**
   * The limit on the bytes in the queue from the fetchers. The partitions whose messages have to
   * wait share the same amount again.
   */
  private static final int QUEUE_BYTES =
      (int) Math.min(Runtime.getRuntime().maxMemory() / 32, 64 << 20);

  private static final int MAX_FETCHERS = 8;
  private static final long POLL_MILLIS = 20;

  private final KafkaCluster cluster;
  private final int maxFetchers =
      Math.min(MAX_FETCHERS, Math.max(2, Runtime.getRuntime().availableProcessors()));
  private final int pollBytes = Math.min(BoundedConsumer.POLL_BYTES, QUEUE_BYTES / 2 / maxFetchers);
  private final List<PartitionFetcher> fetchers = new ArrayList<>();
  private final FetchQueue fetched = new FetchQueue(QUEUE_BYTES);

  FetcherPool(KafkaCluster cluster) {
    this.cluster = cluster;
  }

  /**
   * Fetches a partition from this offset until the feed ends. A consumer has one offset in each
   * partition, so two feeds of one partition never share a fetcher.
   */
  void add(TopicFeed feed, TopicPartition partition, long offset) {
    Optional<PartitionFetcher> leastBusy =
        fetchers.stream()
            .filter(fetcher -> !fetcher.has(partition))
            .min(Comparator.comparingInt(PartitionFetcher::partitionCount))
            .filter(fetcher -> fetcher.partitionCount() == 0 || fetchers.size() >= maxFetchers);
    leastBusy.orElseGet(this::startFetcher).add(feed, partition, offset);
  }

  /** Returns how many bytes each partition may queue while its messages have to wait. */
  long waitingBytesEach() {
    int partitions = 0;
    for (PartitionFetcher fetcher : fetchers) {
      partitions += fetcher.partitionCount();
    }
    return QUEUE_BYTES / Math.max(1, partitions);
  }

  /** Waits briefly for the next batch. Throws the error that has ended a fetcher, if any has. */
  PartitionFetcher.@Nullable FetchedBatch poll() throws InterruptedException {
    fetchers.forEach(PartitionFetcher::throwIfFailed);
    return fetched.poll(POLL_MILLIS);
  }

  @Override
  public void close() {
    PartitionFetcher.closeAll(fetchers);
  }

  private PartitionFetcher startFetcher() {
    PartitionFetcher fetcher = new PartitionFetcher(cluster, fetched, pollBytes);
    fetchers.add(fetcher);
    fetcher.start();
    return fetcher;
  }
}
