package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.CopyProgress;
import io.urutau.engine.protocol.TelemetryEvent;
import io.urutau.engine.protocol.WorkerCommand;
import io.urutau.logging.Log;
import io.urutau.plan.DeadLetterRoute;
import io.urutau.plan.TableRoute;
import io.urutau.state.TablePhase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells the log, the monitor and the maintainer about an epoch's tables, whenever they have
 * changed.
 */
final class TableAnnouncer {
  private static final Log LOG = Log.of(TableAnnouncer.class);

  private final RunServices services;
  private final TableRoster roster;
  private final CopyCoordinator copies;
  private TelemetryEvent.@Nullable TablesChanged summary;
  private @Nullable List<TableRoute> maintained;
  private List<CopyProgress> progress = List.of();
  private boolean allStreamed;

  TableAnnouncer(RunServices services, TableRoster roster, CopyCoordinator copies) {
    this.services = services;
    this.roster = roster;
    this.copies = copies;
  }

  void maintainerArrived() {
    maintained = null;
    summary = null;
  }

  List<CopyProgress> copyProgress() {
    return progress;
  }

  /**
   * {@code advanced} is whether the log has been read to a position that its tables have in common.
   */
  void announce(boolean advanced) {
    TelemetryEvent.TablesChanged tables = roster.summary();
    if (!tables.equals(summary)) {
      services.telemetry().accept(tables);
      announceMaintained();
    }
    List<CopyProgress> copying = copies.progress();
    if (summary == null || !copying.equals(progress)) {
      services.telemetry().accept(new TelemetryEvent.CopiesProgressed(copying));
    }
    summary = tables;
    progress = copying;
    if (advanced
        && !allStreamed
        && roster.all().stream()
            .allMatch(
                table ->
                    table.phase() == TablePhase.STREAMING
                        || table.phase() == TablePhase.SOURCE_DROPPED)) {
      allStreamed = true;
      LOG.info("all tables are streaming");
    }
  }

  /**
   * A table that stands still is maintained too, unless its source is gone and the spec does not
   * name it.
   */
  private void announceMaintained() {
    List<TableRoute> routes =
        roster.all().stream()
            .filter(
                table ->
                    table.state != null
                        || table.held != null
                        || table.phase() == TablePhase.SOURCE_DROPPED)
            .filter(
                table ->
                    table.phase() != TablePhase.SOURCE_DROPPED || !services.isMatched(table.route))
            .map(table -> table.route)
            .toList();
    if (!routes.equals(maintained)) {
      maintained = routes;
      services
          .workers()
          .sendToAll(
              WorkerRole.MAINTAINER,
              new WorkerCommand.MaintainTables(DeadLetterRoute.addTo(routes)));
    }
  }
}
