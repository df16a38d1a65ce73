package io.urutau.verify;

import io.urutau.engine.shape.ChangeColumns;
import io.urutau.plan.Route;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.state.AppendState;
import io.urutau.state.Contents;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Reduces an append table to the rows that its source may still have. With a key those are the last
 * row of each key, unless it records a delete. Without one they are all rows that record no delete.
 * One thread uses it.
 */
final class AppendedRows implements AutoCloseable {
  private final Fingerprints fingerprints;
  private final boolean keyed;
  private final int opField;
  private final int seqField;
  private final long truncatedSeq;
  private final EntryFile.Entries entries;

  /** Two entries for each row, one after the other: its number, and then its digest. */
  private final Partitions versions;

  private long rows;
  private long insertsLessDeletes;

  /** The last row of a key so far. */
  private static final class Last {
    long seq = Long.MIN_VALUE;
    long digest;

    /** How many rows have that number, which is 1 unless a change was written twice. */
    int copies;

    long offeredSeq;
    boolean digestIsNext;

    void take(long value) {
      if (!digestIsNext) {
        offeredSeq = value;
      } else if (offeredSeq >= seq) {
        copies = offeredSeq == seq ? copies + 1 : 1;
        seq = offeredSeq;
        digest = value;
      }
      digestIsNext = !digestIsNext;
    }
  }

  /** {@code compared} is the target's schema with the key to compare by, if there is one. */
  AppendedRows(
      Route route,
      Contents contents,
      TableSchema compared,
      Path folder,
      EntryFile.Entries entries) {
    AppendState append = contents.append();
    this.entries = entries;
    fingerprints = new Fingerprints(compared);
    keyed = !compared.key().isEmpty();
    opField = ChangeColumns.opField(route, contents);
    seqField = ChangeColumns.seqField(compared);
    truncatedSeq = append == null ? 0 : append.truncatedSeq();
    versions = new Partitions(folder);
  }

  void take(Row row) {
    rows++;
    if (seqField >= 0 && row.longAt(seqField) <= truncatedSeq) {
      return;
    }
    String operation = opField < 0 || row.isNull(opField) ? "" : row.stringAt(opField);
    boolean delete = operation.equals("delete");
    insertsLessDeletes += delete ? -1 : operation.equals("insert") ? 1 : 0;
    if (keyed) {
      fingerprints.take(
          row,
          (key, digest) -> {
            versions.add(key, row.longAt(seqField));
            versions.add(key, delete ? Join.DELETED : digest);
          });
    } else if (!delete) {
      fingerprints.take(row, entries);
    }
  }

  /** Called once, when all rows are taken. */
  void finish() {
    for (int partition = 0; partition < Partitions.COUNT; partition++) {
      EntryFile file = versions.file(partition);
      Join.inPasses(file.bytes(), Join.BUDGET_BYTES, wanted -> giveLastRows(file, wanted));
    }
  }

  /** All that the table has, its history too. */
  long rows() {
    return rows;
  }

  /** How many rows the source has, by the recorded changes. */
  long insertsLessDeletes() {
    return insertsLessDeletes;
  }

  @Override
  public void close() {
    versions.close();
  }

  private void giveLastRows(EntryFile file, Predicate<Row> wanted) {
    Map<Join.Key, Last> lasts = new HashMap<>();
    Join.replay(
        file,
        wanted,
        (key, value) -> lasts.computeIfAbsent(Join.Key.of(key), unused -> new Last()).take(value));
    lasts.forEach(
        (key, last) -> {
          for (int copy = 0; copy < last.copies && last.digest != Join.DELETED; copy++) {
            entries.add(key.row(), last.digest);
          }
        });
  }
}
