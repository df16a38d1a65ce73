package io.urutau.engine.enrich;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.ForwardingChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import io.urutau.source.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins the log's rows with their reference tables as they are read. If a row needs a lookup in a
 * reference's database, it is held back with all later rows of its table, at most until the next
 * commit boundary.
 */
final class EnrichedLogReader implements LogReader {
  private final ReferenceTableCache references;
  private final List<TableRoute> routes;
  private final SourceTable[] tables;

  /** Each table's joiner for new rows. */
  private final ReferenceJoiner[] joiners;

  /**
   * Each table's second joiner, for the row before a change. A joiner reuses its buffer, and an
   * update needs both rows at once.
   */
  private final ReferenceJoiner[] oldRowJoiners;

  private final RowsAwaitingLookup[] held;
  private final LogReader log;
  private long heldBytes;

  /** The origin of the held change that is being delivered; null at any other time. */
  private @Nullable SavedChangeOrigin replayed;

  /**
   * Loads the reference tables before it opens the log, so that the log's server does not wait for
   * them.
   */
  EnrichedLogReader(
      PipelinePlan plan,
      ReferenceTableCache references,
      List<FollowedTable> followed,
      Supplier<LogReader> openInner) {
    this.references = references;
    tables = followed.stream().map(FollowedTable::table).toArray(SourceTable[]::new);
    routes = Stream.of(tables).map(table -> table.routeIn(plan)).toList();
    joiners = new ReferenceJoiner[tables.length];
    oldRowJoiners = new ReferenceJoiner[tables.length];
    held =
        Stream.generate(RowsAwaitingLookup::new)
            .limit(tables.length)
            .toArray(RowsAwaitingLookup[]::new);
    IntStream.range(0, tables.length).forEach(this::createJoiners);
    log = openInner.get();
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    return log.read(new JoiningListener(listener));
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    log.checkUnlogged(new JoiningListener(listener));
    releaseHeldRows();
    Stream.of(joiners).forEach(each -> each.report(listener::count));
  }

  @Override
  public void published(int table) {
    if (!routes.get(table).input().filters()) {
      log.published(table);
    }
  }

  @Override
  public void follow(List<FollowedTable> added) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void unfollow(int table) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean inTransaction() {
    return log.inTransaction();
  }

  @Override
  public LogPosition position() {
    return log.position();
  }

  @Override
  public Optional<LogPosition> head() {
    return log.head();
  }

  @Override
  public String transaction() {
    return replayed != null ? replayed.transaction() : log.transaction();
  }

  @Override
  public Optional<Instant> commitTime() {
    return replayed != null ? replayed.commitTime() : log.commitTime();
  }

  @Override
  public String phase() {
    return replayed != null ? replayed.phase() : log.phase();
  }

  @Override
  public Optional<MessageInfo> message() {
    return replayed != null ? replayed.message() : log.message();
  }

  @Override
  public boolean wantsCheck() {
    return log.wantsCheck();
  }

  @Override
  public boolean isExact(int table) {
    return log.isExact(table);
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    // The position covers everything that has been read, so it covers the held rows too.
    heldBytes -= held[table].bytes();
    held[table].clear();
    log.skipThrough(table, position);
  }

  @Override
  public void confirm(LogPosition position) {
    log.confirm(position);
  }

  @Override
  public void keepAlive() {
    log.keepAlive();
  }

  @Override
  public void close() {
    log.close();
  }

  private void createJoiners(int table) {
    joiners[table] = new ReferenceJoiner(routes.get(table), tables[table].schema(), references);
    oldRowJoiners[table] =
        new ReferenceJoiner(routes.get(table), tables[table].schema(), references);
  }

  private void releaseHeldRows() {
    if (heldBytes > 0) {
      // The reference row may have been written in the same transaction, so wait until queries see
      // that.
      log.awaitNoted();
      IntStream.range(0, held.length).forEach(table -> held[table].release(joiners[table]));
      heldBytes = 0;
    }
  }

  private int afterHeldRows(int table) {
    releaseHeldRows();
    return table;
  }

  /**
   * Joins or holds each changed row. Any other event, such as a TRUNCATE, first releases the held
   * rows, so that the order is kept.
   */
  private final class JoiningListener extends ForwardingChangeListener {
    private final ChangeListener listener;

    JoiningListener(ChangeListener listener) {
      super(listener, EnrichedLogReader.this::afterHeldRows);
      this.listener = listener;
    }

    @Override
    public void insert(int table, Row row) {
      change(table, true, null, row);
    }

    @Override
    public void update(int table, @Nullable Row before, Row after) {
      change(table, false, before, after);
    }

    @Override
    public void delete(int table, Row before) {
      if (held[table].isEmpty()) {
        deliverDelete(table, before);
        return;
      }
      long bytes = held[table].bytes();
      Row kept = held[table].keep(before);
      hold(table, bytes, () -> deliverDelete(table, kept));
    }

    @Override
    public void skippedDelete(int table) {
      listener.skippedDelete(table);
    }

    @Override
    public void evolved(int table, SourceTable after, @Nullable Row oldRows) {
      releaseHeldRows();
      joiners[table].report(this::count);
      tables[table] = JoinedColumns.copyInto(after, tables[table]);
      createJoiners(table);
      super.evolved(table, tables[table], oldRows);
    }

    private void change(int table, boolean insert, @Nullable Row before, Row after) {
      Row joined = held[table].isEmpty() ? joiners[table].joinIfKnown(after) : null;
      if (joined != null) {
        deliver(table, insert, before, joined);
        return;
      }
      long bytes = held[table].bytes();
      Row old = before == null ? null : held[table].keep(before);
      Row kept = held[table].keepToJoin(after);
      log.noteTransaction();
      hold(table, bytes, () -> joinAndDeliver(table, insert, old, kept));
    }

    /**
     * Holds a change back. {@code bytesBefore} is how much the table held before this change's rows
     * were copied.
     */
    private void hold(int table, long bytesBefore, Runnable delivery) {
      SavedChangeOrigin origin = SavedChangeOrigin.of(log, routes.get(table));
      held[table].add(
          () -> {
            replayed = origin;
            delivery.run();
            replayed = null;
          });
      heldBytes += held[table].bytes() - bytesBefore;
      if (heldBytes >= RowsAwaitingLookup.MAX_BYTES) {
        releaseHeldRows();
      }
    }

    private void joinAndDeliver(int table, boolean insert, @Nullable Row before, Row after) {
      Row joined = joiners[table].join(after);
      if (joined != null) {
        deliver(table, insert, before, joined);
      } else if (!routes.get(table).delivery().everyChange()) {
        // The join drops the row. An earlier version of it may be in the target, so delete that.
        deliverDelete(table, before == null ? after : before);
      }
    }

    private void deliver(int table, boolean insert, @Nullable Row before, Row joined) {
      if (insert) {
        listener.insert(table, joined);
      } else {
        listener.update(
            table, before == null ? null : oldRowJoiners[table].joinOldRow(before), joined);
      }
    }

    private void deliverDelete(int table, Row before) {
      listener.delete(table, oldRowJoiners[table].joinOldRow(before));
    }
  }
}
