package io.urutau.source.postgres.log;

import io.urutau.source.LogPosition;
import io.urutau.source.TransactionIdentity;
import io.urutau.source.postgres.session.Lsn;

/**
 * The identity of a transaction, from its Begin message.
 *
 * @param position where its commit record starts
 * @param micros its commit time, in microseconds since {@link ReplicationStream#EPOCH}
 * @param id the lower 32 bits of its transaction id
 */
record LoggedTransaction(long position, long micros, int id) implements TransactionIdentity {
  @Override
  public boolean isInCopyAt(LogPosition copy) {
    return ((Lsn) copy).includes(position, id);
  }
}
