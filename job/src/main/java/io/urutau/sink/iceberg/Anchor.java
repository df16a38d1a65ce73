package io.urutau.sink.iceberg;

import io.urutau.lake.StoredNames;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Ties a table's state to the rows that it describes. Properties outlive a rollback and anyone
 * else's write, so without this the two could part unnoticed.
 *
 * @param shown our latest snapshot of main; null until a copy is published
 * @param staging null unless a copy is in progress
 * @param fields of the table's present schema
 * @param partitionBy as the spec had it when it was last applied
 */
record Anchor(
    @Nullable Shown shown, @Nullable Staging staging, FieldIds fields, List<String> partitionBy) {

  /** A snapshot, with what is needed to judge its successors once it has expired. */
  record Shown(long snapshot, long sequenceNumber, long rows) {
    Shown(Snapshot snapshot, long rows) {
      this(snapshot.snapshotId(), snapshot.sequenceNumber(), rows);
    }
  }

  /**
   * A copy in progress.
   *
   * @param heads of its branches
   * @param fields that the table has once it is published
   * @param overrides whether main holds rows that no state describes, and so is not checked
   */
  record Staging(Map<String, Long> heads, FieldIds fields, boolean overrides) {
    static final List<String> BRANCHES =
        List.of(StoredNames.CHUNK_BRANCH, StoredNames.KEY_BRANCH, StoredNames.LOG_BRANCH);

    static Staging at(TableMetadata table, FieldIds fields, boolean overrides) {
      Map<String, Long> heads = new TreeMap<>();
      BRANCHES.forEach(branch -> heads.put(branch, table.ref(branch).snapshotId()));
      return new Staging(heads, fields, overrides);
    }
  }

  long rows() {
    return shown == null ? 0 : shown.rows();
  }
}
