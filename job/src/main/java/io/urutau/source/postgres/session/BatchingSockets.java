package io.urutau.source.postgres.session;

import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Sockets for the log. The server sends each row by itself, and a reader that keeps up would be
 * woken for each, which costs several times as much as decoding it. So after a small read these let
 * rows gather for a moment. After a large one they go straight on, so throughput has no cap.
 */
public final class BatchingSockets extends ProbingSockets {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final int SMALL_READ_BYTES = 32 << 10;
  private static final long GATHER_NANOS = 1_000_000;

  @Override
  Socket newSocket() {
    return new Socket() {
      private @Nullable InputStream input;

      @Override
      public InputStream getInputStream() throws IOException {
        if (input == null) {
          input = new BufferedInputStream(new Gathering(super.getInputStream()), BUFFER_BYTES);
        }
        return input;
      }
    };
  }

  private static final class Gathering extends FilterInputStream {
    private long nextRead = System.nanoTime();

    Gathering(InputStream socket) {
      super(socket);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      LockSupport.parkNanos(nextRead - System.nanoTime());
      int count = in.read(bytes, offset, length);
      nextRead = System.nanoTime() + (count < SMALL_READ_BYTES ? GATHER_NANOS : 0);
      return count;
    }
  }
}
