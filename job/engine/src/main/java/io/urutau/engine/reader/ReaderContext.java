package io.urutau.engine.reader;

import io.urutau.concurrent.DaemonThreads;
import io.urutau.engine.PipelineRun;
import io.urutau.engine.protocol.CoordinatorUplink;
import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.metrics.MetricSample;
import io.urutau.sink.Sink;
import io.urutau.source.Source;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What one reader has for one epoch: its connections to the source and the sink, its threads, and
 * its channels to the writers and the coordinator. The threads end together with the epoch.
 */
final class ReaderContext {
  private static final Duration SEND_TIMEOUT = Duration.ofMillis(200);

  private final long epoch;
  private final PipelineRun run;
  private final Source source;
  private final Sink sink;
  private final CoordinatorUplink uplink;
  private final ReaderOutbox outbox;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(DaemonThreads.named("reader"));
  private final AtomicLong lastBoundary = new AtomicLong();
  private volatile boolean ended;

  /** Work that may block. */
  interface ReaderWork {
    void run() throws InterruptedException;
  }

  ReaderContext(
      long epoch,
      PipelineRun run,
      Source source,
      Sink sink,
      CoordinatorUplink uplink,
      ReaderOutbox outbox) {
    this.epoch = epoch;
    this.run = run;
    this.source = source;
    this.sink = sink;
    this.uplink = uplink;
    this.outbox = outbox;
  }

  long epoch() {
    return epoch;
  }

  PipelineRun run() {
    return run;
  }

  Source source() {
    return source;
  }

  Sink sink() {
    return sink;
  }

  boolean ended() {
    return ended;
  }

  /**
   * Numbers a commit boundary. All log streams share the numbers, so a table's boundaries keep
   * their order when it moves from one stream to another.
   */
  long nextBoundary() {
    return lastBoundary.incrementAndGet();
  }

  /**
   * Runs work on a thread of its own, unless the epoch has ended, and reports a failure.
   *
   * @param table the table that the work is for, or null if it is for all
   */
  synchronized void spawn(@Nullable TableGeneration table, ReaderWork work) {
    if (!ended) {
      threads.execute(
          () -> {
            try {
              work.run();
            } catch (InterruptedException | RuntimeException | Error e) {
              fail(table, e);
            }
          });
    }
  }

  /** See {@link CoordinatorUplink#fail}. */
  void fail(@Nullable TableGeneration table, Throwable failure) {
    if (!ended) {
      uplink.fail(epoch, table, failure);
    }
  }

  void report(WorkerReport report) {
    uplink.report(report);
  }

  void sendTelemetry(TelemetryEvent telemetry) {
    uplink.sendTelemetry(telemetry);
  }

  void count(MetricSample sample) {
    uplink.sendTelemetry(new TelemetryEvent.MetricSampled(sample));
  }

  /**
   * Sends a message downstream. While the outbox is full, this waits and calls {@code
   * whileWaiting}.
   */
  void send(DataMessage message, Runnable whileWaiting) {
    try {
      while (!ended && !outbox.offer(message, SEND_TIMEOUT)) {
        whileWaiting.run();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
    throwIfEnded();
  }

  void throwIfEnded() {
    if (ended) {
      throw new CancellationException("the epoch has ended");
    }
  }

  /** Ends the epoch. No thread is interrupted, so the log reader can send its last confirmation. */
  synchronized void end() {
    ended = true;
    threads.shutdown();
  }
}
