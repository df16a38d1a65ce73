package io.urutau.engine.writemode;

import io.urutau.error.UrutauException;
import io.urutau.metrics.MetricSample;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.state.TableContents;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns one table's changes into the rows of its target, and gives those to a {@link ChangeOutput}.
 * Only the log reader's thread uses it.
 *
 * <p>This is called for every change. With at most two implementations, the JIT compiler can inline
 * those calls.
 */
public interface ChangeEncoder {
  void insert(Row row);

  /** Encodes an update. {@code before} is null if the key is known to be the same. */
  void update(@Nullable Row before, Row after);

  void delete(Row before);

  /** Whether the caller must pass this update as a {@link #delete} and an {@link #insert}. */
  default boolean splitsUpdate(Row before, Row after) {
    return false;
  }

  /** Writes a row that already has the target's columns, as when a target is rewritten. */
  void restore(Row targetRow);

  /**
   * Returns the error of a row that does not fit the target, and that no later change has corrected
   * or deleted yet. While there is one, the table is not committed.
   */
  default Optional<UrutauException> uncorrectedRow() {
    return Optional.empty();
  }

  /** Switches to the columns of {@code next}, which must have been through {@link #stamp}. */
  void useColumnsOf(TableContents next);

  /** Notes that the source table was truncated, and that the target loses its rows too. */
  default void truncated() {}

  /** Notes that the source table was truncated, and that the target keeps its rows. */
  default void truncateIgnored() {}

  /**
   * Notes the source table's primary key, as {@link ChangeListener#primaryKey} reports it.
   *
   * @return whether {@link #stamp} now has something new to store
   */
  default boolean primaryKey(List<Integer> columnIds, TableContents contents) {
    return false;
  }

  /** Adds to {@code contents} what this encoder needs to resume from them in a later epoch. */
  TableContents stamp(TableContents contents);

  /** Logs and counts the values that were replaced since the last call. */
  void reportReplaced(Consumer<MetricSample> metrics);
}
