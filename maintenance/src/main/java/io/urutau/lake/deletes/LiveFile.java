package io.urutau.lake.deletes;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.roaringbitmap.RoaringBitmap;

/** A data file of a snapshot, with the positions of its deleted rows. */
public final class LiveFile {
  private final RoaringBitmap dead = new RoaringBitmap();
  private final Map<String, DeleteFile> deletes = new HashMap<>();
  private DataFile file;

  public LiveFile(DataFile file) {
    this.file = file;
  }

  public DataFile file() {
    return file;
  }

  /** Not to be changed by the caller. */
  public RoaringBitmap dead() {
    return dead;
  }

  /** The positions that are not dead. */
  public RoaringBitmap live() {
    return RoaringBitmap.flip(dead, 0L, file.recordCount());
  }

  /** The same rows under another entry, which no delete file covers yet. */
  public LiveFile as(DataFile entry) {
    LiveFile other = new LiveFile(entry);
    other.dead.or(dead);
    return other;
  }

  public long liveRows() {
    return file.recordCount() - dead.getLongCardinality();
  }

  /** The delete files that cover this data file and no other. */
  public Collection<DeleteFile> ownDeletes() {
    return deletes.values();
  }

  void listedAs(DataFile entry) {
    file = entry;
  }

  void link(String id, DeleteFile delete) {
    deletes.put(id, delete);
  }

  void unlink(String id) {
    deletes.remove(id);
  }
}
