package io.urutau.engine.coordinator;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.engine.EngineCodes;
import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Does one step of a start for many tables, and finds out which of them a failure belongs to. */
final class TableBatches {
  private static final Log LOG = Log.of(TableBatches.class);

  /** How many calls to the destination are made at once. They mostly wait for its answers. */
  static final int DESTINATION_THREADS = 16;

  /**
   * After this many errors that sound like an outage, with no success between them, the other
   * tables are not tried.
   */
  private static final int OUTAGE_AFTER = 2 * DESTINATION_THREADS;

  private TableBatches() {}

  /**
   * Does the work for each table by itself, several at once.
   *
   * @param failed is told, on the calling thread, of each table whose work has failed
   * @return the results of the other tables, in the order of {@code tables}
   */
  static <T, R> Map<T, R> each(
      Collection<T> tables,
      int threads,
      Function<T, R> work,
      BiConsumer<T, UrutauException> failed) {
    ExecutorService pool =
        Executors.newFixedThreadPool(threads, DaemonThreads.named("table-start"));
    try {
      Map<T, Future<R>> futures = new LinkedHashMap<>();
      AtomicInteger outagesInARow = new AtomicInteger();
      tables.forEach(
          table ->
              futures.put(
                  table, pool.submit(() -> counting(outagesInARow, () -> work.apply(table)))));
      Map<T, R> results = new LinkedHashMap<>();

      for (Map.Entry<T, Future<R>> future : futures.entrySet()) {
        try {
          results.put(future.getKey(), future.getValue().get());
        } catch (ExecutionException e) {
          UrutauException error = coded(Objects.requireNonNull(e.getCause()));
          if (isOutage(error) && outagesInARow.get() >= Math.min(OUTAGE_AFTER, tables.size())) {
            throw error;
          }
          failed.accept(future.getKey(), error);
        }
      }
      return results;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    } finally {
      pool.shutdownNow();
    }
  }

  /**
   * Does the work for all tables in one call. If that fails with an error that may be one table's,
   * it tries each half of them, and so on, until it has found the tables that fail by themselves.
   *
   * @param ofOneTable tells such errors from those that concern all tables, which are thrown
   */
  static <T> void together(
      List<T> tables,
      Consumer<List<T>> work,
      Predicate<UrutauException> ofOneTable,
      BiConsumer<T, UrutauException> failed) {
    try {
      work.accept(tables);
    } catch (UrutauException e) {
      if (tables.isEmpty() || !ofOneTable.test(e)) {
        throw e;
      }
      if (tables.size() == 1) {
        failed.accept(tables.get(0), e);
      } else {
        together(tables.subList(0, tables.size() / 2), work, ofOneTable, failed);
        together(tables.subList(tables.size() / 2, tables.size()), work, ofOneTable, failed);
      }
    }
  }

  /** Whether the error is temporary, and may well be that of a whole server. */
  static boolean isOutage(UrutauException error) {
    return error.retryable() && error.concernsPipeline();
  }

  private static <R> R counting(AtomicInteger outagesInARow, Supplier<R> work) {
    try {
      R result = work.get();
      outagesInARow.set(0);
      return result;
    } catch (UrutauException e) {
      outagesInARow.addAndGet(isOutage(e) ? 1 : 0);
      throw e;
    }
  }

  private static UrutauException coded(Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    }
    LOG.debug("a table's start failed", failure);
    return failure instanceof UrutauException coded
        ? coded
        : EngineCodes.UNEXPECTED.error(failure).because(failure);
  }
}
