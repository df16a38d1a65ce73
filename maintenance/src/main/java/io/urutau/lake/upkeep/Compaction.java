package io.urutau.lake.upkeep;

import io.urutau.event.UrutauException;
import io.urutau.lake.Draft;
import io.urutau.lake.LargeColumns;
import io.urutau.lake.deletes.Equalities;
import io.urutau.lake.deletes.LiveFile;
import io.urutau.lake.deletes.LiveFiles;
import io.urutau.plan.Tick;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts one table, pass after pass. A pass has three steps, each planned on the table as it is
 * then: rows that wait outside their partitions are moved there, each partition's files are merged,
 * and equality deletes become position deletes.
 */
public final class Compaction {
  private static final Logger LOG = LoggerFactory.getLogger(Compaction.class);

  /** A commit replaces about this much at most, so little is lost if it is given up. */
  private static final long COMMIT_BYTES = 1L << 30;

  private static final int COMMIT_PARTITIONS = 64;
  private static final int COMMIT_FILES = 2_000;
  private static final int PLANS = 3;

  private final Tick.Compaction settings;
  private final Equalities equalities;
  private final Tombstones tombstones;

  /** Kept between passes, so that a later one need not end a file at its first large row. */
  private final LargeColumns largeColumns = new LargeColumns();

  /** A snapshot in which there is nothing to do before {@link #nextPurge}. */
  private long restingAt;

  private Instant nextPurge = Instant.MIN;

  public Compaction(Tick.Compaction settings, Equalities equalities) {
    this.settings = settings;
    this.equalities = equalities;
    tombstones = new Tombstones(settings.purgeAfter());
  }

  /** A pass that is overtaken is planned anew a few times, and then fails with the reason. */
  public void pass(Subject subject) {
    LiveFiles files = new LiveFiles(DataFile::copyWithoutStats);
    for (int plan = 1; ; plan++) {
      try {
        compact(subject, files);
        return;
      } catch (UrutauException e) {
        if (!e.is(UpkeepCodes.OVERTAKEN) || plan == PLANS) {
          throw e;
        }
        LOG.debug(e.getMessage());
      }
    }
  }

  private void compact(Subject subject, LiveFiles files) {
    Choice choice =
        Optional.of(subject.look())
            .filter(this::mayHaveWork)
            .map(table -> choose(table, files))
            .orElse(null);
    if (choice == null) {
      return;
    }
    long first = choice.planned().current().currentSnapshot().snapshotId();
    if (placeStrays(subject, choice)) {
      choice = choose(subject.look(), files);
    }
    if (mergePartitions(subject, choice) && !files.equalityDeletes().isEmpty()) {
      choice = choose(subject.look(), files);
    }
    convertEqualityDeletes(subject, choice);
    tombstones.removeDue(subject);
    // A pass that committed has left this snapshot behind.
    restingAt = first;
  }

  private boolean mayHaveWork(Draft table) {
    Snapshot head = table.current().currentSnapshot();
    return head != null && (head.snapshotId() != restingAt || !Instant.now().isBefore(nextPurge));
  }

  private Choice choose(Draft planned, LiveFiles files) {
    Table table = planned.table();
    files.follow(table, SnapshotRef.MAIN_BRANCH).resolve(table, equalities);
    Choice choice = new Choice(planned, files, settings);
    restingAt = 0;
    nextPurge = Collections.min(List.of(choice.nextPurge(), tombstones.next(table)));
    return choice;
  }

  private boolean placeStrays(Subject subject, Choice choice) {
    List<List<LiveFile>> groups = choice.strays();
    for (List<LiveFile> strays : groups) {
      try (Swap swap = new Swap(subject, choice, largeColumns)) {
        swap.rewrite()
            .scatter(
                strays, partition -> hasRoom(swap) ? choice.takeCompanions(partition) : List.of());
        swap.commit();
      }
    }
    return !groups.isEmpty();
  }

  private boolean mergePartitions(Subject subject, Choice choice) {
    Deque<Choice.Work> waiting = new ArrayDeque<>(choice.merges());
    boolean any = !waiting.isEmpty();
    while (!waiting.isEmpty()) {
      try (Swap swap = new Swap(subject, choice, largeColumns)) {
        for (int i = 0; i < COMMIT_PARTITIONS && hasRoom(swap) && !waiting.isEmpty(); i++) {
          Choice.Work work = waiting.remove();
          swap.fold(work.partition());
          swap.rewrite().merge(work.inputs(), settings.targetFileSize());
        }
        swap.commit();
      }
    }
    return any;
  }

  private static boolean hasRoom(Swap swap) {
    List<LiveFile> inputs = swap.rewrite().inputs();
    return inputs.size() < COMMIT_FILES && Choice.liveBytes(inputs) < COMMIT_BYTES;
  }

  private void convertEqualityDeletes(Subject subject, Choice choice) {
    if (choice.files().equalityDeletes().isEmpty()) {
      return;
    }
    try (Swap swap = new Swap(subject, choice, largeColumns)) {
      for (LiveFile file : choice.files().data()) {
        if (file.hasRowsDeadByEquality()) {
          swap.fold(file.file());
        }
      }
      swap.retire(choice.files().equalityDeletes());
      swap.commit();
    }
  }
}
