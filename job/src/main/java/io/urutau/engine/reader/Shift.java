package io.urutau.engine.reader;

import io.urutau.engine.Threads;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.News;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.protocol.Uplink;
import io.urutau.meter.Sample;
import io.urutau.source.ChunkReader;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** A reader's part in one epoch: its threads, and their ways out. All of it ends together. */
final class Shift {
  private static final Duration PATIENCE = Duration.ofMillis(200);

  private final Epoch epoch;
  private final Uplink uplink;
  private final Outbox outbox;
  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("reader"));
  private final Set<ChunkReader> chunkReaders = new HashSet<>();
  private volatile boolean ended;

  /** Work that may wait. */
  interface Work {
    void run() throws InterruptedException;
  }

  Shift(Epoch epoch, Uplink uplink, Outbox outbox) {
    this.epoch = epoch;
    this.uplink = uplink;
    this.outbox = outbox;
  }

  long number() {
    return epoch.number();
  }

  Epoch epoch() {
    return epoch;
  }

  boolean ended() {
    return ended;
  }

  /** Runs work on a thread of its own, and reports its failure. */
  void spawn(@Nullable Integer copiedTable, Work work) {
    threads.execute(
        () -> {
          try {
            work.run();
          } catch (InterruptedException | RuntimeException | Error e) {
            if (!ended) {
              uplink.fail(number(), copiedTable, e);
            }
          }
        });
  }

  void report(Report report) {
    uplink.report(report);
  }

  void tell(News news) {
    uplink.tell(news);
  }

  void count(Sample sample) {
    uplink.tell(new News.Counted(sample));
  }

  /** Waits for room, calling {@code whileWaiting} now and then. */
  void send(Message message, Runnable whileWaiting) {
    try {
      while (!ended && !outbox.offer(message, PATIENCE)) {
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

  /** Has the reader closed when the shift ends, unless it is released before. */
  synchronized void hold(ChunkReader reader) {
    if (ended) {
      reader.close();
    } else {
      chunkReaders.add(reader);
    }
  }

  void release(ChunkReader reader) {
    synchronized (this) {
      chunkReaders.remove(reader);
    }
    reader.close();
  }

  /** Threads are not interrupted, so that the log reader can send its last confirmation. */
  synchronized void end() {
    ended = true;
    chunkReaders.forEach(reader -> threads.execute(reader::close));
    chunkReaders.clear();
    threads.shutdown();
  }
}
