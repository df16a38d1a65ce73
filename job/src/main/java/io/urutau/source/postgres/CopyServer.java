package io.urutau.source.postgres;

import io.urutau.journal.Log;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.TableRules;
import io.urutau.source.postgres.catalog.Tables;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Server;
import io.urutau.source.postgres.session.Session;
import java.util.List;

/** Where {@code snapshotUri} leads: the primary under another account, or a standby of it. */
record CopyServer(Server server) {
  private static final Log LOG = Log.of(CopyServer.class);

  private static final long POLL_MILLIS = 50;
  private static final long POLLS_BEFORE_WARNING = 200;

  private static final String DATABASE = "SELECT current_database()";
  private static final String IN_RECOVERY = "SELECT pg_is_in_recovery()";
  private static final String STARTED = "SELECT pg_postmaster_start_time()::text";

  /** Checks the server, and the account's grants on those tables that have reached it. */
  void check(Session primary, String publication, List<LiveTable> tables) {
    try (Session session = server.open()) {
      checkRelated(primary, session);
      for (LiveTable table :
          new Tables(session, publication)
              .byOid(tables.stream().map(LiveTable::oid).toList())
              .values()) {
        TableRules.grants(session, table).forEach(Runnable::run);
      }
    }
  }

  boolean isStandby() {
    try (Session session = server.open()) {
      return session.test(IN_RECOVERY);
    }
  }

  /** Waits until it shows all that the primary shows now. */
  void awaitPresent(Session primary) throws InterruptedException {
    Lsn mark = primary.mark();
    try (Session session = server.open()) {
      for (long polls = 1;
          session.test(
              "SELECT pg_is_in_recovery() AND pg_last_wal_replay_lsn() < ?::text::pg_lsn",
              mark.label());
          polls++) {
        if (polls == POLLS_BEFORE_WARNING) {
          LOG.event(PostgresCodes.STANDBY_BEHIND.event(server.uri(), mark));
        }
        Thread.sleep(POLL_MILLIS);
      }
      checkRelated(primary, session);
    }
  }

  /** A promoted standby or a restored backup keeps the identifier, but goes its own way. */
  private void checkRelated(Session primary, Session other) {
    if (!other.systemIdentifier().equals(primary.systemIdentifier())
        || !other.text(DATABASE).equals(primary.text(DATABASE))
        || (!other.test(IN_RECOVERY) && !other.text(STARTED).equals(primary.text(STARTED)))) {
      throw PostgresCodes.FOREIGN_COPY_SERVER.error(server.uri());
    }
  }
}
