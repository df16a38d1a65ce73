package io.urutau.engine.writer;

import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;

/** Finds the last change of each key among batches of (key, row) pairs, without copying any. */
final class KeyFold {
  private final List<RowBatch> batches;

  /** Where each change begins: its batch in the high half, its offset in the low one. */
  private final long[] changes;

  private final BitSet superseded = new BitSet();

  KeyFold(List<RowBatch> batches) {
    this.batches = batches;
    changes = new long[batches.stream().mapToInt(RowBatch::rows).sum() / 2];
    int change = 0;
    for (int batch = 0; batch < batches.size(); batch++) {
      for (Iterator<Row> rows = batches.get(batch).iterator(); rows.hasNext(); rows.next()) {
        changes[change++] = (long) batch << Integer.SIZE | rows.next().start();
      }
    }
    markSuperseded();
  }

  /** Gives each key with its last row, in log order. */
  void forEachLatest(BiConsumer<Row, Row> action) {
    Row key = new Row();
    Row row = new Row();
    for (int change = 0; change < changes.length; change++) {
      if (!superseded.get(change)) {
        keyOf(change, key);
        action.accept(key, row.wrap(key.array(), key.start() + key.length()));
      }
    }
  }

  /** Uses an open-addressing table, at most half full, of change numbers counted from 1. */
  private void markSuperseded() {
    int[] latest = new int[Integer.highestOneBit(Math.max(1, changes.length)) * 4];
    int mask = latest.length - 1;
    Row key = new Row();
    Row other = new Row();
    for (int change = 0; change < changes.length; change++) {
      int slot = (int) keyOf(change, key).hash() & mask;
      while (latest[slot] != 0 && !keyOf(latest[slot] - 1, other).sameBytes(key)) {
        slot = (slot + 1) & mask;
      }
      if (latest[slot] != 0) {
        superseded.set(latest[slot] - 1);
      }
      latest[slot] = change + 1;
    }
  }

  private Row keyOf(int change, Row view) {
    long place = changes[change];
    return view.wrap(batches.get((int) (place >>> Integer.SIZE)).array(), (int) place);
  }
}
