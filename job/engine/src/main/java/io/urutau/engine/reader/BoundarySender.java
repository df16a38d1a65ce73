package io.urutau.engine.reader;

import io.urutau.engine.protocol.TableGeneration;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Sends the commit boundaries that the {@link BoundaryScheduler} chooses to a log stream's tables.
 */
final class BoundarySender implements BoundaryScheduler.BoundaryTables {
  private final ReaderContext context;
  private final ChangeRouter router;
  private final LogReader log;
  private final LogStream.StreamListener listener;

  BoundarySender(ReaderContext context, ChangeRouter router, LogStream.StreamListener listener) {
    this.context = context;
    this.router = router;
    this.log = router.log();
    this.listener = listener;
  }

  @Override
  public LogPosition position() {
    return log.position();
  }

  @Override
  public boolean hasReached(LogPosition goal) {
    return router.hasReached(goal);
  }

  @Override
  public boolean hasReached(LogPosition goal, TableGeneration table) {
    return router
        .find(table)
        .filter(reader -> log.position().covers(goal, reader.table().route().source()))
        .isPresent();
  }

  @Override
  public boolean needBoundary() {
    return running().anyMatch(reader -> reader.rewrite().needsBoundary());
  }

  @Override
  public boolean wantCheck() {
    return log.wantsCheck();
  }

  @Override
  public void check() {
    running()
        .forEach(reader -> reader.cascades().committed(reader.table().window().lastCommitted()));
    log.checkUnlogged(router);
    LogPosition position = log.position();
    running().forEach(reader -> reader.events().afterCheck(position, context.source().log()::mark));
  }

  @Override
  public Set<TableGeneration> inexact() {
    return running()
        .map(TableReader::table)
        .filter(table -> !table.isExact())
        .map(StreamedTable::id)
        .collect(Collectors.toSet());
  }

  @Override
  public boolean isReadyToPublish(TableGeneration table) throws InterruptedException {
    TableReader reader = router.find(table).orElse(null);
    if (reader == null || reader.table().isStopped() || !reader.table().isExact()) {
      return false;
    }
    try {
      return reader.cascades().isReadyToPublish(log.position());
    } catch (RuntimeException e) {
      reader.table().fail(e);
      return false;
    }
  }

  @Override
  public void send(BoundaryScheduler.ScheduledBoundary boundary) {
    listener.beforeBoundary();
    Instant asOf = boundary.idle() ? Instant.now() : log.commitTime().orElseGet(Instant::now);
    List<TableGeneration> sent = new ArrayList<>();
    List<TableGeneration> lagging = new ArrayList<>();
    for (TableReader reader : router.tables()) {
      if (reader.sendBoundary(boundary, asOf)) {
        sent.add(reader.table().id());
      }
      if (reader.table().window().size() >= CommitWindow.LAGGING) {
        lagging.add(reader.table().id());
      }
    }
    // This comes first, or a run might end at this boundary and never hear that a table is gone.
    running().forEach(reader -> reader.events().afterBoundary());
    listener.boundarySent(
        new WorkerReport.BoundarySent(
            context.epoch(),
            boundary.number(),
            boundary.position().token(),
            asOf,
            sent,
            List.copyOf(boundary.inexact()),
            lagging,
            boundary.last()));
  }

  private Stream<TableReader> running() {
    return router.tables().stream().filter(reader -> !reader.table().isStopped());
  }
}
