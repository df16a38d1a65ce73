package io.urutau.baseline;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.locks.LockSupport;
import javax.net.SocketFactory;

/**
 * Sockets that wait a millisecond when they run dry. Postgres sends each change by itself, and
 * waking a reader for each would cost more than the work that the floor is to show.
 */
public final class PatientSockets extends SocketFactory {
  private static final int BUFFER_BYTES = 1 << 20;
  private static final long PAUSE_NANOS = 1_000_000;

  @Override
  public Socket createSocket() {
    return new Socket() {
      @Override
      public InputStream getInputStream() throws IOException {
        return new BufferedInputStream(super.getInputStream(), BUFFER_BYTES) {
          @Override
          public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
            if (pos == count && in.available() < length) {
              LockSupport.parkNanos(PAUSE_NANOS);
            }
            return super.read(bytes, offset, length);
          }
        };
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw onlyUnconnected();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
    throw onlyUnconnected();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw onlyUnconnected();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
    throw onlyUnconnected();
  }

  private static UnsupportedOperationException onlyUnconnected() {
    return new UnsupportedOperationException("The driver connects its sockets itself");
  }
}
