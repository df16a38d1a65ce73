package io.urutau.source.postgres.session;

import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Sockets for the log. The server sends each row by itself, and while a reader keeps up each is a
 * packet and a wake-up, which costs both sides more than decoding it. So once these have drained
 * the socket they let rows gather: for a moment, or in a flood for so long that the server's own
 * TCP joins them into large packets. After a large read they go straight on, so throughput has no
 * cap.
 */
public final class BatchingSockets extends ProbingSockets {
  private static final int BUFFER_BYTES = 256 << 10;
  private static final int SMALL_READ_BYTES = 32 << 10;
  private static final long GATHER_NANOS = 1_000_000;
  private static final int FLOOD_BYTES = 16 << 10;

  /** A server that answers this fast fills a small window at over 100 MB a second. */
  private static final long NEARBY_NANOS = 1_000_000;

  /** Rows are joined only once the window is full, so it must not grow. */
  private static final int NEARBY_WINDOW_BYTES = 128 << 10;

  private static final long FLOOD_GATHER_NANOS = 30_000_000;

  @Override
  Socket newSocket() {
    return new Socket() {
      private @Nullable InputStream input;

      @Override
      public void connect(SocketAddress server, int timeout) throws IOException {
        long start = System.nanoTime();
        super.connect(server, timeout);
        if (System.nanoTime() - start < NEARBY_NANOS) {
          setReceiveBufferSize(NEARBY_WINDOW_BYTES);
        }
      }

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
    private long bytesSincePause;

    Gathering(InputStream socket) {
      super(socket);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      LockSupport.parkNanos(nextRead - System.nanoTime());
      int count = in.read(bytes, offset, length);
      nextRead = System.nanoTime();
      bytesSincePause += count;
      if (count < SMALL_READ_BYTES) {
        nextRead += bytesSincePause < FLOOD_BYTES ? GATHER_NANOS : FLOOD_GATHER_NANOS;
        bytesSincePause = 0;
      }
      return count;
    }
  }
}
