package io.urutau.sink.iceberg;

import io.urutau.event.Code;
import io.urutau.event.UrutauException;
import io.urutau.lake.Draft;
import io.urutau.lake.TableHandle;
import io.urutau.sink.SinkCodes;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;

/**
 * Replaces a value that a table holds, along with whatever else a draft changes.
 *
 * <p>Each attempt starts from fresh metadata that has the expected value, and lands only on that
 * metadata. A REST catalog checks just the references that move, so a change must move one that
 * every rival moves too.
 */
final class CompareAndSet {
  private static final int ATTEMPTS = 20;

  private CompareAndSet() {}

  /**
   * Gives the metadata that has {@code next}, also if an earlier call put it there.
   *
   * @param read gives the value, and may refuse the table
   * @param missing the failure for a table that is gone
   */
  static <V> TableMetadata apply(
      TableHandle table,
      Function<TableMetadata, Optional<V>> read,
      Optional<V> expected,
      V next,
      Code missing,
      Consumer<Draft> change) {
    try {
      return attempts(table, read, expected, next, missing, change);
    } catch (RuntimeException e) {
      table.forget();
      throw e;
    }
  }

  private static <V> TableMetadata attempts(
      TableHandle table,
      Function<TableMetadata, Optional<V>> read,
      Optional<V> expected,
      V next,
      Code missing,
      Consumer<Draft> change) {
    Supplier<TableMetadata> look =
        () -> table.refresh().orElseThrow(() -> missing.error(table.name()));
    TableMetadata base = look.get();
    for (int attempt = 0; ; attempt++) {
      Optional<V> present = read.apply(base);
      if (present.equals(Optional.of(next))) {
        return base;
      }
      if (!present.equals(expected)) {
        throw SinkCodes.MOVED.error(table.name());
      }
      if (attempt == ATTEMPTS) {
        throw IcebergCodes.CONTENDED.error(table.name(), ATTEMPTS);
      }
      Draft draft = Draft.of(table.operations(), base);
      boolean sent = false;
      try {
        change.accept(draft);
        sent = true;
        table.operations().commit(base, draft.current());
        return draft.current();
      } catch (RuntimeException e) {
        if (!sent) {
          draft.discard();
          if (e instanceof UrutauException) {
            throw e;
          }
        }
        TableMetadata now = look.get();
        boolean conflict = e instanceof CommitFailedException;
        // A client that sends a commit twice hears of a conflict with itself, so look first.
        if (sent && conflict && read.apply(now).equals(expected)) {
          draft.discard();
        }
        // If the table has moved, the reply was lost, or an expiry took a file that we were
        // reading.
        if (!conflict && Objects.equals(now.metadataFileLocation(), base.metadataFileLocation())) {
          throw e;
        }
        base = now;
      }
    }
  }
}
