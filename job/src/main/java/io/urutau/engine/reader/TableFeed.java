package io.urutau.engine.reader;

import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import io.urutau.state.StoredPosition;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One table's changes on their way to its writers: a batch for each, filled by key. */
final class TableFeed {
  private static final Row DELETED = new RowBuilder().begin(0).row();

  private final long epoch;
  private final int table;
  private final Epoch.Table entry;
  private final Consumer<Message> out;
  private final RowGuard guard;
  private final RowGuard oldRows;
  private final RowBatch[] batches;
  private boolean assigned;
  private boolean changed;
  private int turn;

  TableFeed(long epoch, int table, Epoch.Table entry, Consumer<Message> out) {
    this.epoch = epoch;
    this.table = table;
    this.entry = entry;
    this.out = out;
    this.guard = new RowGuard(entry.route(), entry.source().schema());
    this.oldRows = new RowGuard(entry.route(), entry.source().schema());
    this.batches = new RowBatch[entry.route().writers()];
    Arrays.setAll(batches, writer -> new RowBatch());
  }

  /** An insert, or an update with the old row if its key may differ. */
  void put(@Nullable Row before, Row after) {
    guard.complete(after);
    if (!entry.route().keyed()) {
      append(after);
      return;
    }
    Row key = guard.key(after);
    if (before != null) {
      Row oldKey = oldRows.key(before);
      if (!oldKey.sameBytes(key)) {
        upsert(oldKey, DELETED);
      }
    }
    upsert(key, after);
  }

  void delete(Row before) {
    if (entry.route().keyed()) {
      upsert(oldRows.key(before), DELETED);
    } else {
      append(oldRows.complete(before));
    }
  }

  /** Whether there was a change since the last cut. */
  boolean changed() {
    return changed;
  }

  void flush() {
    for (int writer = 0; writer < batches.length; writer++) {
      if (batches[writer].rows() > 0) {
        send(new Message.Changes(epoch, table, writer, batches[writer]));
        batches[writer] = new RowBatch();
        turn = (writer + 1) % batches.length;
      }
    }
  }

  void cut(long number, StoredPosition position, boolean publish) {
    flush();
    for (int writer = 0; writer < batches.length; writer++) {
      send(new Message.Cut(epoch, table, writer, number, position, publish));
    }
    changed = false;
    turn = 0;
  }

  private void append(Row row) {
    batches[turn].add(row);
    changed = true;
  }

  private void upsert(Row key, Row row) {
    // The high bits choose the writer, since its table of keys uses the low ones.
    int writer = batches.length == 1 ? 0 : (int) ((key.hash() >>> 33) % batches.length);
    batches[writer].add(key);
    batches[writer].add(row);
    changed = true;
  }

  private void send(Message message) {
    if (!assigned) {
      assigned = true;
      for (int writer = 0; writer < batches.length; writer++) {
        out.accept(new Message.Assign(epoch, table, writer, entry.route(), entry.state()));
      }
    }
    out.accept(message);
  }
}
