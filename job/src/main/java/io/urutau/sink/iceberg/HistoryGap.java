package io.urutau.sink.iceberg;

import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.TableName;
import io.urutau.sink.iceberg.compare.EqualityDeletes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.RowDecoder;
import io.urutau.state.Contents;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Checks the rows of a table whose snapshots since our last one have partly expired. Nothing then
 * says whether those only rewrote files, so the rows before and after them are compared.
 */
final class HistoryGap {
  private HistoryGap() {}

  /** Refuses a table whose rows changed in such a gap. It reads only the files that differ. */
  static void check(TableName name, Table table, Standing standing, Path scratch) {
    Snapshot known = lastKnown(table, standing);
    Snapshot head = table.currentSnapshot();
    Contents shown = standing.state().shown();
    if (known == null || head == null || shown == null || follows(table, head, known)) {
      return;
    }
    Fields fields = Fields.named(name, shown.schema(), table.schema());
    Map<String, LiveFile> before = files(name, table, known, scratch);
    Map<String, LiveFile> after = files(name, table, head, scratch);
    if (checksumOfOwnRows(table, fields, before, after)
        != checksumOfOwnRows(table, fields, after, before)) {
      throw IcebergCodes.FOREIGN_WRITE.error(
          name, "a snapshot that has since expired changed their values", known.snapshotId());
    }
  }

  /**
   * A snapshot that has the rows of our last commit. The fence tag keeps that one, or a compaction
   * of it that our own expiry has checked. During a copy the tag is on the copy's branch.
   */
  private static @Nullable Snapshot lastKnown(Table table, Standing standing) {
    Anchor.Shown ours = standing.anchor().shown();
    if (ours == null) {
      return null;
    }
    Snapshot fence =
        standing.anchor().staging() == null ? table.snapshot(StoredNames.FENCE_TAG) : null;
    return fence != null && fence.sequenceNumber() >= ours.sequenceNumber()
        ? fence
        : table.snapshot(ours.snapshot());
  }

  /** Whether every snapshot from the known one to the head is still there. */
  private static boolean follows(Table table, Snapshot head, Snapshot known) {
    return SnapshotUtil.isAncestorOf(head.snapshotId(), known.snapshotId(), table::snapshot);
  }

  private static Map<String, LiveFile> files(
      TableName name, Table table, Snapshot snapshot, Path scratch) {
    Map<String, LiveFile> files = new HashMap<>();
    new LiveFiles(DataFile::copyWithoutStats)
        .follow(table, snapshot)
        .resolve(table, EqualityDeletes.of(name, scratch))
        .data()
        .forEach(file -> files.put(file.file().location(), file));
    return files;
  }

  /** The sum of the hashes of the rows that the other snapshot does not have in the same place. */
  private static long checksumOfOwnRows(
      Table table, Fields fields, Map<String, LiveFile> files, Map<String, LiveFile> others) {
    long[] sum = {0};
    files.forEach(
        (location, file) -> {
          LiveFile other = others.get(location);
          RoaringBitmap own =
              other == null ? file.live() : RoaringBitmap.andNot(file.live(), other.live());
          if (!own.isEmpty()) {
            RowDecoder.read(
                table.io(), file.file(), fields, own, (row, at) -> sum[0] += row.hash());
          }
        });
    return sum[0];
  }
}
