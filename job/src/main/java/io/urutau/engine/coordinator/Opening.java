package io.urutau.engine.coordinator;

import io.urutau.engine.Run;
import io.urutau.engine.protocol.Epoch;
import io.urutau.plan.Route;
import io.urutau.sink.Sink;
import io.urutau.sink.StoredTable;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.state.Contents;
import io.urutau.state.Copy;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * The start of an epoch: the one path by which a run begins, recovers or is restored.
 *
 * @param mark covers all that the source had committed before
 */
record Opening(Epoch epoch, Position mark) {

  /** Has the source log the surveyed tables, and begins a copy of each that has no position. */
  static Opening of(long number, Run run, Survey survey, Source source, Sink sink) {
    boolean resuming = survey.checkLog();
    Source.Catalog catalog = source.attach(run.plan().routes(), resuming);
    String author = run.id() + "/" + UUID.randomUUID();
    List<Epoch.Table> tables = new ArrayList<>();
    Position earliest = catalog.position();
    for (Survey.Target target : survey.targets()) {
      Route route = target.route();
      StoredTable stored = target.stored();
      Position from = target.from();
      if (stored == null || from == null) {
        from = catalog.position();
        SourceTable table = catalog.tables().get(tables.size());
        Copy copy =
            Copy.begin(new Contents(StoredPosition.of(from), table, survey.declaration(route)));
        TableState found = stored == null ? null : stored.state();
        Contents shown = found == null ? null : found.shown();
        TableState next =
            new TableState(run.plan().pipeline(), target.sequence() + 1, author, shown, copy);
        stored = sink.beginCopy(route, found, next);
      }
      tables.add(new Epoch.Table(route, stored, from.token()));
      earliest = earliest.earliest(from);
    }
    return new Opening(new Epoch(number, author, earliest.token(), tables), catalog.position());
  }
}
