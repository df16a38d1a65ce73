package io.urutau.engine.reader;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Order;
import io.urutau.event.Event;
import io.urutau.journal.Log;
import io.urutau.source.ExactCopy;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Freezes append tables for their copy. The log must stand still meanwhile, so that it does not
 * pass the frozen position unknowingly; an attempt is therefore brief, and the log flows between
 * them.
 */
final class Freezer {
  private static final Log LOG = Log.of(Freezer.class);
  private static final Duration FIRST_PATIENCE = Duration.ofSeconds(2);
  private static final Duration MAX_PATIENCE = Duration.ofMinutes(2);
  private static final int FLOWING_PER_WAITING = 2;

  private final Shift shift;
  private final Source source;
  private final Deque<Order.CopyExactly> waiting = new ArrayDeque<>();
  private Duration patience = FIRST_PATIENCE;
  private long nextAttemptNanos = System.nanoTime();

  record Frozen(int table, ExactCopy copy) {}

  Freezer(Shift shift, Source source) {
    this.shift = shift;
    this.source = source;
  }

  void add(Order.CopyExactly order) {
    waiting.add(order);
  }

  /** Makes an attempt if one is due. Only between transactions. */
  Optional<Frozen> tryNext(Runnable whileWaiting) throws InterruptedException {
    Order.CopyExactly order = waiting.peek();
    if (order == null || System.nanoTime() - nextAttemptNanos < 0) {
      return Optional.empty();
    }
    SourceTable table = shift.epoch().tables().get(order.table()).source();
    Duration limit = patience;
    BlockingQueue<Optional<ExactCopy>> result = new ArrayBlockingQueue<>(1);
    shift.spawn(
        order.table(),
        () -> {
          Optional<ExactCopy> copy = source.openExactCopy(table, order.sizing(), limit);
          copy.ifPresent(frozen -> frozen.readers().forEach(shift::hold));
          result.add(copy);
        });
    Optional<ExactCopy> copy = result.poll(100, TimeUnit.MILLISECONDS);
    for (; copy == null; copy = result.poll(100, TimeUnit.MILLISECONDS)) {
      shift.throwIfEnded();
      whileWaiting.run();
    }
    if (copy.isEmpty()) {
      Event cause = EngineCodes.WAITING_FOR_TRANSACTIONS.event(table.name());
      LOG.event(cause);
      shift.tell(new News.Outage(News.Duty.FREEZE, cause));
      nextAttemptNanos = System.nanoTime() + FLOWING_PER_WAITING * patience.toNanos();
      patience = Collections.min(List.of(patience.multipliedBy(2), MAX_PATIENCE));
      return Optional.empty();
    }
    waiting.remove();
    shift.tell(new News.Outage(News.Duty.FREEZE, null));
    patience = FIRST_PATIENCE;
    return Optional.of(new Frozen(order.table(), copy.get()));
  }
}
