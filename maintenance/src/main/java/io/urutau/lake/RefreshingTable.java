package io.urutau.lake;

import io.urutau.plan.TableName;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.jspecify.annotations.Nullable;

/**
 * A handle on the table that has a given name. It reads the table's metadata only when that has
 * changed. Not thread-safe.
 */
public final class RefreshingTable {
  private final LakeClient lake;
  private final TableName name;
  private @Nullable TableOperations operations;
  private boolean justLoaded;

  public RefreshingTable(LakeClient lake, TableName name) {
    this.lake = lake;
    this.name = name;
  }

  public TableName name() {
    return name;
  }

  /**
   * Returns the current metadata, or empty if the table does not exist. If the table was dropped
   * and created again, this is the new table's metadata.
   */
  public Optional<TableMetadata> refresh() {
    TableOperations known = operations;
    if (known != null && justLoaded) {
      justLoaded = false;
      return Optional.of(known.current());
    }
    operations = null;
    if (known != null) {
      try {
        TableMetadata metadata = LongHistoryLimiter.read(name, known::refresh);
        LongHistoryLimiter.recordHistoryLength(name, metadata);
        operations = known;
        return Optional.ofNullable(metadata);
      } catch (NoSuchTableException | IllegalStateException | NotAuthorizedException e) {
        // The table was dropped or replaced, or the session that loaded it has ended.
        return load();
      }
    }
    return load();
  }

  /** Like {@link #refresh}, and the next refresh returns the same metadata without a call. */
  public Optional<TableMetadata> peek() {
    Optional<TableMetadata> metadata = refresh();
    justLoaded = metadata.isPresent();
    return metadata;
  }

  /** Takes a table that was just loaded or created, which saves the next refresh its call. */
  public void startFrom(BaseTable table) {
    operations = table.operations();
    justLoaded = true;
  }

  /**
   * Makes the next {@link #refresh} load the table from scratch, which also gets new credentials
   * for its storage.
   */
  public void invalidate() {
    operations = null;
    justLoaded = false;
  }

  /**
   * Frees the metadata of a table with a long history. Call it when the table will not be needed
   * for a while.
   */
  public void releaseIfLong() {
    if (LongHistoryLimiter.mayBeLong(name)) {
      invalidate();
    }
  }

  /** Returns the operations of the table that the last {@link #refresh} found. */
  public TableOperations operations() {
    return Objects.requireNonNull(operations);
  }

  private Optional<TableMetadata> load() {
    Optional<TableOperations> loaded = lake.load(name).map(BaseTable::operations);
    operations = loaded.orElse(null);
    return loaded.map(TableOperations::current);
  }
}
