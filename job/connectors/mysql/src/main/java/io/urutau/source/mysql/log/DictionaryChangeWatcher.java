package io.urutau.source.mysql.log;

import io.urutau.error.UrutauException;
import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.DdlEffect;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.MySqlConnectionFactory;
import io.urutau.source.mysql.server.MySqlSession;
import io.urutau.source.mysql.table.CascadePath;
import io.urutau.source.mysql.table.IncomingCascades;
import io.urutau.source.mysql.table.InformationSchemaReader;
import io.urutau.source.mysql.table.MySqlColumnDefinition;
import io.urutau.source.mysql.table.MySqlForeignKey;
import io.urutau.source.mysql.table.MySqlTableDefinition;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Compares the followed tables' definitions with the server's data dictionary, as
 * information_schema shows it. That finds DDL that was not logged or was parsed wrongly, and gives
 * the exact foreign keys that cascade.
 *
 * <p>The dictionary is ahead of the binlog reader. So a difference counts only once the reader has
 * reached the position at which it was seen, and has met no statement about that table on the way.
 */
final class DictionaryChangeWatcher {
  private static final Duration INTERVAL = Duration.ofMinutes(1);

  /**
   * All tables are compared this often even if the server has begun no DDL meanwhile. An ALTER
   * TABLE that is not logged may have been running during the last round.
   */
  private static final Duration QUIET_INTERVAL = Duration.ofMinutes(15);

  /** A round is spread over several checks, because the log is not read during one. */
  private static final int ROUND_TABLES_PER_CHECK = 250;

  /**
   * A table as the dictionary showed it.
   *
   * @param statements how many logged statements had concerned the table by then
   * @param error why the table cannot be read any more; null if it can
   */
  private record DictionarySnapshot(
      long statements,
      List<MySqlColumnDefinition> columns,
      List<CascadePath> cascades,
      List<MySqlForeignKey> foreignKeys,
      @Nullable UrutauException error) {}

  private final MySqlConnectionFactory server;
  private final FollowedMySqlTables tables;
  private final Map<FollowedMySqlTable, Long> statementsAtLastPoll = new HashMap<>();
  private final Map<FollowedMySqlTable, DictionarySnapshot> differing = new LinkedHashMap<>();
  private final Deque<FollowedMySqlTable> restOfRound = new ArrayDeque<>();
  private final Runnable onRedefined;
  private GtidSet awaited;
  private String ddlCounters = "";
  private long roundStarted = System.nanoTime();
  private long countersRead = roundStarted;

  /**
   * Creates a watcher that first polls the dictionary when the reader has passed {@code backlog}.
   * It calls {@code onRedefined} when it may have given a table another definition.
   */
  DictionaryChangeWatcher(
      MySqlConnectionFactory server,
      FollowedMySqlTables tables,
      GtidSet backlog,
      Runnable onRedefined) {
    this.onRedefined = onRedefined;
    this.server = server;
    this.tables = tables;
    this.awaited = backlog;
  }

  void check(GtidSet position, ChangeListener listener) {
    if (position.covers(awaited)) {
      reportDifferences(position, listener);
      poll(position);
    }
    if (position.covers(awaited)) {
      reportDifferences(position, listener);
    }
  }

  /**
   * Returns whether the table differs from the dictionary, and no logged statement has explained
   * that yet.
   */
  boolean hasUnexplainedDifference(FollowedMySqlTable table) {
    DictionarySnapshot snapshot = differing.get(table);
    return snapshot != null && snapshot.statements() == table.statementCount();
  }

  void forget(FollowedMySqlTable table) {
    statementsAtLastPoll.remove(table);
    differing.remove(table);
  }

