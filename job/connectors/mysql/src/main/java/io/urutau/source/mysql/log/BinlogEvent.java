package io.urutau.source.mysql.log;

import io.urutau.row.RowLimit;
import io.urutau.source.mysql.server.MySqlCodes;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Set;
import java.util.zip.CRC32;

/** One binlog event as raw bytes. The object and its buffer are reused for the next event. */
final class BinlogEvent {
  static final int QUERY = 2;
  static final int FORMAT_DESCRIPTION = 15;
  static final int XID = 16;
  static final int LOAD_DATA = 18;
  static final int TABLE_MAP = 19;
  static final int WRITE_ROWS_V1 = 23;
  static final int UPDATE_ROWS_V1 = 24;
  static final int DELETE_ROWS_V1 = 25;
  static final int INCIDENT = 26;
  static final int HEARTBEAT = 27;
  static final int WRITE_ROWS = 30;
  static final int UPDATE_ROWS = 31;
  static final int DELETE_ROWS = 32;
  static final int GTID = 33;
  static final int ANONYMOUS_GTID = 34;
  static final int PREVIOUS_GTIDS = 35;
  static final int XA_PREPARE = 38;
  static final int PARTIAL_UPDATE_ROWS = 39;
  static final int COMPRESSED_TRANSACTION = 40;
  static final int TAGGED_GTID = 42;

  /**
   * No server sends this type. In a spool, it stands for a rows event that the heap had no room
   * for.
   */
  static final int LOST_ROWS = 255;

  private static final int TABLE_ID_BYTES = 6;
  private static final int HEADER = 19;
  private static final int TYPE_AT = 4;
  private static final int LENGTH_AT = 9;
  private static final int FLAGS_AT = 17;
  private static final int IGNORABLE = 0x80;
  private static final int THREAD_SPECIFIC = 0x04;
  private static final int CHECKSUM = 4;
  private static final int INITIAL_BYTES = 1 << 20;
  private static final int GROWTH = 8;

  /** The server sends no event of much over 1 GiB. */
  private static final int MAX_BYTES = 1536 << 20;

  /**
   * The event types that change no table: stops, rotations, heartbeats, and those that only
   * describe a statement or a replication group's members.
   */
  private static final Set<Integer> WITHOUT_EFFECT =
      Set.of(3, 4, 5, 9, 11, 13, 14, 17, HEARTBEAT, 28, 29, 36, 37, 41);

  private final ByteCursor cursor = new ByteCursor();
  private final CRC32 checksum = new CRC32();
  private byte[] bytes = new byte[INITIAL_BYTES];
  private int end;

  /** Reads the next event's header. Returns false at the end of the input. */
  boolean readHeader(InputStream in) throws IOException {
    if (bytes.length > INITIAL_BYTES) {
      bytes = new byte[INITIAL_BYTES];
    }
    int count = in.readNBytes(bytes, 0, HEADER);
    if (count > 0 && count < HEADER) {
      throw new EOFException();
    }
    end = HEADER;
    return count > 0;
  }

  void readBody(InputStream in) throws IOException {
    end = header(LENGTH_AT, 4);
    if (end < HEADER || end > MAX_BYTES) {
      throw MySqlCodes.MALFORMED.error("an event of " + Integer.toUnsignedString(end) + " bytes");
    }
    // The length may be damaged, so the buffer grows only as the bytes arrive.
    for (int filled = HEADER; filled < end; ) {
      if (filled == bytes.length && !grow((int) Math.min(end, (long) GROWTH * filled))) {
        in.skipNBytes(end - filled);
        return;
      }
      int count = Math.min(end, bytes.length) - filled;
      if (in.readNBytes(bytes, filled, count) < count) {
        throw new EOFException();
      }
      filled += count;
    }
  }

  /**
   * Enlarges the buffer. Returns false if the heap has no room for a rows event, of which only the
   * beginning is then kept. That is enough to skip the event if its table is not followed, and
   * otherwise to name the row in the error.
   */
  private boolean grow(int length) {
    try {
      bytes = Arrays.copyOf(bytes, length);
      return true;
    } catch (OutOfMemoryError e) {
      if (type() < WRITE_ROWS || type() > DELETE_ROWS || end <= 2 * RowLimit.BYTES) {
        throw e;
      }
      return false;
    }
  }

  /** Removes the checksum from the event's end, and returns whether it is right. */
  boolean stripChecksum() {
    if (end > bytes.length) {
      // The event was too large to keep. None of its rows is ever emitted, so it needs no check.
      return true;
    }
    end -= CHECKSUM;
    checksum.reset();
    checksum.update(bytes, 0, end);
    return (int) checksum.getValue() == header(end, CHECKSUM);
  }

  /** For a format description event, returns whether the events after it have checksums. */
  boolean announcesChecksums() {
    return bytes[end - CHECKSUM - 1] != 0;
  }

  int type() {
    return bytes[TYPE_AT] & 0xff;
  }

  /** Returns the event's time, in seconds since 1970. */
  long timestamp() {
    return Integer.toUnsignedLong(header(0, 4));
  }

  boolean changesNothing() {
    return WITHOUT_EFFECT.contains(type()) || (header(FLAGS_AT, 2) & IGNORABLE) != 0;
  }

  /**
   * For a statement's event, returns whether the statement, or the routine that ran it, used
   * something that belongs to its session, such as a temporary table.
   */
  boolean dependsOnSession() {
    return (header(FLAGS_AT, 2) & THREAD_SPECIFIC) != 0;
  }

  /** Returns a cursor at the start of the body. It is valid until the next call on this event. */
  ByteCursor body() {
    return cursor.wrap(bytes, HEADER, end);
  }

  /** Appends the event to the spool, without a checksum, so that it can be read again. */
  void copyTo(UncommittedEventSpool spool) {
    if (end > bytes.length) {
      bytes[TYPE_AT] = (byte) LOST_ROWS;
      end = HEADER + TABLE_ID_BYTES;
    }
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putInt(LENGTH_AT, end);
    spool.append(bytes, end);
  }

  private int header(int at, int count) {
    return cursor.wrap(bytes, at, at + count).integer(count);
  }
}
