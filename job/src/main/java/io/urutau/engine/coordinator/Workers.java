package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.Order;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The job's workers, and the lines to those that are running. */
final class Workers {
  /** The reader that has the log. */
  static final int LOG_READER = 0;

  private final Map<Role, Map<Integer, Consumer<Order>>> lines = new EnumMap<>(Role.class);
  private final Map<Role, Integer> expected = new EnumMap<>(Role.class);

  void add(Role role, int index, int parallelism, Consumer<Order> line) {
    expected.put(role, parallelism);
    lines(role).put(index, line);
  }

  /** Returns whether the worker was there. */
  boolean remove(Role role, int index) {
    return lines(role).remove(index) != null;
  }

  void removeAll(Role role) {
    lines(role).clear();
  }

  boolean allPresent() {
    return Stream.of(Role.READER, Role.COMMITTER)
        .allMatch(role -> count(role) == expected.getOrDefault(role, -1));
  }

  int count(Role role) {
    return lines(role).size();
  }

  void tell(Role role, int index, Order order) {
    Consumer<Order> line = lines(role).get(index);
    if (line != null) {
      line.accept(order);
    }
  }

  void tellAll(Role role, Order order) {
    lines(role).values().forEach(line -> line.accept(order));
  }

  void tellLog(Order.ToLog order) {
    tell(Role.READER, LOG_READER, order);
  }

  private Map<Integer, Consumer<Order>> lines(Role role) {
    return lines.computeIfAbsent(role, unused -> new HashMap<>());
  }
}
