package io.urutau.engine.writemode;

import io.urutau.engine.transform.BadValue;
import io.urutau.row.Row;

/**
 * Takes a table's encoded changes on their way to its writers. A row is valid only until the call
 * returns. A table without a key gets only {@link #append}, and one with a key only the others.
 */
public interface ChangeOutput {
  void append(Row row);

  /** Makes {@code row} the row of this key. Its unchanged fields keep their earlier values. */
  void put(Row key, Row row);

  void remove(Row key);

  /** Moves a row to another key. Its unchanged fields take their values from the old key's row. */
  void move(Row oldKey, Row key, Row row);

  /** Notes a value that has become null in the next row, as the spec asks. */
  void nulled(BadValue value);
}
