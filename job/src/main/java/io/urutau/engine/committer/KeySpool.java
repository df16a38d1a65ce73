package io.urutau.engine.committer;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.Message;
import io.urutau.row.RowBatch;
import io.urutau.sink.Segment;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the keys of uncommitted segments: in memory up to a budget, and past it on local disk. */
final class KeySpool {
  private static final Logger LOG = LoggerFactory.getLogger(KeySpool.class);
  private static final long MEMORY_BYTES = 16L << 20;

  /** Larger transfers would each take a direct buffer of their size, which Flink rations. */
  private static final int TRANSFER_BYTES = 64 << 10;

  private final Path folder;
  private final AtomicLong heldBytes = new AtomicLong();

  /** A segment that must be released, once, when it is committed or dropped. */
  interface Held extends Segment {
    void release();
  }

  KeySpool(Path folder) {
    this.folder = folder;
  }

  Held hold(Message.Written written) {
    RowBatch keys = written.keys();
    if (keys.length() == 0 || heldBytes.get() + keys.length() <= MEMORY_BYTES) {
      return new InMemory(written);
    }
    try {
      return new OnDisk(written);
    } catch (IOException e) {
      throw EngineCodes.SCRATCH_FAILED.error(folder, e).because(e);
    }
  }

  private final class InMemory implements Held {
    private final Message.Written written;

    InMemory(Message.Written written) {
      this.written = written;
      heldBytes.addAndGet(written.keys().length());
    }

    @Override
    public byte[] files() {
      return written.files().bytes();
    }

    @Override
    public RowBatch keys() {
      return written.keys();
    }

    @Override
    public void release() {
      heldBytes.addAndGet(-written.keys().length());
    }
  }

  /** Its file goes when it is closed, even if the process is killed. */
  private final class OnDisk implements Held {
    private final byte[] files;
    private final int rows;
    private final int length;
    private final FileChannel file;

    OnDisk(Message.Written written) throws IOException {
      files = written.files().bytes();
      rows = written.keys().rows();
      length = written.keys().length();
      file =
          FileChannel.open(
              Files.createTempFile(Files.createDirectories(folder), "keys", null),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
      try {
        for (int at = 0; at < length; ) {
          at += file.write(slice(written.keys().array(), at), at);
        }
      } catch (IOException e) {
        release();
        throw e;
      }
    }

    @Override
    public byte[] files() {
      return files;
    }

    @Override
    public RowBatch keys() {
      byte[] bytes = new byte[length];
      try {
        for (int at = 0; at < length; ) {
          int count = file.read(slice(bytes, at), at);
          if (count < 0) {
            throw new IOException("a file of keys was cut short");
          }
          at += count;
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return new RowBatch(bytes, rows);
    }

    @Override
    public void release() {
      try {
        file.close();
      } catch (IOException e) {
        LOG.debug("cannot close a file of keys", e);
      }
    }

    private ByteBuffer slice(byte[] bytes, int at) {
      return ByteBuffer.wrap(bytes, at, Math.min(TRANSFER_BYTES, length - at));
    }
  }
}
