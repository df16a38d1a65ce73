package io.urutau.sink.iceberg;

import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.lake.deletes.LiveFileTracker;
import io.urutau.row.Row;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.ParquetRowDecoder;
import io.urutau.sink.iceberg.index.DataFileKeyIndex;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.roaringbitmap.RoaringBitmap;

/** Reads the rows that a keyed table's copy in progress would have if it were published now. */
final class StagedCopyScan {
  private StagedCopyScan() {}

  static void read(StagedCopy staged, ColumnFieldMapping fields, Path scratch, Consumer<Row> rows) {
    Table table = staged.draft().table();
    Collection<LiveDataFile> chunks = staged.files(StagedCopy.CHUNKS);
    Collection<LiveDataFile> log =
        new LiveFileTracker(UnaryOperator.identity()).advanceTo(table, StagedCopy.LOG).dataFiles();
    Map<LiveDataFile, RoaringBitmap> replaced = new HashMap<>();
    try (DataFileKeyIndex index = new DataFileKeyIndex(scratch)) {
      findReplaced(staged, fields.key(), index, chunks, replaced);
    }
    Stream.concat(chunks.stream(), log.stream())
        .forEach(
            file ->
                ParquetRowDecoder.read(
                    table.io(),
                    file.file(),
                    fields,
                    RoaringBitmap.andNot(
                        file.livePositions(), replaced.getOrDefault(file, new RoaringBitmap())),
                    (row, at) -> rows.accept(row)));
  }

  /**
   * Adds to {@code replaced} the rows of the chunks whose keys the log has changed during the copy.
   */
  static void findReplaced(
      StagedCopy staged,
      ColumnFieldMapping key,
      DataFileKeyIndex index,
      Collection<LiveDataFile> chunks,
      Map<LiveDataFile, RoaringBitmap> replaced) {
    Collection<LiveDataFile> changedKeys = staged.files(StagedCopy.KEYS);
    FileIO io = staged.draft().io();
    index.find(
        io,
        key,
        keys -> changedKeys.forEach(file -> ParquetRowDecoder.readAll(io, file.file(), key, keys)),
        chunks,
        replaced);
  }
}
