package io.urutau.engine.enrich;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableRoute;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.MessageInfo;
import io.urutau.source.SourceTable;
import io.urutau.source.TransactionIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Joins the log's rows with their reference tables as they are read. If a row needs a lookup in a
 * reference's database, it is held back with all later rows of its table, at most until the next
 * commit boundary.
 */
final class EnrichedLogReader implements LogReader {
  /** The patience of a reader that cannot try a table again. It also waits for every lookup. */
  static final Duration UNLIMITED_PATIENCE = Duration.ofDays(365);

  private final PipelinePlan plan;
  private final ReferenceTableCache references;
  private final boolean limitsLookups;
  private final LogReader log;
  private final JoinedLogTables tables;
  private final JoinedLogTable.ChangeOrigins origins = new ReplayedOrigins();

  /** The origin of the held change that is being delivered; null at any other time. */
  private @Nullable SavedChangeOrigin replayed;

  /**
   * Opens the log.
   *
   * @param patience how long to wait for the references first, so that no rows need be held for
   *     them
   * @param openInner is given the tables as the connector knows them
   */
  EnrichedLogReader(
      PipelinePlan plan,
      ReferenceTableCache references,
      List<FollowedTable> followed,
      Duration patience,
      Function<List<FollowedTable>, LogReader> openInner) {
    this.plan = plan;
    this.references = references;
    limitsLookups = !patience.equals(UNLIMITED_PATIENCE);
    long deadline = System.nanoTime() + patience.toNanos();
    List<ReferenceLoads> loads = followed.stream().map(this::load).toList();
    loads.forEach(each -> each.awaitUntil(deadline));
    log = openInner.apply(JoinedColumns.removeFrom(followed, plan));
    tables = new JoinedLogTables(log);
    for (int index = 0; index < followed.size(); index++) {
      add(followed.get(index), loads.get(index));
    }
  }

  @Override
  public boolean read(ChangeListener listener) throws InterruptedException {
    tables.finishLoading(listener);
    return log.read(new JoiningListener(tables, listener));
  }

  @Override
  public void checkUnlogged(ChangeListener listener) {
    tables.finishLoading(listener);
    log.checkUnlogged(new JoiningListener(tables, listener));
    tables.releaseLoaded(listener);
    tables.reportDroppedRows(listener);
  }

  @Override
  public void published(int index) {
    JoinedLogTable table = tables.find(index);
    if (table != null && !table.route().input().filters()) {
      log.published(index);
    }
  }

  /** The references are loaded in the background, and the table's changes are held meanwhile. */
  @Override
  public void follow(List<FollowedTable> added) {
    added.forEach(table -> add(table, load(table)));
    log.follow(JoinedColumns.removeFrom(added, plan));
  }

  @Override
  public void unfollow(int table) {
    tables.remove(table);
    log.unfollow(table);
  }

  @Override
  public boolean hasPassed(FollowedTable table) {
    return log.hasPassed(JoinedColumns.removeFrom(List.of(table), plan).get(0));
  }

  @Override
  public TransactionIdentity transactionIdentity() {
    return replayed != null
        ? Objects.requireNonNull(replayed.identity())
        : log.transactionIdentity();
  }

  @Override
  public void noteTransaction() {
    log.noteTransaction();
  }

  @Override
  public void awaitNoted() {
    log.awaitNoted();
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
  public boolean isExact(int index) {
    JoinedLogTable table = tables.find(index);
    return log.isExact(index) && (table == null || !table.waitsForLoad());
  }

  @Override
  public void skipThrough(int table, LogPosition position) {
    Optional.ofNullable(tables.find(table)).ifPresent(joined -> joined.skipThrough(position));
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

  private ReferenceLoads load(FollowedTable followed) {
    return references.load(followed.table().routeIn(plan), followed.table().schema());
  }

  private void add(FollowedTable followed, ReferenceLoads loads) {
    SourceTable table = followed.table();
    tables.add(
        new JoinedLogTable(
            tables.nextIndex(), table, table.routeIn(plan), loads, origins, limitsLookups));
  }

  private final class ReplayedOrigins implements JoinedLogTable.ChangeOrigins {
    @Override
    public SavedChangeOrigin save(TableRoute route) {
      return SavedChangeOrigin.of(log, route);
    }

    @Override
    public void replay(SavedChangeOrigin origin, Runnable delivery) {
      replayed = origin;
      try {
        delivery.run();
      } finally {
        replayed = null;
      }
    }
  }
}
