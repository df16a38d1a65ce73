package io.urutau.source;

import io.urutau.row.Row;
import org.jspecify.annotations.Nullable;

/**
 * Hears what a {@link LogReader} decodes. A table is its index in the list that the reader was
 * opened with, and every row has all the fields of that table's schema. A call may block, and may
 * call {@link LogReader#keepAlive} meanwhile.
 */
public interface ChangeListener {
  void insert(int table, Row row);

  /**
   * An update.
   *
   * @param before has the old key at least; null if the key is known to be the same
   */
  void update(int table, @Nullable Row before, Row after);

  /**
   * A delete.
   *
   * @param before has the key at least, and is the whole row for an append table
   */
  void delete(int table, Row before);

  void truncate(int table);

  /**
   * The table's columns or key changed, or it was dropped or renamed, or its rows changed in a way
   * that the log does not give. No row that follows may be trusted.
   *
   * @param what a phrase for the user, such as "column price was added"
   */
  void altered(int table, String what);
}
