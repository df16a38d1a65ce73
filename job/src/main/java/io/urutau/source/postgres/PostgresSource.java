package io.urutau.source.postgres;

import io.urutau.plan.Route;
import io.urutau.plan.SourcePlan;
import io.urutau.row.TableSchema;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.ExactCopy;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogReader;
import io.urutau.source.Position;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.Publication;
import io.urutau.source.postgres.catalog.Publication.Wanted;
import io.urutau.source.postgres.catalog.Slot;
import io.urutau.source.postgres.catalog.TableRules;
import io.urutau.source.postgres.catalog.Tables;
import io.urutau.source.postgres.copy.FrozenCopies;
import io.urutau.source.postgres.copy.PageReader;
import io.urutau.source.postgres.log.SlotReader;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Server;
import io.urutau.source.postgres.session.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One Postgres database, with the pipeline's slot and publication in it. */
final class PostgresSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresSource.class);

  private static final String IDENTIFY = "SELECT system_identifier FROM pg_control_system()";

  /** Its commit flushes the log, even where the application's commits do not wait for that. */
  private static final String MARK = "SELECT pg_logical_emit_message(true, 'urutau', '')::text";

  private static final long POLL_MILLIS = 50;
  private static final long POLLS_BEFORE_WARNING = 200;

  private final Server server;
  private final Slot slot;
  private final Publication publication;

  PostgresSource(SourcePlan plan) {
    server = new Server(plan.uri());
    slot = new Slot(Objects.requireNonNull(plan.slotName(), "slotName"));
    publication = Publication.of(plan);
  }

  @Override
  public Position parse(String token) {
    return Lsn.parse(token);
  }

  @Override
  public List<TableSchema> check(List<Route> routes) {
    try (Session session = server.open()) {
      ServerRules.check(session);
      slot.check(session);
      List<Wanted> tables = checkedTables(session, routes);
      server.openForReplication().close();
      return tables.stream().map(each -> Definition.schema(each.table(), each.key())).toList();
    }
  }

  @Override
  public void checkResume(Position from, List<FollowedTable> tables) {
    try (Session session = server.open()) {
      List<Definition> known = tables.stream().map(each -> Definition.of(each.table())).toList();
      String identifier = session.text(IDENTIFY);
      if (known.stream().anyMatch(definition -> !definition.server().equals(identifier))) {
        throw PostgresCodes.OTHER_SERVER.error(
            server.uri(), "its tables came from a server with another system identifier");
      }
      Position stored = tables.stream().map(FollowedTable::position).reduce(from, Position::latest);
      Lsn end = Lsn.parse(session.text("SELECT pg_current_wal_lsn()::text"));
      if (!end.covers(stored)) {
        throw PostgresCodes.OTHER_SERVER.error(
            server.uri(),
            "its log ends at %s, before the stored position %s, as after a restore or a failover"
                .formatted(end, stored.label()));
      }
      slot.checkKeeps(session, from);
      Map<Long, LiveTable> live =
          tables(session).byOid(known.stream().map(Definition::oid).toList());
      for (Definition definition : known) {
        // A table that has been dropped is the log reader's to report.
        LiveTable table = live.get(definition.oid());
        if (table != null && !table.memberships().equals(definition.memberships())) {
          throw PostgresCodes.PUBLICATION_GAP.error(table.name(), publication.name());
        }
      }
    }
  }

  @Override
  public Catalog attach(List<Route> routes, boolean resuming) {
    try (Session session = server.open()) {
      if (resuming) {
        slot.checkValid(session);
      }
      publication.publish(session, checkedTables(session, routes));
      if (!resuming) {
        ensureSlot();
      }
      // Described before the mark, so that DDL in between shows as a change.
      String identifier = session.text(IDENTIFY);
      List<SourceTable> tables =
          checkedTables(session, routes).stream()
              .map(each -> Definition.describe(identifier, each.table(), each.key()))
              .toList();
      return new Catalog(Lsn.parse(session.text(MARK)), tables);
    }
  }

  @Override
  public Position mark() {
    try (Session session = server.open()) {
      return Lsn.parse(session.text(MARK));
    }
  }

  @Override
  public void awaitVisible(Position position) throws InterruptedException {
    awaitOlderTransactions("copying");
  }

  @Override
  public ChunkPlan planChunks(SourceTable table, ChunkSizing sizing) {
    try (PageReader reader = new PageReader(server, publication.name())) {
      return reader.plan(table, sizing);
    }
  }

  @Override
  public ChunkReader openChunkReader() {
    return new PageReader(server, publication.name());
  }

  @Override
  public Optional<ExactCopy> openExactCopy(
      SourceTable table, ChunkSizing sizing, Duration patience) {
    return new FrozenCopies(server, publication.name()).open(table, sizing, patience);
  }

  @Override
  public LogReader openLog(Position from, List<FollowedTable> tables) {
    return SlotReader.open(server, slot, publication, (Lsn) from, tables);
  }

  private List<Wanted> checkedTables(Session session, List<Route> routes) {
    List<LiveTable> live = tables(session).byName(routes.stream().map(Route::source).toList());
    List<Wanted> wanted = new ArrayList<>();
    for (int i = 0; i < routes.size(); i++) {
      TableRules.check(session, live.get(i), routes.get(i).primaryKey(), live);
      wanted.add(new Wanted(live.get(i), routes.get(i).primaryKey()));
    }
    publication.check(session, wanted);
    return wanted;
  }

  /**
   * The server fails for good on a transaction that is older than the publication. A new slot never
   * gives one; a slot that was there already must be started beyond them.
   */
  private void ensureSlot() {
    try (Session session = server.open()) {
      if (!slot.ensure(session)) {
        awaitOlderTransactions("starting on the slot " + slot.name());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw PostgresCodes.BUSY.error(server.uri(), "the start was interrupted");
    }
  }

  private void awaitOlderTransactions(String action) throws InterruptedException {
    try (Session session = server.open()) {
      String fresh = session.text("SELECT pg_current_xact_id()::text");
      for (long polls = 1;
          !session.test("SELECT pg_snapshot_xmin(pg_current_snapshot()) > ?::text::xid8", fresh);
          polls++) {
        if (polls == POLLS_BEFORE_WARNING) {
          LOG.warn(PostgresCodes.WAITING.line(action));
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
  }

  private Tables tables(Session session) {
    return new Tables(session, publication.name());
  }
}
