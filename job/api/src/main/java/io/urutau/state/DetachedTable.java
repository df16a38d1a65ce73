package io.urutau.state;

import io.urutau.plan.DiscoveredTable;
import io.urutau.storage.StoredAs;
import java.io.Serializable;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A table that is not at the pipeline record's position, such as a paused or failed one.
 *
 * @param since when the table entered its phase
 * @param error the table's last error, until it is streaming again
 * @param held where the table goes on. Null if it needs no log, because it is to be copied or its
 *     source is gone
 */
public record DetachedTable(
    @StoredAs("source") DiscoveredTable source,
    @StoredAs("phase") TablePhase phase,
    @StoredAs("since") Instant since,
    @StoredAs(value = "error", optional = true) @Nullable StoredError error,
    @StoredAs(value = "held", optional = true) @Nullable HeldPosition held) {

  /**
   * A position through which the table is complete. The source is not allowed to drop the log after
   * it.
   *
   * @param sequence the sequence number of the table's {@link TableState} there
   * @param asOf the source's time at that position, or an earlier one
   * @param bytes how much log the source keeps only because of this position
   */
  public record HeldPosition(
      @StoredAs("position") StoredPosition position,
      @StoredAs("sequence") long sequence,
      @StoredAs("asOf") Instant asOf,
      @StoredAs("bytes") long bytes)
      implements Serializable {
    public HeldPosition withBytes(long otherBytes) {
      return new HeldPosition(position, sequence, asOf, otherBytes);
    }
  }
}
