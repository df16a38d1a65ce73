package io.urutau.engine.reader;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.cascade.CascadeTarget;
import io.urutau.engine.protocol.WorkerReport;
import io.urutau.engine.transform.SchemaEvolutionCheck;
import io.urutau.error.UrutauException;
import io.urutau.logging.LifecycleEventType;
import io.urutau.logging.Log;
import io.urutau.metrics.Metric;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.ReaderLimits.TableFeature;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WildcardEntry;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.TableSchema;
import io.urutau.source.ChangeListener;
import io.urutau.source.LogPosition;
import io.urutau.source.SourceTable;
import io.urutau.state.RecopyRequest;
import io.urutau.state.TableContents;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a table does when something other than a row change happens to it in the source: a
 * {@code TRUNCATE}, a schema change, a rename, a drop, or a change of rows that the log does not
 * show. {@link ChangeListener} describes each event.
 */
final class TableEventHandler implements CascadeTarget {
  private static final Log LOG = Log.of(TableEventHandler.class);

  private final ReaderContext context;
  private final StreamedTable table;
  private final TableRoute route;

  /**
   * False from when a new copy skips a part of the log until the reader has confirmed that the
   * table's columns stayed the same there.
   */
  private boolean missedNoColumn = true;

  private boolean dropped;

  /** If the table waits for a repair or for a corrected row, how far its log is read for that. */
  private @Nullable LogPosition readUntil;

  /** Whether the reason for that repair may come again at any time, so that it is throttled. */
  private boolean repairRecurs;

  TableEventHandler(ReaderContext context, StreamedTable table) {
    this.context = context;
    this.table = table;
    this.route = table.route();
  }

  /** Lets a new copy follow the log from the reader's position, although it began earlier. */
  void skipAhead(LogPosition position) {
    table.startAt(position);
    missedNoColumn = false;
  }

  void truncate() {
    context.count(Metric.TRUNCATES.sample(1, route.target()));
    if (table.isMuted()) {
      return;
    }
    TablePolicies.OnTruncate policy = route.policies().onTruncate();
    // While a snapshot is being taken, it is not known whether that comes before or after this.
    if (table.awaitsSnapshot()
        || (table.isCopying() && policy == TablePolicies.OnTruncate.PROPAGATE)) {
      copyAgain("it was truncated during its copy");
      return;
    }
    switch (policy) {
      case IGNORE -> {
        table.encoder().truncateIgnored();
        table.stampContents();
      }
      case FAIL -> throw EngineCodes.TRUNCATED.error(route.source(), route.target());
      case PROPAGATE -> {
        LOG.lifecycle(
            LifecycleEventType.TRUNCATE, route.target(), "truncated, as {} was", route.source());
        table.batcher().truncate();
        table.encoder().truncated();
      }
    }
  }

  /**
   * A repair finds out whether the table was truncated. It is used only with {@code onTruncate:
   * propagate}, because it would remove the rows that the other policies keep.
   */
  void possiblyTruncated(String what) {
    if (route.policies().onTruncate() == TablePolicies.OnTruncate.PROPAGATE) {
      rewritten(what);
    } else {
      truncate();
    }
  }

  void evolved(SourceTable next, @Nullable Row oldRows) {
    TableContents contents = table.encoder().stamp(table.contents());
    TableSchema before = contents.source().schema();
    if (next.schema().equals(before)) {
      table.evolve(contents.evolved(next, contents.schema()), List.of());
      return;
    }
    countLostColumns(before, next.schema());
    if (table.isCopying() && !copyCanFollow(before, next.schema())) {
      copyAgain("its columns changed during its copy");
      return;
    }
    if (!route.policies().evolveSchema()) {
      throw EngineCodes.SCHEMA_CHANGED.error(route.source(), route.target());
    }
    boolean holdsDefaults =
        table.assignment().stored().holdsDefaults()
            && route.policies().readers().objection(TableFeature.COLUMN_DEFAULTS).isEmpty();
    SchemaEvolutionCheck check = table.strategy().evolve(contents, next, oldRows, holdsDefaults);
    if (check instanceof SchemaEvolutionCheck.InPlace inPlace) {
      LOG.lifecycle(
          LifecycleEventType.SCHEMA_DRIFT,
          route.target(),
          "following the new columns of {}",
          route.source());
      table.evolve(inPlace.next(), inPlace.defaults());
    } else {
      copyAgain(((SchemaEvolutionCheck.Impossible) check).reason());
    }
  }

  /**
   * A copy can go on if columns were only added. Its chunks lack them, which is right for each row
   * that has not changed since, and the log brings every other row.
   */
  private boolean copyCanFollow(TableSchema before, TableSchema after) {
    return missedNoColumn
        && !table.awaitsSnapshot()
        && route.policies().evolveSchema()
        && context.sink().addsColumnsToCopies()
        && after.columns().containsAll(before.columns());
  }

