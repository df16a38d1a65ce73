package io.urutau.verify;

import io.urutau.engine.Run;
import io.urutau.engine.shape.Provenance;
import io.urutau.engine.shape.RowShaper;
import io.urutau.row.TableSchema;
import io.urutau.sink.Sink;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.Source;
import io.urutau.state.Contents;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Reads a target's snapshot and its source at the same time, into a {@link Join}. */
final class Sides {
  private static final int MAX_DEFAULT_READERS = 8;

  private final Source source;
  private final ChunkSizing sizing;

  Sides(Run run, Source source) {
    this.source = source;
    int readers =
        run.maxParallelChunks() > 0
            ? run.maxParallelChunks()
            : Math.min(Runtime.getRuntime().availableProcessors(), MAX_DEFAULT_READERS);
    int allowed = run.plan().source().maxThreads();
    sizing = new ChunkSizing(run.chunkRows(), allowed > 0 ? Math.min(readers, allowed) : readers);
  }

  /**
   * After a failure, closing the join ends the scan.
   *
   * @param compared the target's schema with the key to compare by
   * @param scan reads the target
   */
  void read(Snapshot snapshot, TableSchema compared, Join join, Runnable scan)
      throws InterruptedException {
    ChunkPlan plan = source.planChunks(snapshot.contents().source(), sizing);
    AtomicInteger nextChunk = new AtomicInteger();
    List<ChunkReader> readers = new ArrayList<>();
    List<Runnable> tasks = new ArrayList<>();
    try {
      for (int i = 0; i < Math.min(plan.chunks(), sizing.parallelism()); i++) {
        ChunkReader reader = source.openChunkReader();
        readers.add(reader);
        tasks.add(() -> readChunks(snapshot, compared, reader, plan, nextChunk, join.source()));
      }
      tasks.add(scan);
      Tasks.runAll(tasks);
    } finally {
      readers.forEach(ChunkReader::close);
    }
  }

  static void scan(Sink sink, Snapshot snapshot, EntryFile.Entries entries) {
    Fingerprints fingerprints = new Fingerprints(snapshot.contents().schema());
    sink.scan(snapshot.route(), snapshot.stored(), row -> fingerprints.take(row, entries));
  }

  private static void readChunks(
      Snapshot snapshot,
      TableSchema compared,
      ChunkReader reader,
      ChunkPlan plan,
      AtomicInteger next,
      EntryFile.Entries entries) {
    Contents contents = snapshot.contents();
    RowShaper shaper = new RowShaper(snapshot.route(), contents, Provenance.copy(contents));
    Fingerprints fingerprints = new Fingerprints(compared);
    for (int chunk = next.getAndIncrement();
        chunk < plan.chunks();
        chunk = next.getAndIncrement()) {
      reader.read(
          contents.source(),
          plan,
          chunk,
          row -> fingerprints.take(shaper.shape(row, "insert"), entries));
    }
  }
}
