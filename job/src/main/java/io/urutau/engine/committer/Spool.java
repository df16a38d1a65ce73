package io.urutau.engine.committer;

import io.urutau.engine.EngineCodes;
import io.urutau.journal.Log;
import io.urutau.row.RowBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps the batches of uncommitted segments: in memory up to a budget, and past it on local disk.
 */
final class Spool {
  private static final Log LOG = Log.of(Spool.class);
  private static final long MEMORY_BYTES = 16L << 20;

  /** Larger transfers would each take a direct buffer of their size, which Flink rations. */
  private static final int TRANSFER_BYTES = 64 << 10;

  private final Path folder;
  private final AtomicLong heldBytes = new AtomicLong();

  /** A batch that must be released, once. */
  interface Held {
    RowBatch read();

    void release();
  }

  Spool(Path folder) {
    this.folder = folder;
  }

  Held hold(RowBatch batch) {
    if (batch.length() == 0 || heldBytes.get() + batch.length() <= MEMORY_BYTES) {
      return new InMemory(batch);
    }
    try {
      return new OnDisk(batch);
    } catch (IOException e) {
      throw EngineCodes.SCRATCH_FAILED.error(folder, e).because(e);
    }
  }

  private final class InMemory implements Held {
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

  /** Its file goes when it is closed, even if the process is killed. */
  private final class OnDisk implements Held {
    private final int rows;
    private final int length;
    private final FileChannel file;

    OnDisk(RowBatch batch) throws IOException {
      rows = batch.rows();
      length = batch.length();
      file =
          FileChannel.open(
              Files.createTempFile(Files.createDirectories(folder), "segment", null),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
      try {
        for (int at = 0; at < length; ) {
          at += file.write(slice(batch.array(), at), at);
        }
      } catch (IOException e) {
        release();
        throw e;
      }
    }

    @Override
    public RowBatch read() {
      byte[] bytes = new byte[length];
      try {
        for (int at = 0; at < length; ) {
          int count = file.read(slice(bytes, at), at);
          if (count < 0) {
            throw new IOException("a spooled segment was cut short");
          }
          at += count;
        }
      } catch (IOException e) {
        throw EngineCodes.SCRATCH_FAILED.error(folder, e).because(e);
      }
      return new RowBatch(bytes, rows);
    }

    @Override
    public void release() {
      try {
        file.close();
      } catch (IOException e) {
        LOG.debug("cannot close a spooled segment", e);
      }
    }

    private ByteBuffer slice(byte[] bytes, int at) {
      return ByteBuffer.wrap(bytes, at, Math.min(TRANSFER_BYTES, length - at));
    }
  }
}
