package io.urutau.engine.reader;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.engine.protocol.Report;
import io.urutau.engine.shape.Evolution;
import io.urutau.engine.shape.Provenance;
import io.urutau.plan.Policies;
import io.urutau.plan.Route;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import io.urutau.source.Position;
import io.urutau.source.SourceTable;
import io.urutau.state.Contents;
import io.urutau.state.StoredPosition;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what each thing that the log reader reports means for its table, and cuts all tables. */
final class ChangeRouter implements ChangeListener {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeRouter.class);
  private static final int FLUSH_BYTES = 512 << 10;

  private final Shift shift;
  private final LogReader log;
  private final List<Epoch.Table> tables;
  private final TableFeed[] feeds;
  private final Position[] starts;
  private final BitSet copying = new BitSet();

  /** Tables whose next copy will hold whatever the log has for them now. */
  private final BitSet muted = new BitSet();

  /** Tables that get no further cut in this epoch, since they wait for a new copy. */
  private final BitSet parked = new BitSet();

  private final BitSet dropped = new BitSet();
  private long unflushedBytes;

  ChangeRouter(Shift shift, LogReader log, List<FollowedTable> followed, Consumer<Message> out) {
    this.shift = shift;
    this.log = log;
    tables = shift.epoch().tables();
    feeds = new TableFeed[tables.size()];
    starts = followed.stream().map(FollowedTable::position).toArray(Position[]::new);
    for (int table = 0; table < feeds.length; table++) {
      Epoch.Table entry = tables.get(table);
      feeds[table] = new TableFeed(shift.number(), table, entry, Provenance.stream(log), out);
      copying.set(table, entry.copying());
      muted.set(table, entry.copying() && !entry.route().keyed());
    }
  }

  /** An append table's copy holds all before this position, and nothing after it. */
  void frozen(int table, Position position) {
    muted.set(table, parked.get(table));
    starts[table] = position;
  }

  /** Whether a cut can leave the table as the source had it, or has no need to. */
  boolean isExact(int table) {
    return parked.get(table) || log.isExact(table);
  }

  boolean allExact() {
    return IntStream.range(0, feeds.length).allMatch(this::isExact);
  }

  /** Cuts the tables that changed or are to be published, and returns them. */
  List<Integer> cut(long number, Position position, Set<Integer> publish) {
    List<Integer> cut = new ArrayList<>();
    for (int table = 0; table < feeds.length; table++) {
      boolean publishing = publish.contains(table);
      if ((feeds[table].changed() || publishing) && !parked.get(table) && log.isExact(table)) {
        feeds[table].cut(number, StoredPosition.of(position.latest(starts[table])), publishing);
        cut.add(table);
        if (publishing) {
          copying.clear(table);
          log.published(table);
        }
      }
    }
    unflushedBytes = 0;
    return cut;
  }

  List<Integer> dropped() {
    return dropped.stream().boxed().toList();
  }

  @Override
  public void insert(int table, Row row) {
    if (!muted.get(table)) {
      feeds[table].put("insert", null, row);
      count(row);
    }
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    if (!muted.get(table)) {
      feeds[table].put("update", before, after);
      count(after);
    }
  }

  @Override
  public void delete(int table, Row before) {
    if (!muted.get(table)) {
      feeds[table].delete(before);
      count(before);
    }
  }

  @Override
  public void truncate(int table) {
    Route route = route(table);
    if (muted.get(table) || route.policies().onTruncate() == Policies.OnTruncate.IGNORE) {
      return;
    }
    if (route.policies().onTruncate() == Policies.OnTruncate.FAIL) {
      throw EngineCodes.TRUNCATED.error(route.source(), route.target());
    }
    if (copying.get(table)) {
      altered(table, "it was truncated during its copy");
    } else {
      LOG.info("{}: truncated, as {} was", route.target(), route.source());
      feeds[table].truncate();
    }
  }

  @Override
  public void evolved(int table, SourceTable next, @Nullable Row oldRows) {
    if (parked.get(table)) {
      return;
    }
    Route route = route(table);
    Contents contents = feeds[table].contents();
    if (next.schema().equals(contents.source().schema())) {
      feeds[table].become(contents.evolved(next, contents.schema()), List.of());
      return;
    }
    if (copying.get(table)) {
      altered(table, "its columns changed during its copy");
      return;
    }
    if (!route.policies().evolveSchema()) {
      throw EngineCodes.SCHEMA_CHANGED.error(route.source(), route.target());
    }
    boolean holdsDefaults = tables.get(table).stored().holdsDefaults();
    Evolution evolution = Evolution.of(route, holdsDefaults, contents, next, oldRows);
    if (evolution instanceof Evolution.InPlace inPlace) {
      LOG.info("{}: following the new columns of {}", route.target(), route.source());
      feeds[table].become(inPlace.next(), inPlace.defaults());
    } else {
      altered(table, ((Evolution.Impossible) evolution).reason());
    }
  }

  @Override
  public void rewritten(int table, String what) {
    Route route = route(table);
    if (muted.get(table)) {
      return;
    }
    if (copying.get(table)) {
      altered(table, what);
    } else if (route.keyed()) {
      doubt(table, new Contents.Doubt(what, false));
    } else {
      LOG.warn(EngineCodes.HISTORY_UNTOUCHED.line(route.source(), what, route.target()));
    }
  }

  @Override
  public void cascaded(int table, String what) {
    Route route = route(table);
    if (muted.get(table) || !route.policies().repairCascades()) {
      return;
    }
    if (!route.keyed()) {
      throw EngineCodes.CASCADED.error(route.source(), what, route.target());
    }
    if (feeds[table].contents().doubt() == null) {
      doubt(table, new Contents.Doubt(what, true));
    }
  }

  @Override
  public void dropped(int table) {
    if (copying.get(table)) {
      altered(table, "it was dropped during its copy");
    } else if (!dropped.get(table)) {
      dropped.set(table);
      LOG.warn(EngineCodes.SOURCE_DROPPED.line(route(table).source(), route(table).target()));
    }
  }

  /** Its changes since the last cut are left uncommitted, so it stays as the source once was. */
  @Override
  public void altered(int table, String what) {
    if (!parked.get(table)) {
      parked.set(table);
      muted.set(table);
      shift.report(new Report.Parked(shift.number(), table, what));
    }
  }

  private void doubt(int table, Contents.Doubt doubt) {
    feeds[table].become(feeds[table].contents().doubted(doubt), List.of());
  }

  private Route route(int table) {
    return tables.get(table).route();
  }

  private void count(Row row) {
    unflushedBytes += row.length();
    if (unflushedBytes >= FLUSH_BYTES) {
      for (TableFeed feed : feeds) {
        feed.flush();
      }
      unflushedBytes = 0;
    }
  }
}
