package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.mysql.ddl.DdlStatement;
import io.urutau.source.mysql.server.Gtid;
import io.urutau.source.mysql.server.GtidPosition;
import io.urutau.source.mysql.server.GtidSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * The tables that one binlog reader follows, which come and go while it reads. A table that joins
 * after the reader has passed its position is first given the DDL that it has missed.
 */
final class FollowedMySqlTables implements Iterable<FollowedMySqlTable> {
  private final BiFunction<Integer, FollowedTable, FollowedMySqlTable> factory;
  private final RecentStatements recent;
  private final Map<Integer, FollowedMySqlTable> byIndex = new LinkedHashMap<>();

  /** The tables that have not been told of the missed statements yet, by their positions. */
  private final Map<GtidSet, Set<FollowedMySqlTable>> joining = new LinkedHashMap<>();

  /** The errors of tables that could not be set up, which the listener has yet to hear. */
  private final Map<Integer, UrutauException> refused = new LinkedHashMap<>();

  private int nextIndex;

  /** The reader reads the binlog after {@code start}. */
  FollowedMySqlTables(
      BiFunction<Integer, FollowedTable, FollowedMySqlTable> factory, GtidSet start) {
    this.factory = factory;
    this.recent = new RecentStatements(start);
  }

  /** Adds tables. Their errors are reported by the next {@link #admit}. */
  void add(List<FollowedTable> tables) {
    for (FollowedTable given : tables) {
      int index = nextIndex++;
      try {
        FollowedMySqlTable table = factory.apply(index, given);
        byIndex.put(index, table);
        joining
            .computeIfAbsent(
                ((GtidPosition) given.position()).executed(), unused -> new LinkedHashSet<>())
            .add(table);
      } catch (UrutauException e) {
        refused.put(index, e);
      }
    }
  }

  void remove(int index) {
    refused.remove(index);
    FollowedMySqlTable table = byIndex.remove(index);
    if (table != null) {
      table.stop();
    }
  }

  /** Returns the table, unless it was removed or could not be set up. */
  Optional<FollowedMySqlTable> find(int index) {
    return Optional.ofNullable(byIndex.get(index));
  }

  boolean isJoining(FollowedMySqlTable table) {
    return joining.values().stream().anyMatch(tables -> tables.contains(table));
  }

  /** Reports what the added tables have missed. Call this before the next event is applied. */
  void admit(ChangeListener listener) {
    refused.forEach(listener::failed);
    refused.clear();
    joining.forEach((position, tables) -> replay(position, tables, listener));
    joining.clear();
  }

  /** Remembers a statement for the tables that are added later. */
  void remember(Gtid gtid, DdlStatement statement) {
    recent.add(gtid, statement);
  }

  Stream<FollowedMySqlTable> stream() {
    return byIndex.values().stream();
  }

  @Override
  public Iterator<FollowedMySqlTable> iterator() {
    return byIndex.values().iterator();
  }

  private void replay(GtidSet position, Set<FollowedMySqlTable> tables, ChangeListener listener) {
    tables.forEach(table -> table.reportEarlierDrop(listener));
    if (!recent.reachBackTo(position)) {
      tables.forEach(
          table -> table.requestCopy("too much DDL ran while it was starting", listener));
      return;
    }
    for (RecentStatements.LoggedStatement logged : recent.after(position)) {
      DdlStatement ddl = logged.statement().parse();
      for (FollowedMySqlTable table : tables) {
        if (table.needs(logged.gtid())) {
          table.apply(ddl, logged.gtid(), listener);
        }
      }
    }
  }
}
