package io.urutau.verify;

import io.urutau.engine.Run;
import io.urutau.engine.shape.Provenance;
import io.urutau.engine.shape.RowShaper;
import io.urutau.event.UrutauException;
import io.urutau.plan.Policies;
import io.urutau.plan.Route;
import io.urutau.row.Row;
import io.urutau.sink.Sink;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Compares a target with a source that has no tables, by reading all that its log still has. A key
 * with a message past the target's position is left out.
 */
final class Rereading implements ChangeListener {
  private final Source source;
  private final Snapshot snapshot;
  private final LogReader log;
  private final EntryFile.Entries entries;
  private final RowShaper shaper;
  private final Fingerprints fingerprints;
  private @Nullable String upset;

  private Rereading(Source source, Snapshot snapshot, LogReader log, EntryFile.Entries entries) {
    this.source = source;
    this.snapshot = snapshot;
    this.log = log;
    this.entries = entries;
    shaper = new RowShaper(snapshot.route(), snapshot.contents(), Provenance.stream(log, () -> 0));
    fingerprints = new Fingerprints(snapshot.contents().schema());
  }

  static Verdict compare(Run run, Source source, Sink sink, Snapshot snapshot)
      throws InterruptedException {
    Route route = snapshot.route();
    FollowedTable start = source.earliest(snapshot.contents().source(), null);
    Position end = source.mark().only(route.source());
    try (Join join = new Join(snapshot.contents().schema().keyColumns(), run.scratch());
        LogReader log = source.observe(start.position(), List.of(start))) {
      join.foldSource(start.whole() && snapshot.contents().whole() && !route.recordsChanges());
      Rereading rereading = new Rereading(source, snapshot, log, join.source());
      while (rereading.upset == null && !log.position().covers(end)) {
        if (!log.read(rereading)) {
          log.checkUnlogged(rereading);
        }
      }
      // This gives the rows that a join has held back.
      log.checkUnlogged(rereading);
      if (rereading.upset != null) {
        return Verdict.notCompared(route, rereading.upset);
      }
      Sides.scan(sink, snapshot, join.target());
      Tally rows = join.tally();
      if (route.recordsChanges() && rows.equal() && !rows.sameSize()) {
        return new Verdict(
            route,
            Verdict.Outcome.ROWS_PRESENT,
            "Not checked: the rows beyond those of the messages that the topic still has.",
            rows);
      }
      String doubt =
          snapshot.contents().whole()
              ? Verification.excuse(route)
              : "it was not read from the start of this topic";
      return Verdict.of(route, rows, doubt);
    } catch (UrutauException e) {
      return Verdict.failed(route, e);
    }
  }

  @Override
  public void insert(int table, Row row) {
    update(table, null, row);
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    if (before != null && !snapshot.route().recordsChanges()) {
      delete(table, before);
    }
    take(after);
  }

  @Override
  public void delete(int table, Row before) {
    if (snapshot.route().recordsChanges()) {
      take(before);
    } else if (upset == null) {
      entries.add(shaper.keyOfSource(before), isHeld() ? Join.DELETED : Join.UNKNOWN);
    }
  }

  @Override
  public void truncate(int table) {
    if (snapshot.route().policies().onTruncate() != Policies.OnTruncate.IGNORE) {
      upset = "its topic has a TRUNCATE";
    }
  }

  @Override
  public void evolved(int table, SourceTable next, @Nullable Row oldRows) {
    upset = "its columns are about to change";
  }

  @Override
  public void rewritten(int table, String what) {
    upset = what;
  }

  @Override
  public void cascaded(int table, String what) {
    upset = what;
  }

  @Override
  public void dropped(int table) {
    upset = "it was dropped";
  }

  @Override
  public void altered(int table, String what) {
    upset = what;
  }

  private void take(Row row) {
    if (upset != null) {
      return;
    }
    Row shaped = shaper.shape(row, "insert");
    if (isHeld() && shaped.isComplete()) {
      fingerprints.take(shaped, entries);
    } else if (snapshot.route().keyed()) {
      entries.add(shaper.key(shaped), Join.UNKNOWN);
    }
  }

  private boolean isHeld() {
    return snapshot.position().covers(source.parse(log.transaction()));
  }
}
