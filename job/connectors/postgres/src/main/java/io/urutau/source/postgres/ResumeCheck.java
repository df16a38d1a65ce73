package io.urutau.source.postgres;

import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.postgres.catalog.CatalogTable;
import io.urutau.source.postgres.catalog.CatalogTableReader;
import io.urutau.source.postgres.catalog.PostgresPublication;
import io.urutau.source.postgres.catalog.PostgresTableDefinition;
import io.urutau.source.postgres.catalog.PublicationMembershipCheck;
import io.urutau.source.postgres.catalog.ReplicationSlot;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Checks that the log can be read from the stored positions: that this is the same server, and that
 * the slot and the publication have kept every change.
 *
 * <p>A problem of a single table, such as being dropped or taken out of the publication, is left to
 * the log reader, so that the other tables can go on.
 */
record ResumeCheck(
    PostgresSession session,
    ReplicationSlot slot,
    PostgresPublication publication,
    List<FollowedTable> tables) {
  void check(LogPosition from) {
    String identifier = session.systemIdentifier();
    if (tables.stream()
        .anyMatch(each -> !PostgresTableDefinition.of(each.table()).server().equals(identifier))) {
      throw PostgresCodes.OTHER_SERVER.error(
          session.uri(), "the tables were copied from a server with another system identifier");
    }
    LogPosition stored =
        tables.stream().map(FollowedTable::position).reduce(from, LogPosition::latest);
    Lsn end = Lsn.parse(session.text("SELECT pg_current_wal_lsn()::text"));
    if (!end.covers(stored)) {
      throw PostgresCodes.OTHER_SERVER.error(
          session.uri(),
          "its log ends at %s, before the stored position %s, which happens after a restore or a failover"
              .formatted(end, stored.label()));
    }
    publication.checkOwner(session);
    slot.checkKeeps(session, start(from));
    // The publication must be the one that the tables were read through, because the server cannot
    // decode log that is older than the publication.
    String prefix =
        session.text(
            "SELECT coalesce((SELECT oid FROM pg_publication WHERE pubname = ?), 0) || '.'",
            publication.name());
    if (!tables.isEmpty()
        && tables.stream()
            .flatMap(
                each -> PostgresTableDefinition.of(each.table()).baseline().memberships().stream())
            .noneMatch(membership -> membership.startsWith(prefix))) {
      // If the slot is being read, other tables than these do get their changes through it.
      boolean othersGoOn = !prefix.equals("0.") && slot.isBeingRead(session);
      throw (othersGoOn ? ReplicationCodes.TABLE_PUBLICATION_GAP : ReplicationCodes.PUBLICATION_GAP)
          .error(publication.name(), tables.get(0).table().name());
    }
  }

  /**
   * Returns the position to read from. That is normally {@code from}. If the slot has moved past
   * it, and every table that is so far behind needs a new copy anyway, it is the slot's position.
   */
  Lsn start(LogPosition from) {
    Optional<Lsn> confirmed = slot.confirmed(session);
    if (confirmed.isEmpty() || from.covers(confirmed.get())) {
      return (Lsn) from;
    }
    List<PostgresTableDefinition> behind =
        tables.stream()
            .filter(each -> !each.position().covers(confirmed.get()))
            .map(each -> PostgresTableDefinition.of(each.table()))
            .toList();
    Map<Long, CatalogTable> live =
        new CatalogTableReader(session, publication.name())
            .byOid(behind.stream().map(PostgresTableDefinition::oid).toList());
    boolean needed =
        behind.isEmpty()
            || behind.stream()
                .anyMatch(
                    known -> {
                      CatalogTable table = live.get(known.oid());
                      return table != null
                          && PublicationMembershipCheck.isUninterrupted(
                              known.baseline().memberships(), table.memberships());
                    });
    return needed ? (Lsn) from : confirmed.get();
  }
}
