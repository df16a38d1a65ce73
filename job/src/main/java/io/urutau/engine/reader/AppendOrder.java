package io.urutau.engine.reader;

import io.urutau.engine.shape.ChangeColumns;
import io.urutau.plan.Route;
import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.state.AppendState;
import io.urutau.state.Contents;
import java.util.Arrays;
import java.util.List;

/**
 * Numbers one append table's changes in log order, before they are spread over its writers, and
 * tells when an update changes the key. The count is committed with the rows, and a new epoch goes
 * on from it. For any other table it does nothing.
 */
final class AppendOrder {
  private final Route route;

  /** Otherwise a null in an old row may stand for a value that the source did not send. */
  private final boolean wholeOldRows;

  private long lastSeq;
  private long truncatedSeq;
  private List<Integer> keyIds = List.of();
  private int[] keyFields = {};
  private boolean[] heldAsLong = {};

  AppendOrder(Route route, Contents contents) {
    this.route = route;
    wholeOldRows = !route.source().namesTopic() && !route.selection().skipDeletes();
    AppendState stored = contents.append();
    if (stored != null) {
      lastSeq = stored.lastSeq();
      truncatedSeq = stored.truncatedSeq();
    }
    follow(contents);
  }

  /** The rows have these columns from now on. */
  void follow(Contents contents) {
    keyFields =
        ChangeColumns.keyFields(route, contents).stream().mapToInt(field -> field).toArray();
    List<Column> key =
        Arrays.stream(keyFields).mapToObj(contents.source().schema().columns()::get).toList();
    keyIds = key.stream().map(Column::id).toList();
    heldAsLong = new boolean[key.size()];
    for (int part = 0; part < heldAsLong.length; part++) {
      heldAsLong[part] = key.get(part).type().heldAsLong();
    }
  }

  long nextSeq() {
    return ++lastSeq;
  }

  /** The source was emptied, and the target keeps its rows. */
  void truncated() {
    truncatedSeq = lastSeq;
  }

  /** The contents with the count as it is now. */
  Contents stamp(Contents contents) {
    return contents.append() == null
        ? contents
        : contents.with(new AppendState(lastSeq, truncatedSeq, keyIds));
  }

  /** A field that either row lacks counts as unchanged. */
  boolean changesKey(Row before, Row after) {
    for (int part = 0; part < keyFields.length; part++) {
      int field = keyFields[part];
      if (isKnown(before, field)
          && (wholeOldRows || !before.isNull(field))
          && isKnown(after, field)
          && !same(before, after, field, heldAsLong[part])) {
        return true;
      }
    }
    return false;
  }

  private static boolean isKnown(Row row, int field) {
    return !row.isUnchanged(field) && !row.isUnfit(field);
  }

  private static boolean same(Row one, Row other, int field, boolean heldAsLong) {
    if (one.isNull(field) || other.isNull(field)) {
      return one.isNull(field) == other.isNull(field);
    }
    if (heldAsLong) {
      return one.longAt(field) == other.longAt(field);
    }
    int start = one.offsetAt(field);
    int otherStart = other.offsetAt(field);
    return Arrays.equals(
        one.array(),
        start,
        start + one.lengthAt(field),
        other.array(),
        otherStart,
        otherStart + other.lengthAt(field));
  }
}
