package io.urutau.engine.coordinator;

import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Report;
import io.urutau.plan.FoundTable;
import io.urutau.plan.Route;
import io.urutau.sink.StoredTable;
import io.urutau.source.Position;
import io.urutau.state.PipelineRecord;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Matches an epoch's cuts with the commits that hold them, to find the latest position at which
 * every table has a snapshot. Cuts and commits are reported by different workers, in any order.
 */
final class Ledger {
  private final Epoch epoch;
  private final Function<String, Position> parser;
  private final Deque<Report.CutMade> unsettled = new ArrayDeque<>();
  private final List<NavigableMap<Long, StoredTable>> commits = new ArrayList<>();

  /** Each table at the last settled cut, unless its commit went past that cut. */
  private final StoredTable[] standing;

  private final BitSet overshot = new BitSet();
  private final BitSet parked = new BitSet();

  /** Tables can begin ahead of the log. Until it covers them all, they share no position. */
  private Position furthestStart;

  private long settled;
  private boolean lastCutSettled;
  private @Nullable Standing latest;

  /**
   * Where all tables stand together.
   *
   * @param published whether no table has or needs a copy there
   */
  record Standing(Position position, PipelineRecord.Progress progress, boolean published) {}

  Ledger(Epoch epoch, Function<String, Position> parser) {
    this.epoch = epoch;
    this.parser = parser;
    standing = epoch.tables().stream().map(Epoch.Table::stored).toArray(StoredTable[]::new);
    furthestStart = parser.apply(epoch.from());
    for (Epoch.Table table : epoch.tables()) {
      commits.add(new TreeMap<>());
      if (!table.copying()) {
        furthestStart = furthestStart.latest(parser.apply(table.from()));
      }
    }
  }

  void add(Report.CutMade cut) {
    unsettled.add(cut);
    settle();
  }

  void add(Report.Committed commit) {
    if (commit.cut() > 0) {
      commits.get(commit.table()).put(commit.cut(), commit.stored());
      settle();
    }
  }

  /** The table has no snapshot at any later position. */
  void park(int table) {
    parked.set(table);
  }

  /** A table's state at or before the last settled cut. */
  TableState state(int table) {
    return standing[table].state();
  }

  /** The cut up to which all are committed. */
  long settled() {
    return settled;
  }

  boolean lastCutSettled() {
    return lastCutSettled;
  }

  Optional<Standing> latest() {
    return Optional.ofNullable(latest);
  }

  private void settle() {
    while (!unsettled.isEmpty() && isCommitted(unsettled.element())) {
      Report.CutMade cut = unsettled.remove();
      for (int table : cut.tables()) {
        StoredTable exact = commits.get(table).remove(cut.cut());
        overshot.set(table, exact == null);
        if (exact != null) {
          standing[table] = exact;
        }
      }
      settled = cut.cut();
      lastCutSettled = cut.last();
      Position position = parser.apply(cut.position());
      if (cut.exact() && overshot.isEmpty() && position.covers(furthestStart)) {
        latest = standingAt(position, cut);
      }
    }
  }

  private boolean isCommitted(Report.CutMade cut) {
    return cut.tables().stream()
        .allMatch(table -> commits.get(table).ceilingKey(cut.cut()) != null);
  }

  private Standing standingAt(Position position, Report.CutMade cut) {
    Map<String, PipelineRecord.Mark> marks = new TreeMap<>();
    boolean published = true;
    for (int table = 0; table < standing.length; table++) {
      if (!cut.dropped().contains(table) || parked.get(table)) {
        Route route = epoch.tables().get(table).route();
        boolean shown = state(table).copy() == null && !parked.get(table);
        published &= shown;
        marks.put(
            route.target().toString(),
            new PipelineRecord.Mark(
                state(table).sequence(),
                shown ? standing[table].snapshot() : null,
                new FoundTable(route.source(), route.primaryKey())));
      }
    }
    return new Standing(
        position,
        new PipelineRecord.Progress(StoredPosition.of(position), cut.asOf(), marks),
        published);
  }
}