  /** The target follows a rename if the same wildcard matches both names. */
  boolean renamed(SourceTable next) {
    PipelinePlan plan = context.run().plan();
    Optional<WildcardEntry> entry = plan.wildcardOf(new DiscoveredTable(route.source(), List.of()));
    if (table.isCopying()
        || table.encoder().uncorrectedRow().isPresent()
        || entry.isEmpty()
        || !entry.equals(plan.wildcardOf(new DiscoveredTable(next.name(), List.of())))
        || !next.name().fitsAsTarget()) {
      return false;
    }
    TableRoute nextRoute = plan.routeOf(next.name(), route.primaryKey());
    if (nextRoute.target().equals(route.target()) && !next.name().equals(route.source())) {
      return false;
    }
    table.stampContents();
    table.evolve(table.contents().renamed(next, nextRoute.declaration()), List.of());
    return true;
  }

  void primaryKey(List<Integer> columnIds) {
    if (table.encoder().primaryKey(columnIds, table.contents())) {
      table.stampContents();
    }
  }

  @Override
  public void rewritten(String what) {
    countDestructiveDdl("rewrite");
    if (table.isMuted()) {
      return;
    }
    if (table.isCopying()) {
      copyAgain(what);
    } else {
      table.strategy().afterRewrite(what).ifPresent(this::setRepairReason);
    }
  }

  @Override
  public void cascaded(String what) {
    if (!table.isMuted() && route.policies().repairCascades()) {
      request(table.strategy().afterUnknownCascade(what), /* recurs= */ true);
    }
  }

  void dropped() {
    if (table.isCopying()) {
      copyAgain("it was dropped during its copy");
    } else if (table.encoder().uncorrectedRow().isPresent()) {
      copyAgain("it was dropped while it had a value that does not fit");
    } else if (!dropped) {
      dropped = true;
      countDestructiveDdl("drop_table");
    }
  }

  void altered(String what) {
    countDestructiveDdl("other");
    copyAgain(what);
  }

  /**
   * Is called after the log reader has checked for unlogged changes. A table that waits for a
   * repair or for a corrected row stops once its log has been read up to a fresh {@code mark}. That
   * part may hold the correction, or a change that the spec forbids and that a repair would skip.
   */
  void afterCheck(LogPosition position, Supplier<LogPosition> mark) {
    missedNoColumn |= table.isExact();
    TableContents.RepairReason reason = table.isCopying() ? null : table.contents().repairReason();
    Optional<UrutauException> badRow = table.encoder().uncorrectedRow();
    if (reason == null && badRow.isEmpty()) {
      readUntil = null;
      return;
    }
    if (readUntil == null) {
      readUntil = mark.get();
    }
    if (!position.covers(readUntil, route.source())) {
      return;
    }
    if (reason != null) {
      request(
          new RecopyRequest(reason.reason(), /* asked= */ false, /* repair= */ true), repairRecurs);
    } else {
      table.fail(badRow.get());
    }
  }

  /** Is called after each commit boundary. A table that is gone stops once it has nothing left. */
  void afterBoundary() {
    if (isGone() && !table.batcher().changed()) {
      table.stop(new WorkerReport.SourceGone(context.epoch(), table.id(), isRenamed()));
    }
  }

  /** Whether the source no longer has the table under the name that its route has. */
  boolean isGone() {
    return dropped || isRenamed();
  }

  private boolean isRenamed() {
    return !table.contents().source().name().equals(table.assignment().source().name());
  }

  @Override
  public TableContents contents() {
    return table.contents();
  }

  @Override
  public boolean isCopying() {
    return table.isCopying();
  }

  @Override
  public boolean isMuted() {
    return table.isMuted();
  }

  @Override
  public void update(@Nullable Row before, Row after) {
    table.update(before, after);
  }

  @Override
  public void delete(Row before) {
    table.delete(before);
  }

  @Override
  public void setRepairReason(TableContents.@Nullable RepairReason reason) {
    table.batcher().setContents(table.contents().withRepairReason(reason), List.of());
    repairRecurs = false;
  }

  @Override
  public void repairLater(String what) {
    table
        .strategy()
        .afterRewrite(what)
        .ifPresent(
            reason -> {
              LOG.event(EngineCodes.KEYS_UNCHECKED.event(route.target(), what));
              setRepairReason(reason);
              repairRecurs = true;
            });
  }

  private void copyAgain(String reason) {
    request(
        new RecopyRequest(reason, /* asked= */ false, /* repair= */ false), /* recurs= */ false);
  }

  private void request(RecopyRequest request, boolean recurs) {
    table.stop(new WorkerReport.RecopyNeeded(context.epoch(), table.id(), request, recurs));
  }

  private void countLostColumns(TableSchema before, TableSchema after) {
    for (Column old : before.columns()) {
      Optional<ColumnType> type = after.column(old.id()).map(Column::type);
      if (type.isEmpty()) {
        countDestructiveDdl("drop_column");
      } else if (!type.get().equals(old.type()) && !old.type().widensTo(type.get())) {
        countDestructiveDdl("change_type");
      }
    }
  }

  private void countDestructiveDdl(String kind) {
    context.count(Metric.DESTRUCTIVE_DDL.sample(1, route.target(), kind));
  }
}
