package io.urutau.engine.enrich;

import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Wraps a source's log so that its tables have the joined columns, and its readers fill those
 * columns in.
 */
record EnrichedChangeLog(ChangeLog inner, PipelinePlan plan, ReferenceTableCache references)
    implements ChangeLog {
  /** All tables wait this long for the references when the pipeline's own reader is opened. */
  private static final Duration SHORT_PATIENCE = Duration.ofSeconds(2);

  /** The tables of a catch-up reader may have a long backlog, which could not be held. */
  private static final Duration CATCH_UP_PATIENCE = Duration.ofSeconds(10);

  @Override
  public LogPosition parse(String token) {
    return inner.parse(token);
  }

  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    AttachedTables attached = inner.attach(routes, resuming);
    List<SourceTable> tables = new ArrayList<>();
    for (TableRoute route : routes) {
      SourceTable table = attached.tables().get(tables.size());
      tables.add(
          new SourceTable(
              table.name(),
              JoinedColumns.addTo(table.schema(), route, references),
              table.definition()));
    }
    return new AttachedTables(attached.position(), tables);
  }

  @Override
  public LogPosition mark() {
    return inner.mark();
  }

  @Override
  public void checkResume(LogPosition from, List<FollowedTable> tables) {
    inner.checkResume(from, JoinedColumns.removeFrom(tables, plan));
  }

  @Override
  public boolean failedOverSince(LogPosition position) {
    return inner.failedOverSince(position);
  }

  @Override
  public LogReader openLog(LogPosition from, List<FollowedTable> tables) {
    return new EnrichedLogReader(
        plan, references, tables, SHORT_PATIENCE, own -> inner.openLog(from, own));
  }

  @Override
  public LogReader openCatchUp(LogPosition from, List<FollowedTable> tables) {
    return new EnrichedLogReader(
        plan, references, tables, CATCH_UP_PATIENCE, own -> inner.openCatchUp(from, own));
  }

  @Override
  public void detachOthers(Set<TableName> kept) {
    inner.detachOthers(kept);
  }

  @Override
  public Optional<LogPosition> oldestPosition() {
    return inner.oldestPosition();
  }

  @Override
  public long heldBytes(LogPosition held, LogPosition reached) {
    return inner.heldBytes(held, reached);
  }

  @Override
  public LogReader observe(LogPosition from, List<FollowedTable> tables) {
    return new EnrichedLogReader(
        plan,
        references,
        tables,
        EnrichedLogReader.UNLIMITED_PATIENCE,
        own -> inner.observe(from, own));
  }

  @Override
  public SourceTable backdated(SourceTable table, LogPosition describedAt) {
    return JoinedColumns.copyInto(
        inner.backdated(JoinedColumns.removeFrom(table), describedAt), table);
  }
}
