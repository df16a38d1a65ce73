package io.urutau.source.mysql.server;

import io.urutau.source.LogPosition;
import io.urutau.source.TransactionIdentity;

/** The id of one transaction. See {@link GtidSet} for what an origin is. */
public record Gtid(String origin, long number) implements TransactionIdentity {
  @Override
  public boolean isInCopyAt(LogPosition position) {
    return ((GtidPosition) position).executed().contains(origin, number);
  }
}
