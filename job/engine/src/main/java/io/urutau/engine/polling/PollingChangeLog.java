package io.urutau.engine.polling;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.QuerySource;
import io.urutau.source.Source;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Presents a database's log and the polls of its polled tables as one log, whose positions are
 * {@link PollPosition}s.
 */
final class PollingChangeLog implements ChangeLog {
  /** {@code urutau verify} waits for one poll for each table, so its polls come this often. */
  private static final Duration OBSERVING_INTERVAL = Duration.ofMillis(200);

  private final PipelinePlan plan;
  private final PolledTables polledTables;
  private final SourceCatalog catalog;
  private final ChangeLog inner;
  private final QuerySource database;
  private final Map<TableName, Long> lateWindowEnds = new ConcurrentHashMap<>();

  PollingChangeLog(
      PipelinePlan plan, PolledTables polledTables, Source source, QuerySource database) {
    this.plan = plan;
    this.polledTables = polledTables;
    this.catalog = source.catalog();
    this.inner = source.log();
    this.database = database;
  }

  /**
   * Returns the {@link System#nanoTime} by which every row below the table's first lower bound must
   * have been committed. It is null unless the table is attached and its cursor is a number with
   * some value.
   */
  @Nullable Long lateWindowEnd(TableName table) {
    return lateWindowEnds.get(table);
  }

  @Override
  public LogPosition parse(String token) {
    return PollPosition.parse(token, inner::parse);
  }

  @Override
  public void checkResume(LogPosition from, List<FollowedTable> tables) {
    LogPosition log = ((PollPosition) from).log();
    if (polledTables.anyLogged() && log != null) {
      inner.checkResume(log, polledTables.loggedOnly(tables));
    }
  }

  @Override
  public boolean failedOverSince(LogPosition position) {
    LogPosition log = ((PollPosition) position).log();
    return polledTables.anyLogged() && log != null && inner.failedOverSince(log);
  }

  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    AttachedTables ofLog =
        polledTables.anyLogged() ? inner.attach(PolledTables.logged(routes), resuming) : null;
    Iterator<SourceTable> logged =
        (ofLog == null ? List.<SourceTable>of() : ofLog.tables()).iterator();
    Map<String, PollLowerBound> lowerBounds = new HashMap<>();
    List<SourceTable> tables = new ArrayList<>();
    for (TableRoute route : routes) {
      tables.add(route.polled() ? database.describe(route) : logged.next());
      if (route.polled()) {
        PollCursor cursor = PollCursor.read(route, database);
        lowerBounds.put(route.source().toString(), PollLowerBound.at(cursor));
        if (!cursor.isTime() && cursor.greatest() != PollCursor.BEFORE_ALL) {
          lateWindowEnds.put(
              route.source(),
              System.nanoTime() + TimeUnit.MICROSECONDS.toNanos(cursor.windowMicros()));
        }
      }
    }
    return new AttachedTables(
        new PollPosition(ofLog == null ? null : ofLog.position(), pollTime(), lowerBounds), tables);
  }

  @Override
  public LogPosition mark() {
    return new PollPosition(polledTables.anyLogged() ? inner.mark() : null, pollTime(), Map.of());
  }

  @Override
  public LogReader openLog(LogPosition from, List<FollowedTable> tables) {
    return open(from, tables, plan.commitInterval(), inner::openLog);
  }

  @Override
  public LogReader openCatchUp(LogPosition from, List<FollowedTable> tables) {
    return open(from, tables, plan.commitInterval(), inner::openCatchUp);
  }

  @Override
  public void detachOthers(Set<TableName> kept) {
    lateWindowEnds.keySet().retainAll(kept);
    if (polledTables.anyLogged()) {
      inner.detachOthers(kept);
    }
  }

  @Override
  public Optional<LogPosition> oldestPosition() {
    return polledTables.anyLogged()
        ? inner.oldestPosition().map(PollPosition::ofLog)
        : Optional.empty();
  }

  @Override
  public long heldBytes(LogPosition held, LogPosition reached) {
    LogPosition from = ((PollPosition) held).log();
    LogPosition to = ((PollPosition) reached).log();
    return from == null || to == null ? 0 : inner.heldBytes(from, to);
  }

  @Override
  public LogReader observe(LogPosition from, List<FollowedTable> tables) {
    return open(from, tables, OBSERVING_INTERVAL, inner::observe);
  }

  @Override
  public SourceTable backdated(SourceTable table, LogPosition describedAt) {
    return polledTables.isPolled(table)
        ? table
        : inner.backdated(table, PollPosition.inLog(describedAt));
  }

  private long pollTime() {
    return polledTables.anyPolled() ? PollCursor.now(database) : 0;
  }

  private LogReader open(
      LogPosition from,
      List<FollowedTable> tables,
      Duration interval,
      BiFunction<LogPosition, List<FollowedTable>, LogReader> openInner) {
    LogReader log =
        polledTables.anyLogged()
            ? openInner.apply(
                Objects.requireNonNullElseGet(((PollPosition) from).log(), inner::mark),
                polledTables.loggedOnly(tables))
            : null;
    return new PollingLogReader(
        log,
        polledTables.anyPolled() ? new RunningPolls(plan, catalog, database, interval) : null,
        polledTables,
        tables);
  }
}
