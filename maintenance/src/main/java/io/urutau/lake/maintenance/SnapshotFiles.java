package io.urutau.lake.maintenance;

import io.urutau.lake.LakeCodes;
import io.urutau.storage.StoredAs;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * The manifest lists through which one snapshot reaches its files.
 *
 * @param manifestList the snapshot's own list, which must exist; null once the snapshot has left
 *     the table
 * @param otherLists lists that another tool's cleanup may have deleted, because it does not know
 *     them
 */
record SnapshotFiles(
    @StoredAs("sequenceNumber") long sequenceNumber,
    @StoredAs("timestamp") long timestampMillis,
    @StoredAs(value = "manifestList", optional = true) @Nullable String manifestList,
    @StoredAs("lists") List<String> otherLists) {

  /** Describes a snapshot that the table has. */
  static SnapshotFiles of(Snapshot snapshot) {
    if (snapshot.manifestListLocation() == null) {
      throw LakeCodes.UNSUPPORTED_FILE.error(
          "the snapshot " + snapshot.snapshotId(), "of format 1 without a manifest list");
    }
    return new SnapshotFiles(
        snapshot.sequenceNumber(),
        snapshot.timestampMillis(),
        snapshot.manifestListLocation(),
        SnapshotHistory.stagedLists(snapshot));
  }

  /** Describes a snapshot that has left the table. */
  static SnapshotFiles ofRemoved(Snapshot snapshot) {
    List<String> lists =
        Stream.concat(
                Stream.ofNullable(snapshot.manifestListLocation()),
                SnapshotHistory.stagedLists(snapshot).stream())
            .toList();
    return new SnapshotFiles(snapshot.sequenceNumber(), snapshot.timestampMillis(), null, lists);
  }
}
