package io.urutau.source.mysql;

import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ConsistentCopy;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import io.urutau.source.TableCopier;
import io.urutau.source.mysql.copy.ConsistentSnapshotOpener;
import io.urutau.source.mysql.copy.KeyRangePlanner;
import io.urutau.source.mysql.copy.KeyRangeReader;
import io.urutau.source.mysql.log.BinlogReader;
import io.urutau.source.mysql.log.UnchangedTableCheck;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.relational.ServerRetries;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Copies MySQL tables: a keyed table in ranges of its key, and an append table from one snapshot.
 *
 * @param server the server whose binlog is read
 * @param copyServer the server that tables are copied from, which may be {@code server} itself
 */
record MySqlCopier(MySqlConnectionFactory server, MySqlConnectionFactory copyServer)
    implements TableCopier {
  private static final Duration VISIBILITY_POLL = Duration.ofMillis(50);

  @Override
  public void awaitVisible(LogPosition position) throws InterruptedException {
    try (MySqlSession session = copyServer.borrow()) {
      ServerRetries.awaitTrue(() -> session.executed().covers(position), VISIBILITY_POLL);
    }
  }

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    return new MySqlQueries(copyServer).planChunks(table, sizing);
  }

  @Override
  public ChunkReader openChunkReader() {
    return KeyRangeReader.open(copyServer);
  }

  @Override
  public Optional<ConsistentCopy> openConsistentCopy(
      SourceTable table, ChunkSizing sizing, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    LogPosition read;
    List<String> lineage;
    try (MySqlSession session = server.borrow()) {
      read = session.mark();
      lineage = session.lineage();
    }
    try {
      if (!becomesVisible(read, timeUntil(deadline))) {
        return Optional.empty();
      }
      ChunkPlan plan = KeyRangePlanner.plan(copyServer, table, sizing, timeout);
      // Transactions that were written only on the replica never appear in the source's binlog, so
      // they are left out of the positions.
      ConsistentSnapshotOpener.CommitLookup commitLookup =
          (from, to) ->
              isUnchangedBetween(table, from.restrictedTo(lineage), to.restrictedTo(lineage));
      return new ConsistentSnapshotOpener(copyServer, table, commitLookup)
          .open(plan, sizing.parallelism(), timeUntil(deadline))
          .map(
              copy ->
                  new ConsistentCopy(
                      ((GtidPosition) copy.position()).restrictedTo(lineage),
                      plan,
                      copy.readers()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw server.failure(e);
    }
  }

  private boolean becomesVisible(LogPosition position, Duration timeout)
      throws InterruptedException {
    try (MySqlSession session = copyServer.borrow()) {
      return ServerRetries.awaitTrue(
          () -> session.executed().covers(position), VISIBILITY_POLL, timeout);
    }
  }

  private static Duration timeUntil(long deadlineNanos) {
    return Duration.ofNanos(deadlineNanos - System.nanoTime());
  }

  private boolean isUnchangedBetween(SourceTable table, GtidPosition from, GtidPosition to)
      throws InterruptedException {
    LogReader log;
    try (MySqlSession session = server.borrow()) {
      if (!session.mark().covers(to)) {
        return false;
      }
      log =
          new BinlogReader(
              server,
              session,
              BinlogReader.observerId(),
              from,
              List.of(new FollowedTable(table, from)));
    }
    try (log) {
      return UnchangedTableCheck.isUnchangedThrough(log, to);
    }
  }
}
