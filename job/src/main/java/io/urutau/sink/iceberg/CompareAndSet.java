package io.urutau.sink.iceberg;

import io.urutau.event.Code;
import io.urutau.lake.Draft;
import io.urutau.lake.TableHandle;
import io.urutau.lake.Updates;
import io.urutau.sink.SinkCodes;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.TableMetadata;

/** Replaces a value that a table holds, along with whatever else a draft changes. */
final class CompareAndSet {
  private CompareAndSet() {}

  /**
   * Gives the metadata that has {@code next}, also if an earlier call put it there.
   *
   * @param read gives the value, and may refuse the table
   * @param missing the failure for a table that is gone
   * @param change must move a reference that every rival moves too, as {@link Updates} says
   */
  static <V> TableMetadata apply(
      TableHandle table,
      Function<TableMetadata, Optional<V>> read,
      Optional<V> expected,
      V next,
      Code missing,
      Consumer<Draft> change) {
    return Updates.apply(
        table,
        missing,
        metadata -> {
          Optional<V> present = read.apply(metadata);
          if (present.equals(Optional.of(next))) {
            return true;
          }
          if (!present.equals(expected)) {
            throw SinkCodes.MOVED.error(table.name());
          }
          return false;
        },
        change);
  }
}
