package io.urutau.state;

import io.urutau.source.ChunkPlan;
import java.io.Serializable;
import java.util.Base64;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * A copy in progress, which readers are not shown.
 *
 * @param staged how far the log that is staged beside the chunks has come
 * @param plan null until the first chunk is stored
 * @param finished the chunks that are stored, as Base64 of a bit set
 * @param rows how many rows those hold
 */
public record Copy(Contents staged, @Nullable ChunkPlan plan, String finished, long rows)
    implements Serializable {
  public static Copy begin(Contents staged) {
    return new Copy(staged, null, "", 0);
  }

  public BitSet finishedChunks() {
    return BitSet.valueOf(Base64.getDecoder().decode(finished));
  }

  public boolean allChunksFinished() {
    return plan != null && finishedChunks().cardinality() == plan.chunks();
  }

  public Copy withChunk(ChunkPlan chunkPlan, int chunk, long chunkRows) {
    BitSet chunks = finishedChunks();
    chunks.set(chunk);
    String encoded = Base64.getEncoder().encodeToString(chunks.toByteArray());
    return new Copy(staged, chunkPlan, encoded, rows + chunkRows);
  }

  public Copy at(StoredPosition position) {
    return new Copy(staged.at(position), plan, finished, rows);
  }
}
