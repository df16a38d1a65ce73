package io.urutau.sink.iceberg.index;

import io.urutau.event.UrutauException;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.row.Row;
import io.urutau.scratch.ScratchCodes;
import io.urutau.sink.iceberg.files.Fields;
import io.urutau.sink.iceberg.files.RowDecoder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The keys of a table's data files. A file's are read the first time its bounds could hold a wanted
 * key, and stay good for as long as the file lives. For one thread at a time.
 */
public final class KeyIndex implements AutoCloseable {
  private final BlockStore store;
  private final Map<String, Indexed> files = new HashMap<>();
  private List<String> encoding = List.of();

  public KeyIndex(Path scratch) {
    this.store = new BlockStore(scratch);
  }

  /**
   * Adds to {@code found} the position of each live row in {@code candidates} that has one of the
   * keys, which are consumed in bounded memory.
   *
   * @param keys hands each key to the consumer that it is given
   */
  public void find(
      FileIO io,
      Fields key,
      Consumer<Consumer<Row>> keys,
      Collection<LiveFile> candidates,
      Map<LiveFile, RoaringBitmap> found) {
    if (!encoding.equals(KeyWords.encoding(key))) {
      close();
      encoding = KeyWords.encoding(key);
    }
    KeyWords wanted =
        new KeyWords(key, block -> search(io, key, new WantedKeys(block), candidates, found));
    try {
      keys.accept(wanted::add);
      wanted.flush();
    } catch (UrutauException e) {
      if (e.is(ScratchCodes.FAILED)) {
        close();
      }
      throw e;
    }
  }

  /** Forgets every file but these. */
  public void retain(Collection<LiveFile> live) {
    Set<String> gone = new HashSet<>(files.keySet());
    live.forEach(file -> gone.remove(file.file().location()));
    for (String location : gone) {
      Objects.requireNonNull(files.remove(location)).blocks().forEach(store::release);
    }
  }

  /** Forgets every file. The index can still be used. */
  @Override
  public void close() {
    files.clear();
    store.close();
  }

  private void search(
      FileIO io,
      Fields key,
      WantedKeys wanted,
      Collection<LiveFile> candidates,
      Map<LiveFile, RoaringBitmap> found) {

    for (LiveFile candidate : candidates) {
      DataFile file = candidate.file();
      Indexed indexed = files.computeIfAbsent(file.location(), location -> unread(key, file));
      if (!wanted.anyBetween(indexed.lowest(), indexed.highest())) {
        continue;
      }
      if (indexed.blocks().isEmpty()) {
        read(io, key, file, indexed.blocks());
      }
      RoaringBitmap rows = new RoaringBitmap();
      int rowsBefore = 0;
      for (KeyBlock block : indexed.blocks()) {
        int first = rowsBefore;
        wanted.match(block, number -> rows.add(first + number));
        rowsBefore = Math.addExact(rowsBefore, block.keys());
      }
      rows.andNot(candidate.dead());
      if (!rows.isEmpty()) {
        found.computeIfAbsent(candidate, unused -> new RoaringBitmap()).or(rows);
      }
    }
  }

  private void read(FileIO io, Fields key, DataFile file, List<KeyBlock> blocks) {
    try {
      KeyWords stored = new KeyWords(key, block -> blocks.add(store.store(block)));
      RowDecoder.readAll(io, file, key, stored::add);
      stored.flush();
    } catch (RuntimeException | Error e) {
      blocks.forEach(store::release);
      blocks.clear();
      store.seal();
      throw e;
    }
  }

  private static Indexed unread(Fields key, DataFile file) {
    return new Indexed(
        rank(key, file.lowerBounds()).orElse(Long.MIN_VALUE),
        rank(key, file.upperBounds()).orElse(Long.MAX_VALUE),
        new ArrayList<>());
  }

  private static Optional<Long> rank(Fields key, @Nullable Map<Integer, ByteBuffer> bounds) {
    ByteBuffer bound = bounds == null ? null : bounds.get(key.fieldId(0));
    return bound == null ? Optional.empty() : KeyWords.rankOfBound(key.type(0), bound);
  }

  /** A file's range of ranks, and its keys in the order of their rows once they have been read. */
  private record Indexed(long lowest, long highest, List<KeyBlock> blocks) {}
}
