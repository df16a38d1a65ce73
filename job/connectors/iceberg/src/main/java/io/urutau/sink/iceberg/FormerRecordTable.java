package io.urutau.sink.iceberg;

import io.urutau.error.UrutauException;
import io.urutau.lake.LakeClient;
import io.urutau.lake.RefreshingTable;
import io.urutau.lake.ReservedNames;
import io.urutau.lake.StagedTableOperations;
import io.urutau.logging.Log;
import io.urutau.plan.TableName;
import io.urutau.sink.SinkCodes;
import io.urutau.state.PipelineRecord;
import io.urutau.storage.StateJson;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.BadRequestException;

/**
 * The table in which release 0.1.0 stored the pipeline record, under a name that some catalogs
 * refuse. The first write of the record goes here as well as to the new table. That makes it a
 * compare-and-set across the move, and tells a run of that release that it has to stop.
 */
final class FormerRecordTable {
  /** Property of the new table: the time from which the former one may be dropped. */
  static final String DROP_AFTER = "urutau.drop-former-record-after";

  /** A run that has been silent for this long is taken to have ended. */
  private static final Duration NOTICE = Duration.ofMinutes(1);

  private static final Log LOG = Log.of(FormerRecordTable.class);

  private final LakeClient lake;
  private final TableName name;

  FormerRecordTable(LakeClient lake, String namespace, String pipeline) {
    this.lake = lake;
    this.name =
        new TableName(namespace, TableName.RECORD_PREFIX + LakeClient.sanitizeName(pipeline));
  }

  Optional<PipelineRecord> read() {
    try {
      return lake.load(name).flatMap(table -> parse(table.operations().current()));
    } catch (BadRequestException | IllegalArgumentException nameRefused) {
      return Optional.empty();
    }
  }

  /** Replaces the record, and returns the properties that the new table is to begin with. */
  Map<String, String> replace(PipelineRecord expected, PipelineRecord next) {
    PropertyCompareAndSet.apply(
        new RefreshingTable(lake, name),
        this::parse,
        Optional.of(expected),
        next,
        SinkCodes.MOVED,
        draft -> {
          draft.appendEmpty(Map.of());
          draft.edit(
              table -> table.setProperties(Map.of(ReservedNames.RECORD, StateJson.write(next))));
        });
    // A run that found no record here would make a new one, so it must first see that it was
    // displaced.
    Instant now = Instant.now();
    Instant dropAfter = expected.heartbeat().plus(NOTICE).isBefore(now) ? now : now.plus(NOTICE);
    return Map.of(DROP_AFTER, Long.toString(dropAfter.toEpochMilli()));
  }

  /**
   * Drops the table if the draft of the new one says that it is time, and notes that in the draft.
   */
  void dropIfDue(StagedTableOperations draft) {
    if (draft.current().propertyAsLong(DROP_AFTER, Long.MAX_VALUE) > System.currentTimeMillis()) {
      return;
    }
    try {
      lake.run(name, () -> lake.drop(name));
    } catch (UrutauException e) {
      if (e.retryable()) {
        throw e;
      }
      LOG.event(IcebergCodes.FORMER_RECORD_STAYS.event(name, String.valueOf(e.getMessage())));
    }
    draft.edit(table -> table.removeProperties(Set.of(DROP_AFTER)));
  }

  private Optional<PipelineRecord> parse(TableMetadata table) {
    String json = table.properties().get(ReservedNames.RECORD);
    if (json == null && table.currentSnapshot() != null) {
      throw StateJson.UNREADABLE.error(
          name, "the property " + ReservedNames.RECORD + " is missing");
    }
    return Optional.ofNullable(json)
        .map(text -> StateJson.read(text, PipelineRecord.class, name.toString()));
  }
}
