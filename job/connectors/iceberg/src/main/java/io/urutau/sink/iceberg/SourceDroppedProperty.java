package io.urutau.sink.iceberg;

import io.urutau.lake.OptimisticTableUpdater;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The table property which tells readers that the table's source is gone, and since when. */
final class SourceDroppedProperty {
  private SourceDroppedProperty() {}

  /** Returns null if the property is missing, or if someone has edited it into something else. */
  static @Nullable Instant read(TableMetadata table) {
    String since = table.properties().get(ReservedNames.SOURCE_DROPPED);
    try {
      return since == null ? null : Instant.parse(since);
    } catch (DateTimeParseException e) {
      return null;
    }
  }

  static void setIfMissing(RefreshingTable table, Instant since) {
    Map<String, String> property =
        Map.of(ReservedNames.SOURCE_DROPPED, since.truncatedTo(ChronoUnit.SECONDS).toString());
    OptimisticTableUpdater.apply(
        table,
        IcebergCodes.REPLACED,
        metadata -> read(metadata) != null,
        draft -> draft.edit(metadata -> metadata.setProperties(property)));
  }

  static void remove(RefreshingTable table) {
    OptimisticTableUpdater.apply(
        table,
        IcebergCodes.REPLACED,
        metadata -> read(metadata) == null,
        SourceDroppedProperty::removeFrom);
  }

  static void removeFrom(StagedTableOperations draft) {
    if (draft.current().properties().containsKey(ReservedNames.SOURCE_DROPPED)) {
      draft.edit(metadata -> metadata.removeProperties(Set.of(ReservedNames.SOURCE_DROPPED)));
    }
  }
}
