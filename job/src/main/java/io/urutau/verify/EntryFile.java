package io.urutau.verify;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.urutau.engine.EngineCodes;
import io.urutau.journal.Log;
import io.urutau.row.Row;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Keys with digests, in blocks, of which only the last is in memory. The file is made when the
 * first block is full. On Linux and macOS it has no name from then on, so not even a killed process
 * leaves it behind. Any thread may add, until the first replay.
 */
final class EntryFile implements AutoCloseable {
  private static final Log LOG = Log.of(EntryFile.class);
  private static final int BLOCK_BYTES = 16 << 10;

  private final Path folder;

  /** Begins with room for its length. */
  private ByteBuffer block = ByteBuffer.allocate(Integer.BYTES).position(Integer.BYTES);

  private @Nullable FileChannel file;
  private long blocks;
  private long bytes;
  private boolean closed;

  /** Takes entries. A key is valid until the call returns. */
  interface Entries {
    void add(Row key, long digest);
  }

  EntryFile(Path folder) {
    this.folder = folder;
  }

  synchronized void add(Row key, long digest) {
    if (closed) {
      throw new CancellationException("the comparison has ended");
    }
    int size = Long.BYTES + key.length();
    if (block.remaining() < size) {
      writeBlock();
      block =
          ByteBuffer.allocate(Integer.BYTES + Math.max(size, BLOCK_BYTES)).position(Integer.BYTES);
    }
    block.putLong(digest).put(key.array(), key.start(), key.length());
    bytes += size;
  }

  synchronized long bytes() {
    return bytes;
  }

  synchronized void replay(Entries entries) {
    if (file != null) {
      try {
        // Closing this stream would close the file.
        DataInputStream input =
            new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
        for (long i = 0; i < blocks; i++) {
          byte[] stored = new byte[input.readInt()];
          input.readFully(stored);
          replay(stored, 0, stored.length, entries);
        }
      } catch (IOException e) {
        throw EngineCodes.SCRATCH_FAILED.error(folder, e).because(e);
      }
    }
    replay(block.array(), Integer.BYTES, block.position(), entries);
  }

  private static void replay(byte[] block, int from, int to, Entries entries) {
    ByteBuffer digests = ByteBuffer.wrap(block);
    Row key = new Row();
    for (int at = from; at < to; at += Long.BYTES + key.length()) {
      entries.add(key.wrap(block, at + Long.BYTES), digests.getLong(at));
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    block = ByteBuffer.allocate(0);
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      LOG.debug("cannot close a file in {}", folder, e);
    }
  }

  private void writeBlock() {
    int length = block.position() - Integer.BYTES;
    if (length == 0) {
      return;
    }
    try {
      if (file == null) {
        Path path = Files.createTempFile(Files.createDirectories(folder), "verify-", null);
        file = FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE);
      }
      block.putInt(0, length).flip();
      while (block.hasRemaining()) {
        file.write(block);
      }
      blocks++;
    } catch (IOException e) {
      closed = true;
      throw EngineCodes.SCRATCH_FAILED.error(folder, e).because(e);
    }
  }
}
