package io.urutau.engine.reader;

import io.urutau.engine.input.InitialLoad;
import io.urutau.engine.transform.RowOrigin;
import io.urutau.source.ChunkReader;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.Source;
import io.urutau.state.TableContents;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * The chunk readers that one reader has open for one table's copy. A chunk of a keyed table opens a
 * reader of its own. The chunks of an append table share the readers of its snapshot. Any thread
 * may use this.
 */
final class CopyConnections {
  private final Source source;
  private final Set<ChunkReader> open = new HashSet<>();
  private final Deque<ChunkReader> idleOfSnapshot = new ArrayDeque<>();

  /** The chunks of a snapshot share one origin, so that no two rows get the same {@code _seq}. */
  private @Nullable RowOrigin snapshotOrigin;

  private int untakenChunks;
  private volatile boolean ended;

  CopyConnections(Source source) {
    this.source = source;
  }

  /** Keeps a snapshot's readers, for the chunks that the coordinator is going to assign. */
  void useSnapshot(ConsistentCopy copy, TableContents staged) {
    if (hold(copy.readers())) {
      synchronized (this) {
        idleOfSnapshot.addAll(copy.readers());
        snapshotOrigin = RowOrigin.copy(staged);
        untakenChunks = copy.plan().chunks();
      }
    }
  }

  synchronized boolean hasSnapshot() {
    return snapshotOrigin != null;
  }

  synchronized RowOrigin origin(TableContents staged) {
    return snapshotOrigin != null ? snapshotOrigin : RowOrigin.copy(staged);
  }

  /** Returns a reader for one chunk, which must be given to {@link #release} afterwards. */
  ChunkReader take() throws InterruptedException {
    if (hasSnapshot()) {
      return takeOfSnapshot();
    }
    ChunkReader reader = InitialLoad.copierOf(source).openChunkReader();
    hold(List.of(reader));
    throwIfEnded();
    return reader;
  }

  void release(ChunkReader reader) {
    List<ChunkReader> unneeded = new ArrayList<>();
    synchronized (this) {
      idleOfSnapshot.add(reader);
      while (idleOfSnapshot.size() > untakenChunks) {
        unneeded.add(idleOfSnapshot.remove());
      }
      unneeded.forEach(open::remove);
      notifyAll();
    }
    unneeded.forEach(ChunkReader::close);
  }

  /** Ends the copy here, and returns the readers that the caller must close. */
  synchronized List<ChunkReader> end() {
    ended = true;
    notifyAll();
    return List.copyOf(open);
  }

  boolean ended() {
    return ended;
  }

  void throwIfEnded() {
    if (ended) {
      throw new CancellationException("the table's copy has ended");
    }
  }

  private synchronized ChunkReader takeOfSnapshot() throws InterruptedException {
    while (idleOfSnapshot.isEmpty() && !ended) {
      wait();
    }
    throwIfEnded();
    untakenChunks--;
    return idleOfSnapshot.remove();
  }

  /** Registers open readers. If the copy has ended, this closes them instead and returns false. */
  private boolean hold(List<ChunkReader> readers) {
    synchronized (this) {
      if (!ended) {
        open.addAll(readers);
        return true;
      }
    }
    readers.forEach(ChunkReader::close);
    return false;
  }
}
