package io.urutau.sink.iceberg;

import io.urutau.lake.StoredNames;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.row.Row;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.RowDecoder;
import io.urutau.sink.iceberg.index.KeyIndex;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/** Reads the rows that a keyed table's copy would publish now. */
final class StagedScan {
  private StagedScan() {}

  static void read(Table table, Fields fields, Path scratch, Consumer<Row> rows) {
    Collection<LiveFile> chunks = LiveFiles.listed(table, StoredNames.CHUNK_BRANCH).data();
    Collection<LiveFile> log =
        new LiveFiles(UnaryOperator.identity()).follow(table, StoredNames.LOG_BRANCH).data();
    Map<LiveFile, RoaringBitmap> replaced = new HashMap<>();
    try (KeyIndex index = new KeyIndex(scratch)) {
      findReplaced(table, fields.key(), index, chunks, replaced);
    }
    Stream.concat(chunks.stream(), log.stream())
        .forEach(
            file ->
                RowDecoder.read(
                    table.io(),
                    file.file(),
                    fields,
                    RoaringBitmap.andNot(
                        file.live(), replaced.getOrDefault(file, new RoaringBitmap())),
                    (row, at) -> rows.accept(row)));
  }

  /** Adds the chunks' rows whose keys the staged log has touched. */
  static void findReplaced(
      Table table,
      Fields key,
      KeyIndex index,
      Collection<LiveFile> chunks,
      Map<LiveFile, RoaringBitmap> replaced) {
    Collection<LiveFile> touched = LiveFiles.listed(table, StoredNames.KEY_BRANCH).data();
    index.find(
        table.io(),
        key,
        keys -> touched.forEach(file -> RowDecoder.readAll(table.io(), file.file(), key, keys)),
        chunks,
        replaced);
  }
}
