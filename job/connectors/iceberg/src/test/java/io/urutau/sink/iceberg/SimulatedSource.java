package io.urutau.sink.iceberg;

import io.urutau.row.TableSchema;
import io.urutau.sink.TestRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** A table's random log, and the rows that it has at each position. */
final class SimulatedSource {
  private static final int KEYS = 12;

  final boolean keyed;

  private final Random random;
  private final boolean oftenIdle;
  private final List<Map<Long, String>> states = new ArrayList<>();
  private final List<Set<Long>> touched = new ArrayList<>();
  private long nextKey;

  /** A table that is {@code oftenIdle} has no change at half of the positions. */
  SimulatedSource(long seed, boolean keyed, boolean oftenIdle) {
    this.keyed = keyed;
    this.oftenIdle = oftenIdle;
    random = new Random(seed);
  }

  TableSchema schema() {
    return keyed
        ? TestRows.ID_AND_TEXT
        : new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());
  }

  List<List<Object>> rows(int position) {
    return at(position).entrySet().stream()
        .map(row -> TestRows.row(row.getKey(), row.getValue()))
        .toList();
  }

  Map<Long, String> at(int position) {
    while (states.size() <= position) {
      Map<Long, String> rows =
          states.isEmpty() ? new TreeMap<>() : new TreeMap<>(states.get(states.size() - 1));
      Set<Long> keys = new TreeSet<>();
      for (int count = states.isEmpty() ? KEYS : changeCount(); count > 0; count--) {
        long key = keyed ? random.nextInt(KEYS) : nextKey++;
        keys.add(key);
        switch (keyed ? random.nextInt(5) : -1) {
          case 0 -> rows.remove(key);
          case 1 -> {}
          default -> rows.put(key, random.nextInt(2) + " since " + states.size());
        }
      }
      states.add(rows);
      touched.add(keys);
    }
    return states.get(position);
  }

  /**
   * Returns the keys that the log changes after {@code from}, up to and including {@code through}.
   */
  Set<Long> touched(int from, int through) {
    at(through);
    return touched.subList(from + 1, through + 1).stream()
        .flatMap(Set::stream)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private int changeCount() {
    return oftenIdle && random.nextBoolean() ? 0 : 1 + random.nextInt(3);
  }
}
