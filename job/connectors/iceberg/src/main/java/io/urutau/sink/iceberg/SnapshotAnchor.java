package io.urutau.sink.iceberg;

import io.urutau.lake.ReservedNames;
import io.urutau.sink.ColumnDefault;
import io.urutau.storage.StoredAs;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Ties a table's stored state to the snapshots and fields that it describes. Table properties
 * survive a rollback and another writer's commit, so without the anchor the state and the rows
 * could diverge unnoticed.
 *
 * @param published Urutau's latest snapshot on main, or null until the first copy is published
 * @param staging null unless a copy is in progress
 * @param fields the field ids of the table's current schema
 * @param partitionBy the spec's {@code partitionBy} when it was last applied
 */
record SnapshotAnchor(
    @StoredAs("shown") @Nullable PublishedSnapshot published,
    @StoredAs("staging") @Nullable StagingBranches staging,
    @StoredAs("fields") FieldIds fields,
    @StoredAs("partitionBy") List<String> partitionBy) {

  /**
   * A snapshot on main. Its sequence number and row count let later snapshots be checked even after
   * it has expired.
   */
  record PublishedSnapshot(
      @StoredAs("snapshot") long snapshot,
      @StoredAs("sequenceNumber") long sequenceNumber,
      @StoredAs("rows") long rows) {
    PublishedSnapshot(Snapshot snapshot, long rows) {
      this(snapshot.snapshotId(), snapshot.sequenceNumber(), rows);
    }
  }

  /**
   * The branches of a copy in progress.
   *
   * @param heads the snapshot id at the head of each branch
   * @param fields the field ids that the table will have once the copy is published, except those
   *     of columns that were added during the copy
   * @param replacesUnknownRows true if main has rows that the stored state does not describe. Main
   *     is then not checked for external changes
   * @param defaults for each column that was added during the copy with a value in older rows, that
   *     value as Iceberg writes it in JSON, by the column's id; null if there is none
   */
  record StagingBranches(
      @StoredAs("heads") Map<String, Long> heads,
      @StoredAs("fields") FieldIds fields,
      @StoredAs("overrides") boolean replacesUnknownRows,
      @StoredAs(value = "defaults", optional = true) @Nullable Map<Integer, String> defaults) {
    static final List<String> BRANCHES =
        List.of(ReservedNames.CHUNK_BRANCH, ReservedNames.KEY_BRANCH, ReservedNames.LOG_BRANCH);

    static StagingBranches at(
        TableMetadata table, FieldIds fields, boolean overrides, Map<Integer, String> defaults) {
      Map<String, Long> heads = new TreeMap<>();
      BRANCHES.forEach(branch -> heads.put(branch, table.ref(branch).snapshotId()));
      return new StagingBranches(heads, fields, overrides, defaults.isEmpty() ? null : defaults);
    }

    /** Returns the stored defaults together with those of a commit. */
    Map<Integer, String> defaultsWith(List<ColumnDefault> added) {
      Map<Integer, String> all = new TreeMap<>(defaults == null ? Map.of() : defaults);
      all.putAll(IcebergSchemaBuilder.toJson(added));
      return all;
    }
  }

  long rows() {
    return published == null ? 0 : published.rows();
  }
}
