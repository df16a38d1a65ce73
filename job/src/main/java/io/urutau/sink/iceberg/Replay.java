package io.urutau.sink.iceberg;

import io.urutau.lake.deletes.LiveFile;
import io.urutau.sink.Segment;
import io.urutau.sink.iceberg.compare.PartialRows;
import io.urutau.sink.iceberg.files.Layout;
import io.urutau.sink.iceberg.index.KeyIndex;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.roaringbitmap.RoaringBitmap;

/**
 * Applies a commit's segments: each removes its keys from the files before it, and adds its own.
 */
record Replay(KeyIndex index, boolean nullsMissingValues, Path scratch) {

  /**
   * Adds the outcome to the delta.
   *
   * @param rows gives the files from before the commit, and is asked only if they matter
   * @param chunks further such files, which no partial row takes values from
   */
  void apply(
      Attempt attempt, Delta delta, Supplier<Collection<LiveFile>> rows, List<LiveFile> chunks) {
    List<Segment> segments = attempt.commit().segments();
    boolean searches = attempt.keyed() && !segments.isEmpty();
    List<LiveFile> candidates = new ArrayList<>(chunks);
    if (searches) {
      candidates.addAll(rows.get());
      index.retain(candidates);
    }
    for (Segment segment : segments) {
      Layout layout = attempt.layout(segment);
      List<LiveFile> added =
          new ArrayList<>(Prepared.decode(segment.files(), attempt.draft(), layout.fields()));
      PartialRows partial = new PartialRows(layout, segment);
      if (!partial.isEmpty()) {
        List<LiveFile> whole = candidates.subList(chunks.size(), candidates.size());
        added.addAll(
            Placement.of(attempt.draft(), layout.spec(), fill(layout, partial, whole, delta)));
      }
      if (searches && !candidates.isEmpty()) {
        index.find(
            layout.io(),
            layout.fields().key(),
            keys -> segment.keys().forEach(keys),
            candidates,
            delta.killed());
      }
      added.forEach(file -> candidates.add(delta.add(file)));
    }
  }

  private List<DataFile> fill(
      Layout layout, PartialRows partial, List<LiveFile> files, Delta delta) {
    Map<LiveFile, RoaringBitmap> replaced = new HashMap<>();
    index.find(layout.io(), layout.fields().key(), partial::forEachKey, files, replaced);
    replaced.forEach(
        (file, positions) ->
            positions.andNot(delta.killed().getOrDefault(file, new RoaringBitmap())));
    replaced.values().removeIf(RoaringBitmap::isEmpty);
    return partial.fill(replaced, nullsMissingValues, scratch);
  }
}