  /** Makes the next tables of the round due, and begins a round if the server may have run DDL. */
  private void advanceRound() {
    long now = System.nanoTime();
    if (restOfRound.isEmpty() && now - countersRead > INTERVAL.toNanos()) {
      countersRead = now;
      String before = ddlCounters;
      try (MySqlSession session = server.borrow()) {
        ddlCounters = session.ddlCounters();
      }
      if (!ddlCounters.equals(before) || now - roundStarted > QUIET_INTERVAL.toNanos()) {
        roundStarted = now;
        tables.forEach(restOfRound::add);
      }
    }
    for (int count = 0; count < ROUND_TABLES_PER_CHECK && !restOfRound.isEmpty(); count++) {
      statementsAtLastPoll.remove(restOfRound.remove());
    }
  }

  private void poll(GtidSet position) {
    advanceRound();
    List<FollowedMySqlTable> due =
        tables.stream()
            .filter(
                table ->
                    statementsAtLastPoll.getOrDefault(table, -1L) != table.statementCount()
                        && table.isCurrentAt(position))
            .toList();
    if (due.isEmpty()) {
      return;
    }
    try (MySqlSession session = server.borrow()) {
      if (ddlCounters.isEmpty()) {
        ddlCounters = session.ddlCounters();
      }
      InformationSchemaReader dictionary =
          new InformationSchemaReader(session, due.stream().map(FollowedMySqlTable::name).toList());
      for (FollowedMySqlTable table : due) {
        MySqlTableDefinition definition = table.definition();
        DictionarySnapshot snapshot = snapshot(table, dictionary);
        statementsAtLastPoll.put(table, table.statementCount());
        if (!definition.readsLike(snapshot.columns())
            || !definition.cascades().equals(snapshot.cascades())
            || !snapshot.foreignKeys().equals(definition.foreignKeys())) {
          differing.put(table, snapshot);
        }
      }
      if (!differing.isEmpty()) {
        awaited = session.mark().executed();
      }
    }
  }

  private static DictionarySnapshot snapshot(
      FollowedMySqlTable table, InformationSchemaReader dictionary) {
    try {
      List<MySqlColumnDefinition> columns = dictionary.columns(table.name());
      if (columns.isEmpty()) {
        // A table on which the account has lost its grant looks as if it had been dropped.
        dictionary.checkGrant(table.name());
      }
      IncomingCascades cascades = dictionary.cascades(table.name());
      return new DictionarySnapshot(
          table.statementCount(), columns, cascades.paths(), cascades.foreignKeys(), null);
    } catch (UrutauException e) {
      if (e.concernsPipeline()) {
        throw e;
      }
      return new DictionarySnapshot(table.statementCount(), List.of(), List.of(), List.of(), e);
    }
  }

  private void reportDifferences(GtidSet position, ChangeListener listener) {
    differing.forEach(
        (table, snapshot) -> {
          if (hasUnexplainedDifference(table) && table.isCurrentAt(position)) {
            report(table, snapshot, listener);
            onRedefined.run();
          }
        });
    differing.clear();
  }

  private static void report(
      FollowedMySqlTable table, DictionarySnapshot snapshot, ChangeListener listener) {
    MySqlTableDefinition definition = table.definition();
    if (snapshot.error() != null) {
      table.fail(snapshot.error(), listener);
    } else if (snapshot.columns().isEmpty()) {
      table.apply(DdlEffect.of(definition.dropped()), listener);
    } else if (!definition.readsLike(snapshot.columns())) {
      table.requestCopy(
          "its columns were changed in a way that the binlog does not show", listener);
    } else {
      table.apply(
          DdlEffect.of(
              definition
                  .withExpressions(snapshot.columns())
                  .withCascades(snapshot.cascades(), snapshot.foreignKeys())),
          listener);
      snapshot.cascades().stream()
          .filter(found -> definition.cascades().stream().noneMatch(known -> known.covers(found)))
          .findFirst()
          .ifPresent(
              found ->
                  listener.cascaded(
                      table.index(), "a foreign key now cascades to it from " + found.parent()));
    }
  }
}
