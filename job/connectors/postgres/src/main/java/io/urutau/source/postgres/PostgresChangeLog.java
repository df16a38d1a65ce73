package io.urutau.source.postgres;

import io.urutau.error.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChangeLog;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.LogReader;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.catalog.PostgresPublication.TableToPublish;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.ReplicaIdentityCheck;
import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.log.SlotReader;
import io.urutau.source.postgres.log.SlotUse;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresConnectionFactory;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
import io.urutau.source.postgres.session.TimelineCheck;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Sets up the publication and the slot, takes positions in the write-ahead log, checks that a
 * pipeline can resume, and opens log readers.
 */
final class PostgresChangeLog implements ChangeLog {
  private final PostgresSourceContext context;
  private final PostgresConnectionFactory server;
  private final ReplicationSlot slot;
  private final PostgresPublication publication;
  private final ReplicaIdentityCheck.IdentityPolicy identityPolicy;

  PostgresChangeLog(PostgresSourceContext context) {
    this.context = context;
    server = context.server();
    slot = context.slot();
    publication = context.publication();
    identityPolicy = context.identityPolicy();
  }

  @Override
  public LogPosition parse(String token) {
    return Lsn.parse(token);
  }

  @Override
  public AttachedTables attach(List<TableRoute> routes, boolean resuming) {
    try (PostgresSession session = server.open()) {
      if (resuming) {
        slot.checkValid(session);
      }
      PostgresPreflightCheck check =
          PostgresPreflightCheck.stoppingAtFirstProblem(context, session);
      List<TableToPublish> published =
          new PublicationSetup(session, publication, identityPolicy)
              .publish(() -> check.checkTables(routes), resuming || slot.exists(session));
      if (!resuming) {
        ensureSlot();
        // That may have waited for transactions that altered the tables.
        published = check.checkTables(routes);
      }
      // The tables are described before the mark, so that DDL in between is seen as a change.
      List<SourceTable> tables =
          published.stream()
              .map(each -> each.identity().definition().describe(each.table().name()))
              .toList();
      return new AttachedTables(session.mark(), tables);
    }
  }

  @Override
  public void detachOthers(Set<TableName> kept) {
    try (PostgresSession session = server.open()) {
      new PublicationSetup(session, publication, identityPolicy).keepOnly(kept);
    }
  }

  @Override
  public Optional<LogPosition> oldestPosition() {
    try (PostgresSession session = server.open()) {
      return slot.confirmed(session).map(confirmed -> session.positionOf(confirmed.label()));
    }
  }

  @Override
  public long heldBytes(LogPosition held, LogPosition reached) {
    return Math.max(0, ((Lsn) reached).offset() - ((Lsn) held).offset());
  }

  @Override
  public LogPosition mark() {
    return server.withSession(PostgresSession::mark);
  }

  @Override
  public void checkResume(LogPosition from, List<FollowedTable> tables) {
    try (PostgresSession session = server.open();
        PostgresSession replication = server.openForReplication()) {
      new ResumeCheck(session, slot, publication, tables).check(from);
      TimelineCheck.requireAncestors(replication, from, tables);
    }
  }

  @Override
  public boolean failedOverSince(LogPosition position) {
    return TimelineCheck.isOther((Lsn) position, server.withSession(TimelineCheck::current));
  }

  @Override
  public LogReader openLog(LogPosition from, List<FollowedTable> tables) {
    return open(SlotUse.MAIN, from, tables);
  }

  @Override
  public LogReader openCatchUp(LogPosition from, List<FollowedTable> tables) {
    try {
      return open(SlotUse.CATCH_UP, from, tables);
    } catch (UrutauException e) {
      if (e.is(ReplicationCodes.NO_FREE_SLOT)) {
        throw ReplicationCodes.NO_ROOM_TO_CATCH_UP
            .error("replication slot", "max_replication_slots")
            .because(e);
      }
      if (e.is(PostgresCodes.BUSY) && String.valueOf(e.getMessage()).contains("max_wal_senders")) {
        throw ReplicationCodes.NO_ROOM_TO_CATCH_UP
            .error("WAL sender", "max_wal_senders")
            .because(e);
      }
      throw e;
    }
  }

  @Override
  public LogReader observe(LogPosition from, List<FollowedTable> tables) {
    return SlotReader.open(server, slot, identityPolicy, SlotUse.VERIFY, (Lsn) from, tables);
  }

  @Override
  public SourceTable backdated(SourceTable table, LogPosition describedAt) {
    PostgresTableDefinition definition = PostgresTableDefinition.of(table);
    definition.checkNames(table.name());
    return definition.startingAt(((Lsn) describedAt).offset()).describe(table.name());
  }

  private LogReader open(SlotUse use, LogPosition from, List<FollowedTable> tables) {
    Lsn start;
    try (PostgresSession session = server.open()) {
      start = new ResumeCheck(session, slot, publication, tables).start(from);
    }
    return SlotReader.open(server, slot, identityPolicy, use, start, tables);
  }

  /**
   * Creates the slot, or makes an existing one safe to start on. The server cannot decode a
   * transaction that began before the publication existed, and fails on it at every attempt. A new
   * slot never sends such a transaction. With an existing slot, this waits until they have all
   * ended.
   */
  private void ensureSlot() {
    try (PostgresSession session = server.open()) {
      if (!slot.ensure(session)) {
        new PostgresQueries(server).awaitOlderTransactions("starting on the slot " + slot.name());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw PostgresCodes.BUSY.error(server.uri(), "the start was interrupted");
    }
  }
}
