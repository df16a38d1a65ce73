package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.source.ChunkPlan;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Assigns the chunks of all copies to the readers, and limits how many chunks are read at once.
 *
 * <p>The copy with the fewest chunks left goes first. So a small table is not kept waiting by a
 * large one, and the copies that are under way finish before others begin. A chunk of a large table
 * can take long, so there may be a spare slot that only a table of one chunk takes.
 */
final class ChunkScheduler {
  private final WorkerConnections workers;
  private final int[] chunksOfReader;
  private final Map<TableGeneration, ScheduledCopy> copies = new LinkedHashMap<>();
  private final Set<TableGeneration> postponed = new HashSet<>();
  private final int spareSlots;

  /** Negative while a spare slot is in use. */
  private int freeSlots;

  /**
   * One table's chunks.
   *
   * @param ofSnapshot whether they are read from a snapshot, which the log reader's task has open
   * @param readers the reader of each chunk that is being read
   */
  private record ScheduledCopy(
      TableAssignment assignment,
      ChunkPlan plan,
      boolean ofSnapshot,
      Deque<Integer> waiting,
      List<Integer> readers) {}

  ChunkScheduler(WorkerConnections workers, int slots, int spareSlots) {
    this.workers = workers;
    this.spareSlots = spareSlots;
    this.freeSlots = slots;
    this.chunksOfReader = new int[workers.count(WorkerRole.READER)];
  }

  /** Queues those chunks of a table that are not stored yet. */
  void add(TableAssignment assignment, ChunkPlan plan, BitSet finished, boolean ofSnapshot) {
    Deque<Integer> waiting =
        IntStream.range(0, plan.chunks())
            .filter(chunk -> !finished.get(chunk))
            .boxed()
            .collect(Collectors.toCollection(ArrayDeque::new));
    copies.put(
        assignment.table(),
        new ScheduledCopy(assignment, plan, ofSnapshot, waiting, new ArrayList<>()));
    assignWork();
  }

  /**
   * Queues a chunk that has failed again, and holds all of its table's chunks until {@link
   * #resume}.
   */
  void postpone(int reader, TableGeneration table, int chunk) {
    Optional.ofNullable(copies.get(table)).ifPresent(copy -> copy.waiting().addFirst(chunk));
    postponed.add(table);
    onEnded(reader, table);
  }

  void resume(TableGeneration table) {
    postponed.remove(table);
    assignWork();
  }

  /** Frees the slot of a chunk that a reader has finished or given up. */
  void onEnded(int reader, TableGeneration table) {
    ScheduledCopy copy = copies.get(table);
    if (copy != null && copy.readers().remove(Integer.valueOf(reader))) {
      free(reader);
    }
    assignWork();
  }

  /** Drops a table's chunks, and frees the slots of those that are being read. */
  void remove(TableGeneration table) {
    Optional.ofNullable(copies.remove(table)).ifPresent(copy -> copy.readers().forEach(this::free));
    assignWork();
  }

  private void free(int reader) {
    freeSlots++;
    chunksOfReader[reader]--;
  }

  private void assignWork() {
    while (freeSlots + spareSlots > 0) {
      ScheduledCopy next =
          copies.values().stream()
              .filter(
                  copy ->
                      !copy.waiting().isEmpty() && !postponed.contains(copy.assignment().table()))
              .filter(copy -> freeSlots > 0 || copy.plan().chunks() == 1)
              .min(Comparator.comparingInt(copy -> copy.waiting().size()))
              .orElse(null);
      if (next == null) {
        return;
      }
      int reader = next.ofSnapshot() ? WorkerConnections.LOG_READER : leastBusyReader();
      freeSlots--;
      chunksOfReader[reader]++;
      next.readers().add(reader);
      workers.send(
          WorkerRole.READER,
          reader,
          new WorkerCommand.ReadChunk(next.assignment(), next.plan(), next.waiting().remove()));
    }
  }

  /** Among equally busy readers this takes the last, because the first one also reads the log. */
  private int leastBusyReader() {
    int best = 0;
    for (int reader = 1; reader < chunksOfReader.length; reader++) {
      if (chunksOfReader[reader] <= chunksOfReader[best]) {
        best = reader;
      }
    }
    return best;
  }
}
