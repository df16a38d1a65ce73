package io.urutau.engine.polling;

import io.urutau.error.ErrorCode;

/** The errors of polled tables. */
public final class PollCodes {
  static final ErrorCode TABLE_LOCKED =
      ErrorCode.retry(
              752,
              "{table} cannot be polled now, because a query of it gets no answer",
              "Another session holds a lock on the table. The table starts later, so that the other tables need not wait.",
              "nothing, unless it lasts: then find the session that holds the lock")
          .ofTable();

  private PollCodes() {}
}
