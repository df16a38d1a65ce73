package io.urutau.lake.maintenance;

import io.urutau.lake.OptimisticTableUpdater;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.StagedTableOperations;
import io.urutau.plan.TableName;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * The table that a maintenance task works on, with the checks and metrics that the caller supplies.
 *
 * @param guard throws a coded error if the table must not be maintained in its current state
 * @param summary returns the summary entries for a snapshot that leaves the table's rows as they
 *     are
 * @param counts receives each of the task's metrics, as soon as the work that it counts is done
 */
public record MaintenanceContext(
    RefreshingTable table,
    Consumer<Table> guard,
    Function<Table, Map<String, String>> summary,
    ObjLongConsumer<String> counts) {

  TableName name() {
    return table.name();
  }

  /** Loads the table and checks it with the guard. Later commits do not change the result. */
  StagedTableOperations load() {
    StagedTableOperations now = loadUnguarded();
    guard.accept(now.table());
    return now;
  }

  StagedTableOperations loadUnguarded() {
    TableMetadata metadata =
        table.refresh().orElseThrow(() -> MaintenanceCodes.TABLE_DROPPED.error(name()));
    return StagedTableOperations.of(table.operations(), metadata);
  }

  /**
   * Like {@link OptimisticTableUpdater#apply}, but each attempt checks the table with the guard
   * first.
   */
  TableMetadata update(Predicate<TableMetadata> done, Consumer<StagedTableOperations> change) {
    return OptimisticTableUpdater.apply(
        table,
        MaintenanceCodes.TABLE_DROPPED,
        done,
        draft -> {
          guard.accept(draft.table());
          change.accept(draft);
        });
  }

  /** Refuses a table with {@code gc.enabled=false}, because other tables may use its files. */
  void requireGcEnabled(TableMetadata table) {
    if (!table.propertyAsBoolean(TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT)) {
      throw MaintenanceCodes.SHARED_FILES.error(name());
    }
  }
}
