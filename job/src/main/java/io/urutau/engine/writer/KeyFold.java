package io.urutau.engine.writer;

import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.RowBuilder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;

/** Finds the last change of each key among batches of (key, row) pairs. */
final class KeyFold {
  private static final int NONE = -1;

  private final List<RowBatch> batches;
  private final List<Column> columns;
  private final Runnable onMissing;

  /** Where each change begins: its batch in the high half, its offset in the low one. */
  private final long[] changes;

  /** For each change, the one before it of the same key. */
  private final int[] previous;

  private final BitSet superseded = new BitSet();
  private final RowBuilder filled = new RowBuilder();

  /**
   * {@code onMissing} is run for a value that an update left untouched in a deleted row, which is
   * null if that returns.
   */
  KeyFold(List<RowBatch> batches, List<Column> columns, Runnable onMissing) {
    this.onMissing = onMissing;
    this.batches = batches;
    this.columns = columns;
    changes = new long[batches.stream().mapToInt(RowBatch::rows).sum() / 2];
    previous = new int[changes.length];
    int change = 0;
    for (int batch = 0; batch < batches.size(); batch++) {
      for (Iterator<Row> rows = batches.get(batch).iterator(); rows.hasNext(); rows.next()) {
        changes[change++] = (long) batch << Integer.SIZE | rows.next().start();
      }
    }
    link();
  }

  /** Gives each key with its last row, in log order. Earlier changes fill its unchanged fields. */
  void forEachLatest(BiConsumer<Row, Row> action) {
    Row key = new Row();
    Row row = new Row();
    for (int change = 0; change < changes.length; change++) {
      if (!superseded.get(change)) {
        boolean asItIs = rowOf(change, row).isComplete() || previous[change] == NONE;
        action.accept(keyOf(change, key), asItIs ? row : fill(change));
      }
    }
  }

  private Row fill(int last) {
    Row row = new Row();
    filled.begin(columns.size());
    for (int field = 0; field < columns.size(); field++) {
      int change = last;
      while (rowOf(change, row).fields() > 0
          && row.isUnchanged(field)
          && previous[change] != NONE) {
        change = previous[change];
      }
      if (row.fields() == 0) {
        onMissing.run();
      } else {
        filled.copy(field, row, field, columns.get(field).type().heldAsLong());
      }
    }
    return filled.row();
  }

  /** Uses an open-addressing table, at most half full, of each key's latest change so far. */
  private void link() {
    int[] latest = new int[Integer.highestOneBit(Math.max(1, changes.length)) * 4];
    Arrays.fill(latest, NONE);
    int mask = latest.length - 1;
    Row key = new Row();
    Row other = new Row();
    for (int change = 0; change < changes.length; change++) {
      int slot = (int) keyOf(change, key).hash() & mask;
      while (latest[slot] != NONE && !keyOf(latest[slot], other).sameBytes(key)) {
        slot = (slot + 1) & mask;
      }
      if (latest[slot] != NONE) {
        superseded.set(latest[slot]);
      }
      previous[change] = latest[slot];
      latest[slot] = change;
    }
  }

  private Row keyOf(int change, Row view) {
    long place = changes[change];
    return view.wrap(batches.get((int) (place >>> Integer.SIZE)).array(), (int) place);
  }

  private Row rowOf(int change, Row view) {
    Row key = keyOf(change, view);
    return view.wrap(key.array(), key.start() + key.length());
  }
}
