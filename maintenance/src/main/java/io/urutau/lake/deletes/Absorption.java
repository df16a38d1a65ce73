package io.urutau.lake.deletes;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.roaringbitmap.RoaringBitmap;

/**
 * Has the delete files that a commit writes take the place of older ones. A vector must. In format
 * 2 it keeps the files of a partition few between two compactions, and costs little: a file is
 * absorbed only if it is tiny, or no larger than what absorbs it.
 */
public final class Absorption {
  private static final long TINY = 2_048;

  /** More positions than this would add to the time of a commit. */
  private static final long MOST = 65_536;

  private Absorption() {}

  /**
   * Gives the delete files that go, and adds what is still needed of them to {@code positions}.
   *
   * @param positions of the rows that die, in files that stay in the branch
   * @param dropped the data files that leave it
   */
  public static List<DeleteFile> of(
      Table table, Map<LiveFile, RoaringBitmap> positions, Set<LiveFile> dropped) {
    Set<DeletedRows> absorbed = new HashSet<>();
    dropped.forEach(file -> absorbed.addAll(file.deletes()));
    if (PositionDeletes.usesVectors(table)) {
      positions.keySet().forEach(file -> absorbed.addAll(file.deletes()));
      absorbed.removeIf(delete -> !delete.isOwn());
    } else {
      PositionDeletes.byPartition(table, positions).forEach(fresh -> absorbed.addAll(small(fresh)));
      for (DeletedRows delete : absorbed) {
        delete
            .positions()
            .forEach((file, rows) -> positions.merge(file, rows, (a, b) -> RoaringBitmap.or(a, b)));
      }
      positions.keySet().removeAll(dropped);
    }
    return absorbed.stream().map(DeletedRows::file).toList();
  }

  private static List<DeletedRows> small(Map<LiveFile, RoaringBitmap> fresh) {
    List<DeletedRows> ascending =
        fresh.keySet().stream()
            .flatMap(file -> file.deletes().stream())
            .distinct()
            .sorted(Comparator.comparingLong(delete -> delete.file().recordCount()))
            .toList();
    long total = PositionDeletes.count(fresh);
    int taken = 0;
    for (DeletedRows delete : ascending) {
      long count = delete.file().recordCount();
      if (count > Math.max(TINY, total) || total + count > MOST) {
        break;
      }
      total += count;
      taken++;
    }
    return ascending.subList(0, taken);
  }
}
