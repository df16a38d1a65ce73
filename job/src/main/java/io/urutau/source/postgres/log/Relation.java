package io.urutau.source.postgres.log;

import io.urutau.plan.TableName;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * How pgoutput describes a table before its first row, and again whenever it may have changed.
 *
 * @param identity the columns whose old values are logged
 */
record Relation(long oid, TableName name, List<Column> columns, List<String> identity) {
  record Column(String name, long type, int modifier) {}

  static Relation read(ByteBuffer message) {
    long oid = Integer.toUnsignedLong(message.getInt());
    TableName name = new TableName(string(message), string(message));
    message.get(); // The kind of identity, which the columns' flags spell out.
    List<Column> columns = new ArrayList<>();
    List<String> identity = new ArrayList<>();
    for (int left = message.getShort(); left > 0; left--) {
      boolean logged = (message.get() & 1) != 0;
      Column column =
          new Column(string(message), Integer.toUnsignedLong(message.getInt()), message.getInt());
      columns.add(column);
      if (logged) {
        identity.add(column.name());
      }
    }
    return new Relation(oid, name, columns, identity);
  }

  @SuppressWarnings("ByteBufferBackingArray") // Every message wraps a whole array.
  private static String string(ByteBuffer message) {
    int start = message.position();
    int end = start;
    while (message.get() != 0) {
      end++;
    }
    return new String(message.array(), start, end - start, StandardCharsets.UTF_8);
  }
}
