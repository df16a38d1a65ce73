package io.urutau.source.mysql.log;

import io.urutau.journal.Log;
import io.urutau.source.mysql.server.MySqlCodes;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Events that may yet be rolled back: in memory while they are few, then in a temporary file. */
final class Spool implements AutoCloseable {
  private static final Log LOG = Log.of(Spool.class);
  private static final int MEMORY_BYTES = 256 << 10;

  private @Nullable FileChannel file;
  private long inFile;
  private byte[] tail = {};
  private int inTail;
  private @Nullable InputStream replay;

  long size() {
    return inFile + inTail;
  }

  void append(byte[] bytes, int count) {
    if (count > MEMORY_BYTES - inTail) {
      spill(tail, inTail);
      spill(bytes, count);
      inTail = 0;
      return;
    }
    if (inTail + count > tail.length) {
      tail = Arrays.copyOf(tail, Math.min(MEMORY_BYTES, 2 * (inTail + count)));
    }
    System.arraycopy(bytes, 0, tail, inTail, count);
    inTail += count;
  }

  /** Forgets what was appended since {@link #size} gave this. */
  void truncate(long size) {
    inFile = Math.min(inFile, size);
    inTail = (int) (size - inFile);
  }

  /** Reads the events back in order; false after the last. */
  boolean next(Event event) {
    try {
      if (replay == null) {
        replay = new ByteArrayInputStream(tail, 0, inTail);
        if (file != null) {
          InputStream spilled = Channels.newInputStream(file.truncate(inFile).position(0));
          replay = new SequenceInputStream(new BufferedInputStream(spilled), replay);
        }
      }
      if (!event.readHeader(replay)) {
        return false;
      }
      event.readBody(replay);
      return true;
    } catch (IOException e) {
      throw MySqlCodes.SPOOL_FAILED.error(e).because(e);
    }
  }

  private void spill(byte[] bytes, int count) {
    try {
      if (file == null) {
        file =
            FileChannel.open(
                Files.createTempFile("urutau-transaction", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
      }
      ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, count);
      while (buffer.hasRemaining()) {
        inFile += file.write(buffer, inFile);
      }
    } catch (IOException e) {
      throw MySqlCodes.SPOOL_FAILED.error(e).because(e);
    }
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      LOG.debug("Could not close a temporary file", e);
    }
  }
}
