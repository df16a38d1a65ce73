package io.urutau.engine.polling;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.row.RowBatch;
import io.urutau.source.ChangeListener;
import io.urutau.source.ChunkReader;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.QuerySource;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Polls tables on a thread of its own, and queues what it finds for the thread that reads the log.
 */
final class PollingThread implements AutoCloseable {
  private static final int QUEUED_BATCHES = 16;

  /**
   * Only a large row makes a batch larger than this. Polling waits until such a batch is delivered,
   * so that they cannot fill the heap.
   */
  private static final int LARGE_BATCH_BYTES = 1 << 20;

  private final PipelinePlan plan;
  private final SourceCatalog catalog;
  private final QuerySource database;
  private final Duration interval;
  private final Map<Integer, PolledTable> tables = new ConcurrentSkipListMap<>();
  private final BlockingQueue<Consumer<ChangeListener>> deliveries =
      new ArrayBlockingQueue<>(QUEUED_BATCHES);
  private final Thread thread = DaemonThreads.named("poller").newThread(this::run);
  private volatile @Nullable ChunkReader reader;
  private volatile boolean closed;

  // These two fields cover only what has been delivered to the listener.
  private final Map<String, PollLowerBound> lowerBounds = new HashMap<>();
  private long polledAt = 1;

  private record PolledTable(TableName name, TablePoller poll) {}

  /** Polling starts with the first {@link #drain}. */
  PollingThread(PipelinePlan plan, SourceCatalog catalog, QuerySource database, Duration interval) {

    this.plan = plan;
    this.catalog = catalog;
    this.database = database;
    this.interval = interval;
  }

  void add(int table, FollowedTable followed) {
    SourceTable stored = followed.table();
    PollPosition from = (PollPosition) followed.position();
    PollLowerBound lowerBound =
        from.lowerBounds().getOrDefault(stored.name().toString(), PollLowerBound.NONE);
    tables.put(
        table,
        new PolledTable(
            stored.name(),
            new TablePoller(stored.routeIn(plan), stored.schema(), lowerBound, database)));
    lowerBounds.put(stored.name().toString(), lowerBound);
  }

  void remove(int table) {
    tables.remove(table);
  }

  /**
   * Delivers what the polls have found, and waits up to {@code timeout} for the first of it.
   * Returns false if there was nothing.
   */
  boolean drain(ChangeListener listener, Duration timeout) throws InterruptedException {
    if (thread.getState() == Thread.State.NEW) {
      thread.start();
    }
    Consumer<ChangeListener> next = deliveries.poll(timeout.toMillis(), TimeUnit.MILLISECONDS);
    boolean any = next != null;
    for (int taken = 1; next != null; taken++) {
      next.accept(listener);
      next = taken < QUEUED_BATCHES ? deliveries.poll() : null;
    }
    return any;
  }

  PollPosition position(@Nullable LogPosition log) {
    return new PollPosition(log, polledAt, Map.copyOf(lowerBounds));
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    ChunkReader open = reader;
    if (open != null) {
      open.close();
    }
  }

  private void run() {
    try {
      while (!closed) {
        long next = System.nanoTime() + interval.toNanos();
        pollAll();
        TimeUnit.NANOSECONDS.sleep(next - System.nanoTime());
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      deliveries.clear();
      deliveries.add(
          listener -> {
            throw e instanceof RuntimeException failure ? failure : new IllegalStateException(e);
          });
    }
  }

  private void pollAll() {
    long began = PollCursor.now(database);
    try (ChunkReader open = database.openReader()) {
      reader = open;
      tables.forEach((table, polled) -> poll(table, polled, open));
    }
    enqueue(listener -> polledAt = Math.max(polledAt, began));
  }

  private void poll(int table, PolledTable polled, ChunkReader open) {
    TableName name = polled.name();
    try {
      PollLowerBound lowerBound =
          polled
              .poll()
              .poll(
                  open,
                  new TablePoller.PollListener() {
                    @Override
                    public void rows(RowBatch rows, boolean passing) {
                      enqueue(
                          listener ->
                              rows.forEach(
                                  row -> {
                                    if (passing) {
                                      listener.update(table, null, row);
                                    } else {
                                      listener.delete(table, row);
                                    }
                                  }));
                      if (rows.length() > LARGE_BATCH_BYTES) {
                        awaitHandover();
                      }
                    }

                    @Override
                    public void altered(String what) {
                      tables.remove(table);
                      enqueue(listener -> listener.altered(table, what));
                    }
                  });
      enqueue(listener -> lowerBounds.put(name.toString(), lowerBound));
    } catch (UrutauException e) {
      if (catalog.tablesOf(plan).stream().map(DiscoveredTable::name).anyMatch(name::equals)) {
        throw e;
      }
      tables.remove(table);
      enqueue(listener -> listener.dropped(table));
    }
  }

  /** Waits until the listener has been given everything that was found so far. */
  private void awaitHandover() {
    CountDownLatch given = new CountDownLatch(1);
    enqueue(listener -> given.countDown());
    try {
      given.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the polls have ended");
    }
  }

  private void enqueue(Consumer<ChangeListener> delivery) {
    try {
      deliveries.put(delivery);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the polls have ended");
    }
  }
}
