package io.urutau.source.mysql.log;

import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlCodes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Decodes GTID events, and holds the id and the commit time of the transaction that the last one
 * began.
 */
final class GtidEvent {
  private static final int LOGICAL_CLOCK_BYTES = 17;
  private static final int TIME_BYTES = 7;
  private static final long TIME_MASK = (1L << 55) - 1;

  private UUID server = new UUID(0, 0);
  private String serverName = server.toString();
  private String origin = serverName;
  private long number;
  private long commitMicros;

  void read(BinlogEvent event) {
    ByteCursor body = event.body();
    if (event.type() == BinlogEvent.TAGGED_GTID) {
      readTagged(body);
      return;
    }
    body.take(1);
    UUID uuid = body.uuid();
    if (!uuid.equals(server)) {
      server = uuid;
      serverName = uuid.toString();
    }
    origin = serverName;
    number = checked(body.number(Long.BYTES));
    body.take(LOGICAL_CLOCK_BYTES);
    commitMicros =
        body.remaining() >= TIME_BYTES
            ? body.number(TIME_BYTES) & TIME_MASK
            : TimeUnit.SECONDS.toMicros(event.timestamp());
  }

  private void readTagged(ByteCursor body) {
    byte[] bytes = Arrays.copyOfRange(body.array(), body.at(), body.at() + body.remaining());
    try {
      GtidTaggedEventData data =
          new GtidTaggedEventDataDeserializer().deserialize(new ByteArrayInputStream(bytes));
      MySqlGtid gtid = data.getMySqlGtid();
      origin = GtidSet.origin(gtid.getServerId(), Objects.requireNonNullElse(gtid.getTag(), ""));
      number = checked(gtid.getTransactionId());
      commitMicros = data.getImmediateCommitTimestamp();
    } catch (IOException | RuntimeException e) {
      throw MySqlCodes.MALFORMED.error("a malformed tagged GTID").because(e);
    }
  }

  /** Decodes the GTID set at the start of a binlog file. */
  static GtidSet readSet(ByteCursor body) {
    long header = body.number(Long.BYTES);
    boolean tagged = header >>> 56 != 0;
    List<GtidSet> all = new ArrayList<>();
    for (int origins = (int) (tagged ? header >>> Byte.SIZE : header); origins > 0; origins--) {
      String name = GtidSet.origin(body.uuid(), tagged ? body.string(body.next() >> 1) : "");
      for (long ranges = body.number(Long.BYTES); ranges > 0; ranges--) {
        long first = checked(body.number(Long.BYTES));
        long last = checked(body.number(Long.BYTES) - 1);
        if (last < first) {
          throw MySqlCodes.MALFORMED.error("a range of transactions that runs backwards");
        }
        all.add(GtidSet.EMPTY.with(name, first, last));
      }
    }
    return GtidSet.unionOf(all);
  }

  private static long checked(long number) {
    if (number < 1 || number == Long.MAX_VALUE) {
      throw MySqlCodes.MALFORMED.error("a transaction with the number " + number);
    }
    return number;
  }

  Gtid id() {
    return new Gtid(origin, number);
  }

  String origin() {
    return origin;
  }

  long number() {
    return number;
  }

  long commitMicros() {
    return commitMicros;
  }

  @Override
  public String toString() {
    return origin + ":" + number;
  }
}
