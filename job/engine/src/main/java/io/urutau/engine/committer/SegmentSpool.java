package io.urutau.engine.committer;

import io.urutau.row.RowBatch;
import io.urutau.scratch.ScratchFile;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Holds the keys and partial rows of uncommitted segments: in memory up to a budget, and on local
 * disk beyond that.
 */
final class SegmentSpool {

  private static final long MEMORY_BYTES = 16L << 20;

  /** Batches share a file until it is this large, so an outage takes few file descriptors. */
  private static final long FILE_BYTES = 256L << 20;

  private final Path folder;
  private final AtomicLong heldBytes = new AtomicLong();
  private @Nullable SharedFile current;

  /** A batch that is held here. It must be released exactly once. */
  interface SpooledBatch {
    RowBatch read();

    void release();
  }

  SegmentSpool(Path folder) {
    this.folder = folder;
  }

  SpooledBatch hold(RowBatch batch) {
    if (batch.length() == 0 || heldBytes.get() + batch.length() <= MEMORY_BYTES) {
      return new InMemory(batch);
    }
    return spill(batch);
  }

  private synchronized SpooledBatch spill(RowBatch batch) {
    if (current == null || current.file.length() >= FILE_BYTES) {
      current = new SharedFile(new ScratchFile(folder));
    }
    SharedFile shared = current;
    shared.batches++;
    try {
      return new OnDisk(shared, shared.file.append(batch.array(), batch.length()), batch.rows());
    } catch (RuntimeException e) {
      release(shared);
      throw e;
    }
  }

  private synchronized void release(SharedFile shared) {
    if (--shared.batches == 0) {
      shared.file.close();
      current = shared.equals(current) ? null : current;
    }
  }

  /** A file that is deleted when the last of its batches is released. */
  private static final class SharedFile {
    private final ScratchFile file;
    private int batches;

    SharedFile(ScratchFile file) {
      this.file = file;
    }
  }

  private final class InMemory implements SpooledBatch {
    private final RowBatch batch;

    InMemory(RowBatch batch) {
      this.batch = batch;
      heldBytes.addAndGet(batch.length());
    }

    @Override
    public RowBatch read() {
      return batch;
    }

    @Override
    public void release() {
      heldBytes.addAndGet(-batch.length());
    }
  }

  private final class OnDisk implements SpooledBatch {
    private final SharedFile shared;
    private final ScratchFile.Extent extent;
    private final int rows;

    OnDisk(SharedFile shared, ScratchFile.Extent extent, int rows) {
      this.shared = shared;
      this.extent = extent;
      this.rows = rows;
    }

    @Override
    public RowBatch read() {
      return new RowBatch(shared.file.read(extent), rows);
    }

    @Override
    public void release() {
      SegmentSpool.this.release(shared);
    }
  }
}
