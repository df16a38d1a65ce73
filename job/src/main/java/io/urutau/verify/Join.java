package io.urutau.verify;

import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.row.Values;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Matches the two sides of a table by key, one partition at a time. The source's keys and the
 * changed ones are held in memory, and the target's pass by. A partition that would take more than
 * its budget is read several times, for a part of its keys each time.
 */
final class Join implements AutoCloseable {
  /** Of entries on disk. In memory they take up to five times as much. */
  static final long BUDGET_BYTES = 8 << 20;

  private static final int SAMPLES = 5;

  /** In place of a digest among the source's entries: the key's last row was deleted. */
  static final long DELETED = 0;

  /** Likewise: the key's last row cannot be told. */
  static final long UNKNOWN = 1;

  private final List<Column> keyColumns;
  private final long budget;
  private final Partitions source;
  private final Partitions target;
  private final Partitions changed;
  private final Findings missing = new Findings();
  private final Findings extra = new Findings();
  private final Findings different = new Findings();
  private long sourceRows;
  private long targetRows;
  private long changedKeys;
  private boolean folds;
  private boolean trustsEquals;
  private boolean sourceIsWhole = true;

  /** Without key columns, a whole row is its own key. */
  Join(List<Column> keyColumns, Path folder) {
    this(keyColumns, folder, BUDGET_BYTES);
  }

  Join(List<Column> keyColumns, Path folder, long budget) {
    this.keyColumns = keyColumns;
    this.budget = budget;
    source = new Partitions(folder);
    target = new Partitions(folder);
    changed = new Partitions(folder);
  }

  EntryFile.Entries source() {
    return source;
  }

  EntryFile.Entries target() {
    return target;
  }

  EntryFile.Entries changed() {
    return changed;
  }

  /**
   * Makes each of the source's entries replace the one before it of the same key.
   *
   * @param whole whether they begin where the target did, so that a key without any is extra
   */
  void foldSource(boolean whole) {
    folds = keyed();
    sourceIsWhole = whole;
  }

  /**
   * Leaves a changed key out only if it differs, since a poll cannot tell what has changed from
   * what it reads again.
   */
  void trustEquals() {
    trustsEquals = true;
  }

  /** Called once, when all entries are in. */
  Tally tally() {
    for (int partition = 0; partition < Partitions.COUNT; partition++) {
      int number = partition;
      long bytes = source.file(partition).bytes() + changed.file(partition).bytes();
      inPasses(bytes, budget, wanted -> match(number, wanted));
    }
    return new Tally(
        sourceRows, targetRows, changedKeys, missing.rows(), extra.rows(), different.rows());
  }

  /** Divides a partition's keys among as many passes as keep each within the budget. */
  static void inPasses(long bytes, long budget, Consumer<Predicate<Row>> pass) {
    long passes = bytes / budget + 1;
    LongStream.range(0, passes)
        .forEach(part -> pass.accept(key -> passes == 1 || (key.hash() >>> 24) % passes == part));
  }

  @Override
  public void close() {
    source.close();
    target.close();
    changed.close();
  }

  private void match(int partition, Predicate<Row> wanted) {
    Map<Key, Match> matches = new HashMap<>();
    Function<Row, Match> matchOf =
        key -> matches.computeIfAbsent(Key.of(key), unused -> new Match());
    replay(changed.file(partition), wanted, (key, digest) -> matchOf.apply(key).changed = true);
    replay(
        source.file(partition),
        wanted,
        (key, digest) -> {
          Match match = matchOf.apply(key);
          match.inSource = folds ? (digest == DELETED ? 0 : 1) : match.inSource + 1;
          match.changed = folds ? digest == UNKNOWN : match.changed;
          match.digest = digest;
        });
    replay(
        target.file(partition),
        wanted,
        (key, digest) -> {
          targetRows++;
          Key copy = Key.of(key);
          Match match = matches.get(copy);
          if (match != null) {
            match.inTarget++;
            match.sameValues |= match.digest == digest;
          } else if (keyed() && sourceIsWhole) {
            extra.add(copy, 1);
          }
        });
    matches.forEach(this::judge);
  }

  private void judge(Key key, Match match) {
    sourceRows += match.inSource;
    if (match.changed && !(trustsEquals && match.sameValues)) {
      changedKeys++;
      return;
    }
    missing.add(key, match.inSource - match.inTarget);
    // What an append table has beyond its source's rows is their history.
    if (keyed() && match.inTarget > 0) {
      extra.add(key, match.inTarget - match.inSource);
      different.add(key, match.sameValues ? 0 : 1);
    }
  }

  private boolean keyed() {
    return !keyColumns.isEmpty();
  }

  static void replay(EntryFile file, Predicate<Row> wanted, EntryFile.Entries entries) {
    file.replay(
        (key, digest) -> {
          if (wanted.test(key)) {
            entries.add(key, digest);
          }
        });
  }

  static final class Key {
    private final byte[] bytes;
    private final int hash;

    private Key(byte[] bytes, int hash) {
      this.bytes = bytes;
      this.hash = hash;
    }

    static Key of(Row key) {
      return new Key(
          Arrays.copyOfRange(key.array(), key.start(), key.start() + key.length()),
          (int) key.hash());
    }

    Row row() {
      return new Row().wrap(bytes, 0);
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && Arrays.equals(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** What both sides have under one key. */
  private static final class Match {
    long inSource;
    long inTarget;
    long digest;
    boolean sameValues;
    boolean changed;
  }

  private final class Findings {
    private final Set<String> samples = new TreeSet<>();
    private long count;

    void add(Key key, long rows) {
      if (rows > 0) {
        count += rows;
        if (keyed() && samples.size() < SAMPLES) {
          samples.add(Values.show(key.row(), keyColumns));
        }
      }
    }

    Tally.Rows rows() {
      return new Tally.Rows(count, List.copyOf(samples));
    }
  }
}
