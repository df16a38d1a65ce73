package io.urutau.engine.committer;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableAssignment;
import io.urutau.sink.Sink;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TableCommitter;
import io.urutau.state.CopyState;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns a table's prepared work into commits, each of which builds on the state that the one before
 * it stored, and gives them to the sink. One thread at a time uses it.
 */
final class TableCommitSequence implements AutoCloseable {
  private final TableAssignment assignment;
  private final Sink sink;
  private final @Nullable DeadLetterCommitter letters;
  private int truncates;
  private TableState state;
  private @Nullable TableCommitter committer;

  TableCommitSequence(TableAssignment assignment, Sink sink) {
    this.assignment = assignment;
    this.sink = sink;
    this.state = assignment.state();
    this.letters =
        assignment.deadLetters() == null ? null : new DeadLetterCommitter(assignment, sink);
  }

  /** Whether the table's copy has yet to be published. */
  boolean isCopying() {
    return state.copy() != null;
  }

  /**
   * Builds the next commit. Call this once for each piece of work, after the last has succeeded.
   */
  TableCommit next(CommitBacklog.CommittableWork work) {
    if (letters != null) {
      letters.add(work.letters());
    }

    TableState next = stateAfter(work);
    int before = truncates;
    work.boundaries().forEach(boundary -> truncates = boundary.truncates());
    return new TableCommit(
        work.chunks().stream().map(chunk -> chunk.files().bytes()).toList(),
        truncates > before,
        List.copyOf(
            work.segments().stream().filter(segment -> segment.truncates() == truncates).toList()),
        work.boundaries().stream()
            .flatMap(boundary -> boundary.defaults().stream())
            .filter(value -> next.followed().schema().column(value.column()).isPresent())
            .toList(),
        next);
  }

  /** Makes one attempt at a commit. */
  StoredTable commit(TableCommit commit) {
    if (committer == null) {
      committer = sink.openCommitter(assignment.route(), state);
    }
    if (!committer.completesMovedRows()
        && commit.segments().stream().anyMatch(segment -> !segment.movedRows().isEmpty())) {
      throw SinkCodes.ROW_MISSING.error(assignment.route().target());
    }
    if (letters != null) {
      letters.commit(commit.next().followed().position());
    }

    StoredTable stored = committer.commit(commit);
    state = stored.state();
    return stored;
  }

  /** How many deletes the last commit wrote. */
  TableCommitter.DeleteCounts deletes() {
    return Objects.requireNonNull(committer).deletes();
  }

  @Override
  public void close() {
    if (letters != null) {
      letters.close();
    }
    if (committer != null) {
      committer.close();
    }
  }

  private TableState stateAfter(CommitBacklog.CommittableWork work) {
    TableContents published = state.published();
    CopyState copy = state.copy();
    for (DataMessage.ChunkWritten chunk : work.chunks()) {
      copy = Objects.requireNonNull(copy).withChunk(chunk.plan(), chunk.chunk(), chunk.rows());
    }
    for (DataMessage.CommitBoundary boundary : work.boundaries()) {
      if (copy == null || boundary.publish()) {
        published = boundary.contents();
        copy = null;
      } else {
        copy = copy.with(boundary.contents());
      }
    }
    return state.next(assignment.author(), published, copy);
  }
}
