package io.urutau.source.mysql.log;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.github.shyiko.mysql.binlog.network.protocol.command.QueryCommand;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.Secret;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * A replica's connection to the server, as a stream of raw bytes. The binlog client library logs in
 * and requests the binlog. Its thread then passes the bytes on undecoded, through a bounded queue.
 * A connection that is lost is never opened again.
 */
final class BinlogConnection extends InputStream {
  private static final Duration HEARTBEAT = Duration.ofSeconds(1);
  private static final int BLOCK_BYTES = 64 << 10;
  private static final int QUEUED_BLOCKS = 64;

  /**
   * These loggers are switched off, or the client library would write to standard error. They are
   * kept in a field because a logger that is garbage-collected loses its level.
   */
  private static final List<Logger> CLIENT_LOGGERS =
      List.of(
          Logger.getLogger(BinaryLogClient.class.getPackageName()),
          Logger.getLogger(RawBinlogClient.class.getName()));

  private final BlockingQueue<ByteBuffer> blocks = new ArrayBlockingQueue<>(QUEUED_BLOCKS);
  private final Socket socket = new Socket();
  private final RawBinlogClient client;
  private final Thread thread;
  private volatile @Nullable IOException failure;
  private ByteBuffer block = ByteBuffer.allocate(0);

  /** Starts to connect in the background. A failure is thrown by the next read. */
  BinlogConnection(MySqlConnectionFactory server, long serverId, GtidSet after) {
    CLIENT_LOGGERS.forEach(logger -> logger.setLevel(Level.OFF));
    client = new RawBinlogClient(server.uri(), server.password());
    client.setServerId(serverId);
    client.setGtidSet(after.toString());
    client.setKeepAlive(false);
    client.setServerFactsEnabled(false);
    client.setConnectTimeout(MySqlConnectionFactory.READ_TIMEOUT.toMillis());
    client.setNetWriteTimeout(MySqlConnectionFactory.SERVER_WRITE_TIMEOUT.toSeconds());
    client.setHeartbeatInterval(HEARTBEAT.toMillis());
    client.setSSLMode(SSLMode.valueOf(server.tls().negotiation()));
    client.setSslSocketFactory(
        plain -> {
          try {
            return server.tls().secure(plain, server.uri().host());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    client.setSocketFactory(
        () -> {
          socket.setSoTimeout(Math.toIntExact(MySqlConnectionFactory.READ_TIMEOUT.toMillis()));
          return socket;
        });
    thread = new Thread(this::run, "mysql-binlog");
    thread.setDaemon(true);
    thread.start();
  }

  private void run() {
    IOException ending = new EOFException("the server closed the connection");
    try {
      client.registerLifecycleListener(
          new BinaryLogClient.AbstractLifecycleListener() {
            @Override
            public void onConnect(BinaryLogClient connected) {
              pumpBytes();
            }
          });
      client.connect();
    } catch (IOException e) {
      ending = e;
    } catch (UncheckedIOException e) {
      ending = e.getCause();
    } catch (RuntimeException | Error e) {
      ending = new IOException(e);
    }
    failure = ending;
  }

  /**
   * Copies the socket's bytes into the queue. It ends only by throwing, so the client library's own
   * decoding never starts.
   */
  private void pumpBytes() {
    byte[] buffer = new byte[BLOCK_BYTES];
    try {
      InputStream in = client.input();
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        blocks.put(ByteBuffer.wrap(Arrays.copyOf(buffer, count)));
      }
      throw new EOFException("the server closed the connection");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new UncheckedIOException(new InterruptedIOException("the reader was closed"));
    }
  }

  /** Waits up to the timeout for bytes, and returns whether there are some. */
  boolean await(Duration timeout) throws IOException, InterruptedException {
    if (block.hasRemaining()) {
      return true;
    }
    // The failure is read before the queue, so that all bytes that arrived before it are delivered
    // first.
    IOException ended = failure;
    ByteBuffer next = blocks.poll(ended == null ? timeout.toNanos() : 0, TimeUnit.NANOSECONDS);
    if (next != null) {
      block = next;
    } else if (ended != null) {
      throw ended;
    }
    return block.hasRemaining();
  }

  @Override
  public int read() throws IOException {
    return filled().get() & 0xff;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    int count = Math.min(length, filled().remaining());
    block.get(target, offset, count);
    return count;
  }

  private ByteBuffer filled() throws IOException {
    try {
      boolean ready = block.hasRemaining();
      while (!ready) {
        ready = await(BinlogEventStream.POLL);
      }
      return block;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  @Override
  public void close() throws IOException {
    thread.interrupt();
    socket.close();
  }

  private static final class RawBinlogClient extends BinaryLogClient {
    RawBinlogClient(DatabaseUri uri, Secret password) {
      super(uri.host(), uri.port(), uri.user(), password.reveal());
    }

    InputStream input() {
      return channel.getInputStream();
    }

    /**
     * Also sets the variables under the source_ names, which newer servers use instead of the
     * master_ ones.
     */
    @Override
    protected void setupConnection() throws IOException {
      super.setupConnection();
      channel.write(
          new QueryCommand(
              "SET @master_binlog_checksum = @@global.binlog_checksum,"
                  + " @source_binlog_checksum = @@global.binlog_checksum,"
                  + " @source_heartbeat_period = @master_heartbeat_period"));
      checkError(channel.read());
    }
  }
}
