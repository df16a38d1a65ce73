package io.urutau.lake.upkeep;

import io.urutau.lake.Draft;
import io.urutau.lake.TableHandle;
import io.urutau.lake.Updates;
import io.urutau.plan.TableName;
import io.urutau.plan.Tick;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * The table that one pass works on.
 *
 * @param guard refuses, with a coded failure, a table that must be left alone as it is now
 * @param counts takes each of the {@link Tick#figures} as soon as it is true
 */
public record Subject(TableHandle handle, Consumer<Table> guard, ObjLongConsumer<String> counts) {

  TableName name() {
    return handle.name();
  }

  /** The table as it is now, which stays so for the caller. */
  Draft look() {
    Draft now = lookUnguarded();
    guard.accept(now.table());
    return now;
  }

  Draft lookUnguarded() {
    TableMetadata metadata = handle.refresh().orElseThrow(() -> UpkeepCodes.GONE.error(name()));
    return Draft.of(handle.operations(), metadata);
  }

  /** As {@link Updates#apply}, on a table that the guard lets through. */
  TableMetadata update(Predicate<TableMetadata> done, Consumer<Draft> change) {
    return Updates.apply(
        handle,
        UpkeepCodes.GONE,
        done,
        draft -> {
          guard.accept(draft.table());
          change.accept(draft);
        });
  }

  /** Refuses a table whose files others may be using. */
  void requireOwnFiles(TableMetadata table) {
    if (!table.propertyAsBoolean(TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT)) {
      throw UpkeepCodes.SHARED_FILES.error(name());
    }
  }
}
