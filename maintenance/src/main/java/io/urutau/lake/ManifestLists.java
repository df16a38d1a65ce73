package io.urutau.lake;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.TableMetadata;

/** Gives access to a manifest list that no snapshot in the table's metadata has as its own. */
public final class ManifestLists {
  private ManifestLists() {}

  /**
   * Returns a snapshot without a parent that has this manifest list, and that the table could take.
   */
  public static Snapshot asSnapshot(
      TableMetadata table, long id, long sequenceNumber, String location) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("snapshot-id", id)
            .put("sequence-number", sequenceNumber)
            .put("timestamp-ms", System.currentTimeMillis())
            .put("manifest-list", location)
            .put("first-row-id", table.nextRowId())
            .put("added-rows", 0);
    json.putObject("summary").put("operation", DataOperations.APPEND);
    return SnapshotParser.fromJson(json.toString());
  }
}
