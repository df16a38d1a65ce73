package io.urutau.engine.reader;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.protocol.Epoch;
import io.urutau.engine.protocol.Message;
import io.urutau.plan.Route;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.Position;
import io.urutau.state.StoredPosition;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends what the log reader decodes to each table's writers, and cuts them all at one position. */
final class ChangeRouter implements ChangeListener {
  private static final int FLUSH_BYTES = 512 << 10;

  private final List<Epoch.Table> tables;
  private final TableFeed[] feeds;
  private final Position[] starts;

  /**
   * Append tables that are not frozen yet: their copy will hold whatever the log has until then.
   */
  private final BitSet muted = new BitSet();

  private long unflushedBytes;

  ChangeRouter(Epoch epoch, List<FollowedTable> followed, Consumer<Message> out) {
    tables = epoch.tables();
    feeds = new TableFeed[tables.size()];
    starts = followed.stream().map(FollowedTable::position).toArray(Position[]::new);
    for (int table = 0; table < feeds.length; table++) {
      Epoch.Table entry = tables.get(table);
      feeds[table] = new TableFeed(epoch.number(), table, entry, out);
      muted.set(table, entry.copying() && !entry.route().keyed());
    }
  }

  void unmute(int table, Position frozenAt) {
    muted.clear(table);
    starts[table] = frozenAt;
  }

  /** Cuts the tables that changed or are to be published, and returns them. */
  List<Integer> cut(long number, Position position, Set<Integer> publish) {
    List<Integer> cut = new ArrayList<>();
    for (int table = 0; table < feeds.length; table++) {
      if (feeds[table].changed() || publish.contains(table)) {
        StoredPosition reached = StoredPosition.of(position.latest(starts[table]));
        feeds[table].cut(number, reached, publish.contains(table));
        cut.add(table);
      }
    }
    unflushedBytes = 0;
    return cut;
  }

  @Override
  public void insert(int table, Row row) {
    update(table, null, row);
  }

  @Override
  public void update(int table, @Nullable Row before, Row after) {
    if (!muted.get(table)) {
      feeds[table].put(before, after);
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
    if (!muted.get(table)) {
      Route route = tables.get(table).route();
      throw EngineCodes.TRUNCATED.error(route.source(), route.target());
    }
  }

  @Override
  public void altered(int table, String what) {
    Route route = tables.get(table).route();
    throw EngineCodes.SCHEMA_CHANGED.error(route.source(), what, route.target());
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
