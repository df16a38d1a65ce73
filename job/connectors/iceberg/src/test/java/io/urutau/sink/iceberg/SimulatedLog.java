package io.urutau.sink.iceberg;

/** The positions of a source's log, which all its tables share. */
final class SimulatedLog {
  private int head;
  private int confirmed;
  private long newestClaim;

  /** Lets the source commit once more, and returns that position. */
  int grow() {
    return ++head;
  }

  /** Lets go of the log up to a position. */
  void confirm(int position) {
    confirmed = Math.max(confirmed, position);
  }

  boolean reaches(int position) {
    return position >= confirmed;
  }

  /** Notes that a run reads the log. {@code claim} is the sequence of the record that it wrote. */
  void open(long claim) {
    newestClaim = Math.max(newestClaim, claim);
  }

  boolean hasNewerReaderThan(long claim) {
    return newestClaim > claim;
  }
}
