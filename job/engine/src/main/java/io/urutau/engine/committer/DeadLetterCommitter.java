package io.urutau.engine.committer;

import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.WrittenFiles;
import io.urutau.engine.writemode.SegmentChanges;
import io.urutau.engine.writemode.WriteStrategy;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.TableRoute;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBatch;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.Sink;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.sink.TableWriter;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Stores a table's dead letters before the commit of the rows that they belong to. If that commit
 * never comes, the letters are made again and replace themselves. One thread at a time uses it.
 */
final class DeadLetterCommitter implements AutoCloseable {
  private static final int BYTES_PER_COMMIT = 8 << 20;

  private final Sink sink;
  private final TableRoute route;
  private final String author;
  private final Deque<SegmentSpool.SpooledBatch> waiting = new ArrayDeque<>();
  private TableState state;
  private @Nullable TableCommitter committer;

  /** A commit whose outcome is not known, so that it must be tried again as it is. */
  private @Nullable TableCommit unconfirmed;

  private record LetterSegment(WrittenFiles written, RowBatch keys, TableSchema schema)
      implements LogSegment {
    @Override
    public byte[] files() {
      return written.bytes();
    }

    @Override
    public RowBatch partialRows() {
      return new RowBatch();
    }
  }

  DeadLetterCommitter(TableAssignment assignment, Sink sink) {
    this.sink = sink;
    route = DeadLetterRoute.of(assignment.route()).orElseThrow();
    author = assignment.author();
    state = Objects.requireNonNull(assignment.deadLetters());
  }

  /** The caller releases the batches, once it has no more calls of {@link #commit} to make. */
  void add(List<SegmentSpool.SpooledBatch> letters) {
    waiting.addAll(letters);
  }

  /** Commits the letters that were added. After a temporary error it may be called again. */
  void commit(StoredPosition position) {
    while (unconfirmed != null || !waiting.isEmpty()) {
      if (committer == null) {
        committer = sink.openCommitter(route, state);
      }
      if (unconfirmed == null) {
        unconfirmed =
            new TableCommit(
                List.of(),
                List.of(writeSegment()),
                state.next(author, state.followed().at(position), null));
      }

      state = committer.commit(unconfirmed).state();
      unconfirmed = null;
    }
  }

  private LogSegment writeSegment() {
    TableSchema schema = state.followed().schema();
    KeyProjection keys = new KeyProjection(schema);
    RowBatch pairs = new RowBatch();
    int taken = 0;
    for (SegmentSpool.SpooledBatch batch : waiting) {
      for (Row letter : batch.read()) {
        pairs.add(keys.of(letter));
        pairs.add(letter);
      }
      taken++;
      if (pairs.length() >= BYTES_PER_COMMIT) {
        break;
      }
    }

    try (TableWriter writer = sink.openWriter(route, state)) {
      SegmentChanges changes = WriteStrategy.of(route).writeSegment(List.of(pairs), schema, writer);
      LogSegment segment =
          new LetterSegment(new WrittenFiles(writer.finish()), changes.keys(), schema);
      for (int batch = 0; batch < taken; batch++) {
        waiting.remove();
      }
      return segment;
    }
  }

  @Override
  public void close() {
    if (committer != null) {
      committer.close();
    }
  }
}
