package io.urutau.source;

/**
 * Identifies one transaction of a source's log. It is immutable, and two that identify the same
 * transaction are equal.
 */
public interface TransactionIdentity {
  /** Whether a copy that was taken at this {@link ConsistentCopy#position} has the transaction. */
  boolean isInCopyAt(LogPosition position);
}
