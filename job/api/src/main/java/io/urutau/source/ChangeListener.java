package io.urutau.source;

import io.urutau.error.UrutauException;
import io.urutau.metrics.MetricSample;
import io.urutau.row.Row;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Receives the changes that a {@link LogReader} decodes.
 *
 * <p>A table is given as its index in the list that the reader was opened with, or as the index
 * that it got from {@link LogReader#follow}. Every row has all the fields of that table's latest
 * schema. Each {@code what} is a phrase for the user, such as "column price changed its type".
 *
 * <p>A call may block, and may call {@link LogReader#keepAlive} meanwhile.
 */
public interface ChangeListener {
  void insert(int table, Row row);

  /**
   * Reports an update. A field outside the key may be marked as {@link Row#isUnchanged unchanged}
   * only if the target is certain to have the row, under its old key, once the earlier changes are
   * applied.
   *
   * @param before the old row, with at least its key; null if the key is known to be the same
   */
  void update(int table, @Nullable Row before, Row after);

  /**
   * Reports a delete, or a row of a keyed table that no longer passes the table's filter.
   *
   * @param before the old row. It has at least the key, and for an append table it has all fields
   */
  void delete(int table, Row before);

  /** Reports a delete that the spec says to skip, so that it is counted. */
  default void skippedDelete(int table) {}

  /**
   * Reports a message or a value that the source has left out. It is committed with the position
   * that passes it. A field that is marked as {@link Row#isUnfit unfit} must not be reported here,
   * since the engine records that itself. The letter need only be valid until the call returns.
   */
  default void deadLetter(int table, DeadLetter letter) {}

  /** Adds a sample to the metrics. */
  default void count(MetricSample sample) {}

  void truncate(int table);

  /** Reports a TRUNCATE that may have been of another table with the same name. */
  default void possiblyTruncated(int table, String what) {
    rewritten(table, what);
  }

  /**
   * Reports that columns were added, dropped, renamed, moved or given another type, or that only
   * the table's definition changed. A column that stays keeps its id and its values, and the key's
   * columns always stay. The engine decides whether the target can follow the change.
   *
   * @param oldRows a row in the new schema that has, for each added column, the value of the
   *     existing rows. A field is marked as unfit if that value is unknown or differs between rows.
   *     Null if the existing rows have null in all added columns
   */
  void evolved(int table, SourceTable next, @Nullable Row oldRows);

  /**
   * Reports the source's primary key of a table whose target has no key. A new key is reported
   * before the updates that follow it, and may be reported earlier than that.
   *
   * @param columns the ids of the key's columns; empty if the table has no primary key
   */
  default void primaryKey(int table, List<Integer> columns) {}

  /**
   * Reports that the table's values may have changed without being logged, as by {@code ALTER ...
   * USING}. Its log can still be followed.
   */
  void rewritten(int table, String what);

  /**
   * Reports that a foreign key may have changed some of the table's rows, and that it is not known
   * which.
   */
  void cascaded(int table, String what);

  /**
   * Reports the table's foreign keys from here on. They are reported before any change that makes
   * them act.
   */
  default void foreignKeys(int table, CascadingForeignKeys keys) {}

  /**
   * Reports that one of those foreign keys has acted, for which the log has no rows.
   *
   * @param changed is given each affected row before and after the action, with only the {@link
   *     CascadingForeignKeys#columns}. For a deleted row, the second is null
   * @return false if the listener cannot tell which rows are affected. It then handles this table
   *     itself, and the caller reports the tables that reference this one as {@link #cascaded}
   */
  default boolean cascade(int table, CascadeAction action, BiConsumer<Row, @Nullable Row> changed) {
    cascaded(table, action.what());
    return false;
  }

  /**
   * Announces the old row of the next change, whose key the reader had to infer and may have got
   * wrong. Unless the table has a row with the same {@link CascadingForeignKeys#columns}, this
   * counts as {@link #rewritten}.
   */
  default void expect(int table, Row before, String what) {
    rewritten(table, what);
  }

  /**
   * Reports that the reader has passed the table's last change, and that no table has its name now.
   * If a table gets that name while the log is still read, that is reported as {@link #altered}.
   */
  void dropped(int table);

  /**
   * Reports that the table's log cannot be followed any further without a new copy. No more changes
   * of the table are reported.
   */
  void altered(int table, String what);

  /**
   * Reports that the table has another name, and that no table has its old name now.
   *
   * @param next the table under its new name
   * @return true if the reader is to go on reporting the table's changes, without leaving any out.
   *     If false, the reader treats the table as {@link #dropped}
   */
  default boolean renamed(int table, SourceTable next) {
    return false;
  }

  /**
   * Reports an error that concerns only this table. No more changes of the table are reported, and
   * the other tables go on. An error that {@link LogReader#read} throws ends the reading of all.
   */
  default void failed(int table, UrutauException error) {
    throw error;
  }
}
