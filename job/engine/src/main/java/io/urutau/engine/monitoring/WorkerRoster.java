package io.urutau.engine.monitoring;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Names a run's workers, and knows which Flink slot each runs in. A worker is one of a table's
 * writers. The slot of a table's first worker also commits that table.
 */
public final class WorkerRoster {
  private static final int MAX_NAMED = 3;

  private final String pipeline;
  private Map<Integer, TableRoute> routes = new LinkedHashMap<>();
  private int slots = 1;

  record RosterEntry(String name, TableName table, int slot) {}

  public WorkerRoster(PipelinePlan plan) {
    pipeline = plan.pipeline();
    plan.routes().forEach(route -> routes.put(routes.size(), route));
  }

  /** Returns the name of a slot itself, which is also the worker name in its tasks' log lines. */
  public static String slotName(String pipeline, int slot) {
    return pipeline + "-slot-" + slot;
  }

  public static String workerName(String pipeline, TableName target, int index) {
    return pipeline + "-" + target + "-" + index;
  }

  int slots() {
    return slots;
  }

  void resize(int parallelism) {
    slots = parallelism;
  }

  /**
   * Sets the tables by their ids, which decide the slots that their workers get. Returns the names
   * of the workers that are gone.
   */
  Set<String> assign(Map<Integer, TableRoute> tables) {
    if (tables.equals(routes)) {
      return Set.of();
    }
    Set<String> gone = new HashSet<>();
    workers().forEach(worker -> gone.add(worker.name()));
    routes = tables;
    workers().forEach(worker -> gone.remove(worker.name()));
    return gone;
  }

  List<RosterEntry> workers() {
    List<RosterEntry> workers = new ArrayList<>();
    for (Map.Entry<Integer, TableRoute> table : routes.entrySet()) {
      TableRoute route = table.getValue();
      for (int index = 0; index < route.writers(); index++) {
        workers.add(
            new RosterEntry(
                workerName(pipeline, route.target(), index),
                route.target(),
                (table.getKey() + index) % slots));
      }
    }
    return workers;
  }

  /**
   * Returns the names of a slot's workers, or the slot's own name if it has none and only reads
   * chunks.
   */
  List<String> namesIn(int slot) {
    List<String> names = workersIn(slot);
    return names.isEmpty() ? List.of(slotName(pipeline, slot)) : names;
  }

  List<String> workersIn(int slot) {
    return workers().stream()
        .filter(worker -> worker.slot() == slot)
        .map(RosterEntry::name)
        .toList();
  }

  /** Names the workers of these slots for a message, such as "a, b, c and 2 more". */
  String describe(List<Integer> some) {
    List<String> names = some.stream().flatMap(slot -> namesIn(slot).stream()).toList();
    String first = String.join(", ", names.subList(0, Math.min(names.size(), MAX_NAMED)));
    return names.size() > MAX_NAMED
        ? first + " and " + (names.size() - MAX_NAMED) + " more"
        : first;
  }
}
