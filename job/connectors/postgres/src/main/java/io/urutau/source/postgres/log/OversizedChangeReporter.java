package io.urutau.source.postgres.log;

import io.urutau.error.UrutauException;
import io.urutau.row.Column;
import io.urutau.row.RowLimit;
import io.urutau.source.ChangeListener;
import io.urutau.source.postgres.catalog.ObservedColumn;
import io.urutau.source.postgres.session.PostgresSession;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.Oid;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;

/**
 * Turns an OutOfMemoryError on a huge change into an error that names its table, key and size. Such
 * a change would fail in the same way after every restart. Only its table fails, and the log goes
 * on. A change that does fit in memory is checked against {@link RowLimit} later, as a row.
 */
final class OversizedChangeReporter {
  /** The length of the header between a frame's first byte and its pgoutput message. */
  private static final int FRAME_HEADER_BYTES = 24;

  /** Postgres cannot index a longer value, so a longer one is not part of a key. */
  private static final int MAX_KEY_BYTES = 8 << 10;

  /** The error for a change of the table with this oid. */
  private record OversizedChange(long oid, UrutauException error) {}

  private final PostgresSession replication;
  private final PgoutputDispatcher dispatcher;

  /** The changes that were too large to receive, by the message that stands in for each. */
  private final IdentityHashMap<ByteBuffer, OversizedChange> unreceived = new IdentityHashMap<>();

  OversizedChangeReporter(PostgresSession replication, PgoutputDispatcher dispatcher) {
    this.replication = replication;
    this.dispatcher = dispatcher;
  }

  /** Returns the stream's next message, as {@link ReplicationStream#receive} does. */
  @Nullable ByteBuffer receive(ReplicationStream stream) {
    try {
      return stream.receive();
    } catch (OutOfMemoryError e) {
      ByteBuffer standIn = ByteBuffer.allocate(1);
      unreceived.put(standIn, errorForUnreadFrame().orElseThrow(() -> e));
      return standIn;
    }
  }

  /** Passes a message to the dispatcher. It must not be a keepalive. */
  @SuppressWarnings("ByteBufferBackingArray") // Every message wraps a whole array.
  void dispatch(ByteBuffer message, ChangeListener listener) {
    if (!unreceived.isEmpty() && unreceived.containsKey(message)) {
      refuse(Objects.requireNonNull(unreceived.remove(message)), listener);
      return;
    }
    int start = message.position();
    // The message is measured first, because decoding overwrites it.
    Optional<OversizedChange> refusal =
        message.remaining() > RowLimit.BYTES
            ? oversizedRowError(
                new ByteArrayInputStream(message.array(), start, message.remaining()))
            : Optional.empty();
    try {
      dispatcher.accept(message, listener);
    } catch (OutOfMemoryError e) {
      refuse(refusal.orElseThrow(() -> e), listener);
    }
  }

  private void refuse(OversizedChange change, ChangeListener listener) {
    dispatcher.refuseChange(change.oid(), change.error(), listener);
  }

  /**
   * Measures the frame that the JDBC driver had no memory for. The driver allocates its buffer
   * after reading only the length, so the frame is still unread on the connection. Reflection is
   * needed because the driver has no public way to read a frame in pieces.
   */
  private Optional<OversizedChange> errorForUnreadFrame() {
    try {
      Object executor = field(CopyManager.class, "queryExecutor", replication.copies());
      InputStream frame =
          new ConnectionInput((PGStream) field(QueryExecutorBase.class, "pgStream", executor));
      if (frame.read() != 'w') {
        return Optional.empty();
      }
      frame.skipNBytes(FRAME_HEADER_BYTES);
      return oversizedRowError(frame);
    } catch (IOException | SQLException | ReflectiveOperationException e) {
      return Optional.empty();
    }
  }

  /**
   * Reads a message while skipping its large values, and returns an error if it has a row above the
   * limit.
   */
  private Optional<OversizedChange> oversizedRowError(InputStream message) {
    try {
      DataInputStream in = new DataInputStream(message);
      int type = in.read();
      RelationMessage relation =
          "IUD".indexOf(type) < 0
              ? null
              : dispatcher.relations().of(Integer.toUnsignedLong(in.readInt())).orElse(null);
      if (relation == null) {
        return Optional.empty();
      }
      Map<String, String> values = new HashMap<>();
      boolean twoRows = in.read() != 'N' && type == 'U';
      long bytes = measure(in, relation, values);
      if (twoRows) {
        in.skipNBytes(1);
        bytes = Math.max(bytes, measure(in, relation, values));
      }
      List<String> key =
          dispatcher.followers(relation.oid()).stream()
              .limit(1)
              .flatMap(table -> table.definition().schema().keyColumns().stream())
              .map(Column::name)
              .toList();
      List<String> keyValues = key.stream().map(name -> values.getOrDefault(name, "?")).toList();
      return bytes > RowLimit.BYTES
          ? Optional.of(
              new OversizedChange(
                  relation.oid(), RowLimit.refusal(relation.name(), key, keyValues, bytes)))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** Returns a row's size in bytes, and puts the text of its short values into {@code values}. */
  private static long measure(
      DataInputStream in, RelationMessage relation, Map<String, String> values) throws IOException {
    if (in.readUnsignedShort() != relation.columns().size()) {
      throw TupleData.malformed();
    }
    long bytes = 0;
    for (ObservedColumn column : relation.columns()) {
      int form = in.read();
      if (form == 't' || form == TupleData.AMBIGUOUS) {
        long length = Integer.toUnsignedLong(in.readInt());
        bytes += column.type() == Oid.BYTEA ? length / 2 : length;
        if (length > MAX_KEY_BYTES) {
          in.skipNBytes(length);
        } else {
          values.put(
              column.name(), new String(in.readNBytes((int) length), StandardCharsets.UTF_8));
        }
      }
    }
    return bytes;
  }

  private static Object field(Class<?> owner, String name, Object instance)
      throws ReflectiveOperationException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(instance);
  }

  /** Reads the JDBC driver's connection as an input stream. */
  private static final class ConnectionInput extends InputStream {
    private final PGStream connection;

    ConnectionInput(PGStream connection) {
      this.connection = connection;
    }

    @Override
    public int read() throws IOException {
      return connection.receiveChar();
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      connection.receive(target, offset, length);
      return length;
    }
  }
}
