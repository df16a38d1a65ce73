package io.urutau.engine.writemode;

import io.urutau.engine.transform.BadValue;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.error.UrutauException;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The rows of an upsert table that hold a bad value at the log reader's position. While there is
 * one, the table gets no commit boundary.
 *
 * <p>A row with a bad value outside its key is still written, with null for that value, because the
 * update that corrects it may leave other values unchanged. That update replaces the null before
 * any commit shows it.
 */
final class UncorrectedRows {
  static final int MAX_ROWS = 20_000;

  /** By the target's key, and then by the id of the column that holds the value. */
  private final Map<ByteBuffer, Map<Integer, BadValue.Refusal>> values = new LinkedHashMap<>();

  /** The rows that are not written because their key is bad, by the text of the source's key. */
  private final Map<List<String>, UrutauException> keys = new LinkedHashMap<>();

  Optional<UrutauException> oldest() {
    return Stream.concat(
            keys.values().stream().limit(1),
            values.values().stream()
                .limit(1)
                .map(columns -> columns.values().iterator().next().error()))
        .findFirst();
  }

  /**
   * Notes a row's new values.
   *
   * @param oldKey the key that the row had before, which may be the same
   * @param row the source's row, with this schema
   * @param bad those of its values that do not fit
   */
  void put(Row oldKey, Row key, TableSchema schema, Row row, List<BadValue> bad) {
    if (values.isEmpty() && bad.isEmpty()) {
      return;
    }

    Map<Integer, BadValue.Refusal> before = values.remove(bytes(oldKey));
    Map<Integer, BadValue.Refusal> after = new LinkedHashMap<>();
    for (int field = 0; before != null && field < row.fields(); field++) {
      int column = schema.columns().get(field).id();
      BadValue.Refusal kept = before.get(column);
      if (kept != null && row.isUnchanged(field)) {
        after.put(column, kept);
      }
    }
    bad.forEach(value -> after.put(value.column().id(), value.refusal()));

    if (after.isEmpty()) {
      remove(key);
    } else {
      values.put(bytes(key), after);
      checkSize();
    }
  }

  void remove(Row key) {
    if (!values.isEmpty()) {
      values.remove(bytes(key));
    }
  }

  void putBadKey(List<String> key, UrutauException error) {
    keys.put(key, error);
    checkSize();
  }

  void removeBadKey(List<String> key) {
    keys.remove(key);
  }

  /** Forgets the bad values of the columns that the source no longer has. */
  void keepColumnsOf(TableSchema schema) {
    values.values().forEach(row -> row.keySet().removeIf(id -> schema.column(id).isEmpty()));
    values.values().removeIf(Map::isEmpty);
  }

  void clear() {
    values.clear();
    keys.clear();
  }

  private void checkSize() {
    if (values.size() + keys.size() > MAX_ROWS) {
      throw TransformCodes.TOO_MANY_BAD_ROWS.error(
          MAX_ROWS, oldest().orElseThrow().event().message());
    }
  }

  private static ByteBuffer bytes(Row key) {
    return ByteBuffer.wrap(
        Arrays.copyOfRange(key.array(), key.start(), key.start() + key.length()));
  }
}
