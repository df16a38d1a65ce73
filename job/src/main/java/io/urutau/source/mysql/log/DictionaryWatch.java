package io.urutau.source.mysql.log;

import io.urutau.source.ChangeListener;
import io.urutau.source.mysql.ddl.Effect;
import io.urutau.source.mysql.server.GtidSet;
import io.urutau.source.mysql.server.Server;
import io.urutau.source.mysql.server.Session;
import io.urutau.source.mysql.table.Cascade;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Dictionary;
import io.urutau.source.mysql.table.ForeignKey;
import io.urutau.source.mysql.table.TableDefinition;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds the definitions against the server's dictionary, which finds DDL that was not logged or was
 * misread, and settles which foreign keys cascade. The dictionary is ahead of the reader, so a
 * difference counts only once the log has passed the moment it was seen without explaining it.
 */
final class DictionaryWatch {
  private static final Duration INTERVAL = Duration.ofMinutes(1);

  /** How the dictionary showed a table, and how many statements had concerned it by then. */
  private record Sighting(
      long statements,
      List<ColumnDefinition> columns,
      List<Cascade> cascades,
      List<ForeignKey> foreignKeys) {}

  private final Server server;
  private final List<Followed> tables;
  private final Map<Followed, Long> lookedAt = new HashMap<>();
  private final Map<Followed, Sighting> differing = new LinkedHashMap<>();
  private GtidSet awaited;
  private long roundStarted = System.nanoTime();

  /** Looks first when the log has passed {@code backlog}. */
  DictionaryWatch(Server server, List<Followed> tables, GtidSet backlog) {
    this.server = server;
    this.tables = tables;
    this.awaited = backlog;
  }

  void check(GtidSet position, ChangeListener listener) {
    if (position.covers(awaited)) {
      settle(position, listener);
      look(position);
    }
    if (position.covers(awaited)) {
      settle(position, listener);
    }
  }

  /** Whether the table differs from the dictionary in a way that the log has yet to explain. */
  boolean doubts(Followed table) {
    Sighting sighting = differing.get(table);
    return sighting != null && sighting.statements() == table.statements();
  }

  private void look(GtidSet position) {
    if (System.nanoTime() - roundStarted > INTERVAL.toNanos()) {
      roundStarted = System.nanoTime();
      lookedAt.clear();
    }
    List<Followed> due =
        tables.stream()
            .filter(
                table ->
                    lookedAt.getOrDefault(table, -1L) != table.statements()
                        && table.standsAt(position))
            .toList();
    if (due.isEmpty()) {
      return;
    }
    try (Session session = server.connect()) {
      Dictionary dictionary = new Dictionary(session);
      for (Followed table : due) {
        TableDefinition definition = table.definition();
        Sighting sighting =
            new Sighting(
                table.statements(),
                dictionary.columns(table.name()),
                dictionary.cascades(table.name()),
                dictionary.foreignKeys(table.name()));
        lookedAt.put(table, table.statements());
        if (!definition.readsLike(sighting.columns())
            || !definition.cascades().equals(sighting.cascades())
            || !sighting.foreignKeys().equals(definition.foreignKeys())) {
          differing.put(table, sighting);
        }
      }
      awaited = session.mark().executed();
    }
  }

  private void settle(GtidSet position, ChangeListener listener) {
    differing.forEach(
        (table, sighting) -> {
          if (doubts(table) && table.standsAt(position)) {
            report(table, sighting, listener);
          }
        });
    differing.clear();
  }

  private static void report(Followed table, Sighting sighting, ChangeListener listener) {
    TableDefinition definition = table.definition();
    if (sighting.columns().isEmpty()) {
      table.apply(Effect.of(definition.dropped()), listener);
    } else if (!definition.readsLike(sighting.columns())) {
      table.alter("its columns were changed in a way that the binlog does not show", listener);
    } else {
      table.apply(
          Effect.of(
              definition
                  .withExpressions(sighting.columns())
                  .withCascades(sighting.cascades(), sighting.foreignKeys())),
          listener);
      sighting.cascades().stream()
          .filter(found -> definition.cascades().stream().noneMatch(known -> known.covers(found)))
          .findFirst()
          .ifPresent(
              found ->
                  listener.cascaded(
                      table.index(), "a foreign key now cascades to it from " + found.parent()));
    }
  }
}
