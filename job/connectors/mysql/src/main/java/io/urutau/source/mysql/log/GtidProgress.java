package io.urutau.source.mysql.log;

import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import java.util.concurrent.TimeUnit;

/**
 * Tracks the GTIDs that the reader has passed. A run of consecutive GTIDs is kept as two numbers
 * until a position is asked for, so adding one creates no object.
 */
final class GtidProgress {
  private GtidSet executed;
  private GtidSet streamed;
  private long loggedBy;
  private final String server;
  private String runOrigin = "";
  private long runFirst = 1;
  private long runLast;

  /** Starts at {@code from}. {@code now} is the current position of the server that is read. */
  GtidProgress(GtidPosition from, GtidSet streamStart, GtidPosition now) {
    this.server = now.server();
    this.executed = from.executed();
    this.loggedBy = from.server().equals(server) ? from.loggedBy() : now.loggedBy();
    this.streamed = streamStart;
  }

  void add(GtidEvent gtid) {
    if (gtid.number() != runLast + 1 || !gtid.origin().equals(runOrigin)) {
      flushRun();
      runOrigin = gtid.origin();
      runFirst = gtid.number();
    }
    runLast = gtid.number();
    noteTime(TimeUnit.MICROSECONDS.toSeconds(gtid.commitMicros()));
  }

  /**
   * Advances {@link GtidPosition#loggedBy}. The creation times of binlog files count too, because a
   * transaction gets its time just before it is written, and a new file may be created in between.
   */
  void noteTime(long seconds) {
    loggedBy = Math.max(loggedBy, seconds);
  }

  /**
   * Returns how far the stream has come. That is behind the reader's position while old
   * transactions are read again for the rows of a prepared XA transaction.
   */
  GtidSet streamed() {
    flushRun();
    return streamed;
  }

  GtidPosition position(GtidSet replayFrom) {
    flushRun();
    return new GtidPosition(executed, replayFrom, loggedBy, server);
  }

  private void flushRun() {
    if (runFirst <= runLast) {
      executed = executed.with(runOrigin, runFirst, runLast);
      streamed = streamed.with(runOrigin, runFirst, runLast);
      runFirst = runLast + 1;
    }
  }
}
