package io.urutau.sink.iceberg;

import io.urutau.sink.ColumnDefault;
import io.urutau.storage.StoredAs;
import io.urutau.storage.StoredVersion;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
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
    @StoredAs("staging") @Nullable Staging staging,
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
   * The latest snapshot of one part of a copy in progress. The table's metadata does not have it.
   */
  record StagedPart(
      @StoredAs("snapshot") long snapshot,
      @StoredAs("sequenceNumber") long sequenceNumber,
      @StoredAs("manifestList") String manifestList) {}

  /**
   * A copy in progress.
   *
   * @param branches in version 1, the snapshot id of each part, which was a branch of the table
   * @param parts the parts that have files, by their names in {@link StagedCopy}; null in version 1
   * @param specs the ids of the partition specs that those files are listed under; null until there
   *     are files
   * @param fields the field ids that the table will have once the copy is published, except those
   *     of columns that were added during the copy
   * @param replacesUnknownRows true if main has rows that the stored state does not describe. Main
   *     is then not checked for external changes
   * @param defaults for each column that was added during the copy with a value in older rows, that
   *     value as Iceberg writes it in JSON, by the column's id; null if there is none
   */
  @StoredVersion(2)
  record Staging(
      @StoredAs(value = "heads", optional = true) @Nullable Map<String, Long> branches,
      @StoredAs(value = "parts", optional = true) @Nullable Map<String, StagedPart> parts,
      @StoredAs(value = "specs", optional = true) @Nullable List<Integer> specs,
      @StoredAs("fields") FieldIds fields,
      @StoredAs("overrides") boolean replacesUnknownRows,
      @StoredAs(value = "defaults", optional = true) @Nullable Map<Integer, String> defaults) {
    static Staging empty(FieldIds fields, boolean replacesUnknownRows) {
      return new Staging(null, Map.of(), null, fields, replacesUnknownRows, null);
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

  /** Whether main has rows that the stored state describes. */
  boolean describesMain() {
    return published != null && (staging == null || !staging.replacesUnknownRows());
  }
}
