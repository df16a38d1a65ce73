package io.urutau.engine.committer;

import io.urutau.engine.protocol.DataMessage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Collects the segments, chunks and commit boundaries that arrive for one table, and groups them
 * into commits.
 */
final class CommitBacklog {
  private final int writers;
  private final Map<Integer, List<PendingSegment>> beforeNextBoundary = new HashMap<>();
  private final NavigableMap<Long, PreparedBoundary> boundaries = new TreeMap<>();
  private final List<DataMessage.ChunkWritten> chunks = new ArrayList<>();
  private final List<SegmentSpool.SpooledBatch> letters = new ArrayList<>();

  /**
   * The content of one commit.
   *
   * @param letters its dead letters, and perhaps some of later commits
   */
  record CommittableWork(
      List<DataMessage.ChunkWritten> chunks,
      List<PendingSegment> segments,
      List<DataMessage.CommitBoundary> boundaries,
      List<SegmentSpool.SpooledBatch> letters) {
    void release() {
      segments.forEach(PendingSegment::release);
      letters.forEach(SegmentSpool.SpooledBatch::release);
    }

    /** The number of its last commit boundary, or 0 if it has only chunks. */
    long lastBoundary() {
      return boundaries.stream().mapToLong(DataMessage.CommitBoundary::number).max().orElse(0);
    }

    /** The source's time at its last commit boundary, or null if it has only chunks. */
    @Nullable Instant asOf() {
      return boundaries.isEmpty() ? null : boundaries.get(boundaries.size() - 1).asOf();
    }

    /** How many copied rows and changes it holds. */
    long rows() {
      return chunks.stream().mapToLong(DataMessage.ChunkWritten::rows).sum()
          + boundaries.stream().mapToLong(each -> each.rows() + each.deletes()).sum();
    }
  }

  private record PreparedBoundary(
      List<DataMessage.CommitBoundary> fromWriters, List<PendingSegment> segments) {}

  CommitBacklog(int writers) {
    this.writers = writers;
  }

  void add(int writer, PendingSegment segment) {
    beforeNextBoundary.computeIfAbsent(writer, key -> new ArrayList<>()).add(segment);
  }

  void add(DataMessage.CommitBoundary boundary) {
    PreparedBoundary prepared =
        boundaries.computeIfAbsent(
            boundary.number(), key -> new PreparedBoundary(new ArrayList<>(), new ArrayList<>()));
    prepared.fromWriters().add(boundary);
    prepared.segments().addAll(beforeNextBoundary.getOrDefault(boundary.writer(), List.of()));
    beforeNextBoundary.remove(boundary.writer());
  }

  void addLetters(SegmentSpool.SpooledBatch batch) {
    letters.add(batch);
  }

  void add(DataMessage.ChunkWritten chunk) {
    chunks.add(chunk);
  }

  /**
   * Removes and returns the content of the next commit: all chunks, and commit boundaries that
   * every writer has passed on.
   */
  Optional<CommittableWork> take() {
    List<Long> ready =
        boundaries.entrySet().stream()
            .takeWhile(boundary -> boundary.getValue().fromWriters().size() == writers)
            .map(Map.Entry::getKey)
            .toList();
    if (ready.isEmpty() && chunks.isEmpty()) {
      return Optional.empty();
    }
    CommittableWork work =
        new CommittableWork(
            List.copyOf(chunks), new ArrayList<>(), new ArrayList<>(), List.copyOf(letters));
    chunks.clear();
    letters.clear();
    if (!ready.isEmpty()) {
      long last = withMostTrailingZeros(ready.get(0), ready.get(ready.size() - 1));
      // Whatever follows the publishing of a copy changes the published table, so it gets a commit
      // of its own.
      for (boolean published = false;
          !published && !boundaries.isEmpty() && boundaries.firstKey() <= last; ) {
        PreparedBoundary boundary = boundaries.pollFirstEntry().getValue();
        work.segments().addAll(boundary.segments());
        work.boundaries().add(boundary.fromWriters().get(0));
        published = boundary.fromWriters().get(0).publish();
      }
    }
    // Within one revision, no two writers have a key in common between two boundaries, so their
    // order does not matter. The sort is stable, which keeps the boundaries in order.
    work.segments().sort(Comparator.comparingInt(PendingSegment::revision));
    return Optional.of(work);
  }

  void clear() {
    beforeNextBoundary.values().forEach(segments -> segments.forEach(PendingSegment::release));
    boundaries.values().forEach(boundary -> boundary.segments().forEach(PendingSegment::release));
    letters.forEach(SegmentSpool.SpooledBatch::release);
    letters.clear();
    beforeNextBoundary.clear();
    boundaries.clear();
    chunks.clear();
  }

  /**
   * The number in the range with the most trailing zero bits, such as 8 for 5 to 11. A table that
   * has fallen behind commits several boundaries at once, but stops at such a number. So all slow
   * tables stop at the same boundaries, and the pipeline record keeps finding positions at which
   * every table has a snapshot.
   */
  private static long withMostTrailingZeros(long first, long last) {
    long number = last;
    while ((number & (number - 1)) >= first) {
      number &= number - 1;
    }
    return number;
  }
}
