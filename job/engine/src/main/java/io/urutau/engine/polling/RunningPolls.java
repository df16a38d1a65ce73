package io.urutau.engine.polling;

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
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The polls of one log reader's tables, and how far each has been delivered. Only the reader's
 * thread calls it, and the queries run on the threads of a {@link PollScheduler}.
 */
final class RunningPolls implements AutoCloseable {
  /**
   * Only a large row makes a batch larger than this. A poll waits until such a batch is delivered,
   * so that they cannot fill the heap.
   */
  private static final int LARGE_BATCH_BYTES = 1 << 20;

  private final PipelinePlan plan;
  private final SourceCatalog catalog;
  private final QuerySource database;
  private final PollScheduler scheduler;
  private final PollDeliveries deliveries = new PollDeliveries();
  private final Map<Integer, FollowedPoll> tables = new HashMap<>();

  /** The database's time in the last round. It stands in for the polls while no table has any. */
  private long clock = 1;

  /** Null if anything has changed since the position was last asked for. */
  private @Nullable PollPosition position;

  private volatile boolean closed;

  RunningPolls(PipelinePlan plan, SourceCatalog catalog, QuerySource database, Duration interval) {
    this.plan = plan;
    this.catalog = catalog;
    this.database = database;
    scheduler = new PollScheduler(database, interval);
    scheduler.add(unused -> readClock());
  }

  /** Polls a table from the lower bound in its own position. */
  void add(int index, FollowedTable table) {
    FollowedPoll poll = new FollowedPoll(index, table);
    tables.put(index, poll);
    position = null;
    scheduler.add(poll);
  }

  void remove(int index) {
    Optional.ofNullable(tables.remove(index)).ifPresent(FollowedPoll::end);
  }

  /**
   * Delivers what the polls have found, and waits up to {@code timeout} for the first of it.
   * Returns false if there was nothing.
   */
  boolean drain(ChangeListener listener, Duration timeout) throws InterruptedException {
    scheduler.startDue();
    return deliveries.drain(listener, timeout);
  }

  PollPosition position(@Nullable LogPosition log) {
    if (position == null) {
      Map<String, PollLowerBound> lowerBounds = new HashMap<>();
      Map<String, Long> times = new HashMap<>();
      for (FollowedPoll poll : tables.values()) {
        lowerBounds.put(poll.name.toString(), poll.delivered.lowerBound());
        if (!poll.ended) {
          times.put(poll.name.toString(), poll.delivered.polledAt());
        }
      }
      long earliest = times.isEmpty() ? clock : Collections.min(times.values());
      times.values().removeIf(time -> time == earliest);
      position = new PollPosition(null, earliest, Map.copyOf(lowerBounds), Map.copyOf(times));
    }
    return position.withLog(log);
  }

  @Override
  public void close() {
    closed = true;
    tables.values().forEach(FollowedPoll::end);
    scheduler.close();
    deliveries.clear();
  }

  private boolean readClock() {
    try {
      long now = PollCursor.now(database);
      deliveries.add(
          listener -> {
            clock = Math.max(clock, now);
            position = null;
          });
    } catch (RuntimeException | Error e) {
      failAll(e);
    }
    return true;
  }

  /** Has the reader throw an error that is not one table's. */
  private void failAll(Throwable failure) {
    if (!closed && !Thread.currentThread().isInterrupted()) {
      deliveries.add(
          listener -> {
            throw failure instanceof RuntimeException same
                ? same
                : new IllegalStateException(failure);
          });
    }
  }

  /** One table's poll. What it finds is dropped once it has ended. */
  private final class FollowedPoll
      implements PollScheduler.ScheduledPoll, TablePoller.PollListener {
    private final int index;
    private final TableName name;
    private final TablePoller poller;
    private TablePoller.PollProgress delivered;
    private volatile boolean ended;

    FollowedPoll(int index, FollowedTable followed) {
      this.index = index;
      SourceTable table = followed.table();
      name = table.name();
      PollPosition from = (PollPosition) followed.position();
      PollLowerBound lowerBound =
          from.lowerBounds().getOrDefault(name.toString(), PollLowerBound.NONE);
      poller = new TablePoller(table.routeIn(plan), table.schema(), lowerBound, database);
      delivered =
          new TablePoller.PollProgress(lowerBound, Math.max(1, from.timeOf(name.toString())));
    }

    @Override
    public boolean run(Supplier<ChunkReader> reader) {
      try {
        return poll(reader);
      } catch (RuntimeException | Error e) {
        if (!ended) {
          failAll(e);
        }
        return false;
      }
    }

    @Override
    public void rows(RowBatch rows, boolean passing) {
      deliver(
          listener ->
              rows.forEach(
                  row -> {
                    if (passing) {
                      listener.update(index, null, row);
                    } else {
                      listener.delete(index, row);
                    }
                  }));
      if (rows.length() > LARGE_BATCH_BYTES) {
        deliveries.awaitDelivered();
      }
    }

    @Override
    public void altered(String what) {
      endWith(listener -> listener.altered(index, what));
    }

    private boolean poll(Supplier<ChunkReader> reader) {
      try {
        poller
            .poll(reader.get(), this)
            .ifPresent(progress -> deliver(listener -> advanceTo(progress)));
        return true;
      } catch (UrutauException e) {
        if (!ended) {
          // If the tables cannot even be listed, that error concerns them all, and is thrown.
          boolean exists =
              catalog.tablesOf(plan).stream().map(DiscoveredTable::name).anyMatch(name::equals);
          endWith(
              exists ? listener -> listener.failed(index, e) : listener -> listener.dropped(index));
        }
        return false;
      }
    }

    private void advanceTo(TablePoller.PollProgress next) {
      delivered =
          new TablePoller.PollProgress(
              next.lowerBound(), Math.max(delivered.polledAt(), next.polledAt()));
      position = null;
    }

    private void deliver(Consumer<ChangeListener> delivery) {
      if (ended) {
        throw new CancellationException("the table is no longer polled");
      }
      deliveries.add(
          listener -> {
            if (!ended) {
              delivery.accept(listener);
            }
          });
    }

    private void endWith(Consumer<ChangeListener> report) {
      deliver(
          listener -> {
            end();
            report.accept(listener);
          });
    }

    private void end() {
      ended = true;
      position = null;
      scheduler.remove(this);
    }
  }
}
