package io.urutau.source.postgres.catalog;

import io.urutau.source.LogPosition;
import io.urutau.source.postgres.session.Lsn;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Creates, checks and drops the logical replication slot that keeps the log for a pipeline. */
public record ReplicationSlot(String name) {
  /**
   * From this version on, a standby can keep a copy of a slot that was created with {@code
   * failover}.
   */
  private static final int FIRST_WITH_FAILOVER = 17;

  private static final String READ =
      """
      SELECT database, database = current_database(), plugin, temporary, confirmed_flush_lsn::text,
        coalesce(wal_status = 'lost', false) OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL
      FROM pg_replication_slots s WHERE slot_name = ?
      """;

  private static final String HAS_ROOM =
      "SELECT count(*) < current_setting('max_replication_slots')::int FROM pg_replication_slots";

  /** Ends the slot's reader, unless it runs as another role, which only a superuser could end. */
  private static final String EVICT =
      """
      SELECT pg_terminate_backend(pid, 2000)
      FROM pg_replication_slots JOIN pg_stat_activity ON pid = active_pid
      WHERE slot_name = ? AND usename = current_user
      """;

  /** The slot's row in the catalog. Its confirmed position is null while it is being created. */
  private record SlotState(
      @Nullable String database,
      boolean thisDatabase,
      @Nullable String plugin,
      boolean temporary,
      @Nullable String confirmed,
      boolean invalidated) {}

  /** Checks that the existing slot is usable, or that the server has room for a new one. */
  public void check(PostgresSession session) {
    if (read(session).isEmpty() && !session.test(HAS_ROOM)) {
      throw ReplicationCodes.NO_FREE_SLOT.error();
    }
  }

  /** Checks that the slot still has every transaction after {@code from}. */
  public void checkKeeps(PostgresSession session, LogPosition from) {
    SlotState state = requireValid(session);
    if (state.confirmed() == null) {
      throw ReplicationCodes.SLOT_LOST.error(name, "is being created again");
    }
    if (!from.covers(Lsn.parse(state.confirmed()))) {
      throw ReplicationCodes.SLOT_LOST.error(
          name,
          "is at %s, beyond the stored position %s: it was created again, or another reader advanced it"
              .formatted(state.confirmed(), from.label()));
    }
  }

  public boolean exists(PostgresSession session) {
    return read(session).isPresent();
  }

  /**
   * The slot's confirmed position, or empty while it is being created. Fails if the slot is lost.
   */
  public Optional<Lsn> confirmed(PostgresSession session) {
    return Optional.ofNullable(requireValid(session).confirmed()).map(Lsn::parse);
  }

  /**
   * Drops the slot and returns a line for the user. The server refuses while the slot is being
   * read.
   */
  public String release(PostgresSession session) {
    if (!exists(session)) {
      return "there is no replication slot " + name;
    }
    session.query("SELECT pg_drop_replication_slot(?)", row -> true, name);
    return "removed the replication slot " + name;
  }

  /** Checks that the slot exists, and that the server has not invalidated it. */
  public void checkValid(PostgresSession session) {
    requireValid(session);
  }

  /**
   * Creates the slot unless a usable one exists. Creating it waits for all open transactions that
   * have written, and leaves the session without timeouts.
   *
   * @return whether it was created
   */
  public boolean ensure(PostgresSession session) {
    Optional<SlotState> found = read(session);
    if (found.isPresent() && !found.get().invalidated()) {
      if (found.get().confirmed() != null) {
        return false;
      }
      // An older run is still creating the slot. Ending that session removes the unfinished slot.
      evictReader(session);
      if (read(session).isPresent()) {
        throw ReplicationCodes.SLOT_IN_USE.error(session.uri(), name + " is still being created");
      }
    } else if (found.isPresent()) {
      session.query("SELECT pg_drop_replication_slot(?)", row -> true, name);
    }
    String options = session.majorVersion() >= FIRST_WITH_FAILOVER ? ", failover => true" : "";
    session.executeWithoutTimeout(
        session.text(
            "SELECT format('SELECT pg_create_logical_replication_slot(%L, %L%s)', ?, 'pgoutput', ?)",
            name, options),
        "creating the slot " + name);
    return true;
  }

  /** Ends the session of an older run that holds the slot. */
  public void evictReader(PostgresSession session) {
    session.query(EVICT, row -> true, name);
  }

  public boolean isBeingRead(PostgresSession session) {
    return session.test(
        "SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = ? AND active)", name);
  }

  public boolean isHeldBy(PostgresSession session, int process) {
    return session.test(
        "SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = ? AND active_pid = ?)",
        name,
        process);
  }

  public boolean isConfirmedThrough(PostgresSession session, LogPosition position) {
    return read(session)
        .map(SlotState::confirmed)
        .map(Lsn::parse)
        .filter(at -> at.covers(position))
        .isPresent();
  }

  private SlotState requireValid(PostgresSession session) {
    SlotState state =
        read(session).orElseThrow(() -> ReplicationCodes.SLOT_LOST.error(name, "does not exist"));
    if (state.invalidated()) {
      throw ReplicationCodes.SLOT_LOST.error(
          name,
          "was invalidated by the server, for example because it exceeded max_slot_wal_keep_size");
    }
    return state;
  }

  private Optional<SlotState> read(PostgresSession session) {
    Optional<SlotState> found =
        session
            .query(
                READ,
                row ->
                    new SlotState(
                        row.getString(1),
                        row.getBoolean(2),
                        row.getString(3),
                        row.getBoolean(4),
                        row.getString(5),
                        row.getBoolean(6)),
                name)
            .stream()
            .findFirst();
    found.ifPresent(this::checkOurs);
    return found;
  }

  private void checkOurs(SlotState state) {
    if (state.database() == null) {
      throw ReplicationCodes.FOREIGN_SLOT.error(name, "is a physical slot, as a standby uses");
    }
    if (!state.thisDatabase()) {
      throw ReplicationCodes.FOREIGN_SLOT.error(
          name, "belongs to the database " + state.database());
    }
    if (!"pgoutput".equals(state.plugin())) {
      throw ReplicationCodes.FOREIGN_SLOT.error(
          name, "uses " + state.plugin() + " and not pgoutput");
    }
    if (state.temporary()) {
      throw ReplicationCodes.FOREIGN_SLOT.error(name, "is a temporary slot of another session");
    }
  }
}
