package io.urutau.engine.committer;

import io.urutau.engine.protocol.Message;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** What a table's writers and readers have prepared, sorted into what can be committed. */
final class Backlog {
  private final int writers;
  private final Map<Integer, List<HeldSegment>> beforeNextCut = new HashMap<>();
  private final NavigableMap<Long, PreparedCut> cuts = new TreeMap<>();
  private final List<Message.Chunk> chunks = new ArrayList<>();

  /** The content of one commit. */
  record Work(List<Message.Chunk> chunks, List<HeldSegment> segments, List<Message.Cut> cuts) {
    /** 0 if it has only chunks. */
    long lastCut() {
      return cuts.stream().mapToLong(Message.Cut::number).max().orElse(0);
    }
  }

  private record PreparedCut(List<Message.Cut> fromWriters, List<HeldSegment> segments) {}

  Backlog(int writers) {
    this.writers = writers;
  }

  void add(int writer, HeldSegment segment) {
    beforeNextCut.computeIfAbsent(writer, key -> new ArrayList<>()).add(segment);
  }

  void add(Message.Cut cut) {
    PreparedCut prepared =
        cuts.computeIfAbsent(
            cut.number(), key -> new PreparedCut(new ArrayList<>(), new ArrayList<>()));
    prepared.fromWriters().add(cut);
    prepared.segments().addAll(beforeNextCut.getOrDefault(cut.writer(), List.of()));
    beforeNextCut.remove(cut.writer());
  }

  void add(Message.Chunk chunk) {
    chunks.add(chunk);
  }

  /** Removes and returns the next commit's content: all chunks, and cuts that all writers have. */
  Optional<Work> take() {
    List<Long> ready =
        cuts.entrySet().stream()
            .takeWhile(cut -> cut.getValue().fromWriters().size() == writers)
            .map(Map.Entry::getKey)
            .toList();
    if (ready.isEmpty() && chunks.isEmpty()) {
      return Optional.empty();
    }
    Work work = new Work(List.copyOf(chunks), new ArrayList<>(), new ArrayList<>());
    chunks.clear();
    if (!ready.isEmpty()) {
      long last = roundest(ready.get(0), ready.get(ready.size() - 1));
      // What follows a publish is a change to the published table, so it gets a commit of its own.
      for (boolean published = false; !published && !cuts.isEmpty() && cuts.firstKey() <= last; ) {
        PreparedCut cut = cuts.pollFirstEntry().getValue();
        work.segments().addAll(cut.segments());
        work.cuts().add(cut.fromWriters().get(0));
        published = cut.fromWriters().get(0).publish();
      }
    }
    // Between two cuts of one generation writers share no key. The sort keeps the cuts' order.
    work.segments().sort(Comparator.comparingInt(HeldSegment::generation));
    return Optional.of(work);
  }

  void clear() {
    beforeNextCut.values().forEach(segments -> segments.forEach(HeldSegment::release));
    cuts.values().forEach(cut -> cut.segments().forEach(HeldSegment::release));
    beforeNextCut.clear();
    cuts.clear();
    chunks.clear();
  }

  /**
   * The number in the range with the most trailing zero bits. A table that has fallen behind
   * commits several cuts at once, but stops at such a number. So all slow tables meet at the same
   * cuts, and the pipeline record keeps finding positions at which each has a snapshot.
   */
  private static long roundest(long first, long last) {
    long number = last;
    while ((number & (number - 1)) >= first) {
      number &= number - 1;
    }
    return number;
  }
}
